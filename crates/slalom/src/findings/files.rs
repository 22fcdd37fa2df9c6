//! The findings' inputs in the output folder.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use slalom_findings::{Case, Finding};
use slalom_model::Entry;
use slalom_suite::{Extras, OutputError};

use crate::failure::Failure;

const FOLDER: &str = "findings";

/// The name of a finding's test, relative to the output folder.
pub fn test_name(id: &str) -> String {
    format!("{FOLDER}/{id}.xml")
}

fn raw_name(id: &str) -> String {
    format!("{FOLDER}/{id}.bin")
}

/// Writes each finding as soon as it is found. Trouble waits for the end of the search.
#[derive(Clone)]
pub struct Files<'a> {
    extras: Extras,
    entry: &'a Entry,
    log: Rc<RefCell<Log>>,
}

#[derive(Default)]
struct Log {
    /// The ids that this run has saved.
    saved: BTreeSet<String>,
    warnings: BTreeSet<String>,
    error: Option<OutputError>,
}

impl<'a> Files<'a> {
    pub fn new(extras: Extras, entry: &'a Entry) -> Self {
        Self { extras, entry, log: Rc::default() }
    }

    pub fn save(&self, case: &Case) {
        let id = &case.bug.id;
        self.log.borrow_mut().saved.insert(id.clone());
        self.note(self.extras.write_test(&test_name(id), &case.values));
        if let [(_, bytes)] = self.entry.split(&case.values).0.as_slice() {
            self.note(self.extras.write(&raw_name(id), bytes));
        }
    }

    /// Removes the files of an earlier finding that this run has not confirmed.
    pub fn drop_unless_saved(&self, id: &str) {
        if !self.log.borrow().saved.contains(id) {
            self.note(self.extras.remove(&test_name(id)));
            self.note(self.extras.remove(&raw_name(id)));
        }
    }

    /// The id and the encoded literals of each finding that an earlier run left.
    pub fn inputs(&self) -> Vec<(String, Vec<u8>)> {
        let read = |name: String| {
            let id = name.strip_prefix(FOLDER)?.strip_prefix('/')?.strip_suffix(".xml")?;
            let tests = slalom_suite::read_tests(&self.extras.dir().join(&name));
            let tests =
                tests.map_err(|error| self.log.borrow_mut().warnings.insert(error.to_string()));
            let mut literals = Vec::new();
            tests.ok()?.first()?.values.iter().for_each(|literal| literal.encode(&mut literals));
            Some((id.to_owned(), literals))
        };
        self.extras.list(FOLDER).into_iter().filter_map(read).collect()
    }

    /// The findings in an earlier run's summary, as far as that can be read.
    pub fn listed(&self) -> Result<Vec<Finding>, Failure> {
        #[derive(Default, serde::Deserialize)]
        struct Summary {
            findings: Vec<Finding>,
        }
        let text = self.extras.summary()?.unwrap_or_default();
        Ok(serde_json::from_slice::<Summary>(&text).unwrap_or_default().findings)
    }

    /// Tells what could not be written.
    pub fn close(&self, warnings: &mut Vec<String>) -> Result<(), Failure> {
        let log = self.log.take();
        warnings.extend(log.warnings);
        log.error.map_or(Ok(()), |error| Err(error.into()))
    }

    fn note<T>(&self, result: Result<T, OutputError>) {
        let mut log = self.log.borrow_mut();
        match result {
            Ok(_) => {}
            Err(error) if error.is_usage() => drop(log.warnings.insert(error.to_string())),
            Err(error) => log.error = log.error.take().or(Some(error)),
        }
    }
}
