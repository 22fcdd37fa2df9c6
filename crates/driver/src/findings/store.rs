//! The findings in the output folder: their inputs, and what is known of each.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use slalom_model::{Entry, Value};
use slalom_output::{Extras, FINDINGS, OutputError, Purpose, read_seeds};
use slalom_triage::Finding;

use super::earlier::Record;
use crate::{Error, seeds};

/// Describes every finding in the folder. It is kept up to date, so it outlasts a kill.
const DATA_FILE: &str = "findings-data.json";

#[derive(Serialize, Deserialize)]
struct Data {
    slalom_findings: Vec<Record>,
}

/// A finding that an earlier run left.
type Stored = (Record, Option<Vec<u8>>);

/// The name of a finding's test, relative to the output folder.
pub fn test_name(id: &str) -> String {
    format!("{FINDINGS}/{id}.xml")
}

fn raw_name(id: &str) -> String {
    format!("{FINDINGS}/{id}.bin")
}

/// Writes each finding as soon as it is found. Errors wait for the end of the search.
pub struct Store<'a> {
    extras: Extras,
    entry: &'a Entry,
    log: RefCell<Log>,
}

#[derive(Default)]
struct Log {
    /// What [`DATA_FILE`] holds, by id.
    records: BTreeMap<String, Record>,
    /// The ids whose inputs this run has written.
    saved: BTreeSet<String>,
    warnings: BTreeSet<String>,
    error: Option<OutputError>,
}

impl<'a> Store<'a> {
    pub fn new(extras: Extras, entry: &'a Entry) -> Self {
        Self { extras, entry, log: RefCell::default() }
    }

    /// Saves a finding that `values` show.
    pub fn save(&self, finding: Finding, values: &[Value]) {
        let id = finding.id.clone();
        self.log.borrow_mut().records.insert(id.clone(), Record { finding, shows: true });
        self.write_records();
        if self.note(self.extras.write_test(&test_name(&id), values)) {
            self.log.borrow_mut().saved.insert(id.clone());
        }
        match self.entry.split(values).0.as_slice() {
            [(_, bytes)] => self.note(self.extras.write(&raw_name(&id), bytes)),
            _ => self.note(self.extras.remove(&raw_name(&id))),
        };
    }

    /// Notes that an earlier finding's input does not show it, unless another input has.
    pub fn mark_not_reproduced(&self, id: &str) {
        if !self.has_saved(id) {
            self.log.borrow_mut().records.entry(id.into()).and_modify(|it| it.shows = false);
            self.write_records();
        }
    }

    fn has_saved(&self, id: &str) -> bool {
        self.log.borrow().saved.contains(id)
    }

    /// Removes the files that a finding had under its `old` id, once it has them under the `new`.
    pub fn rename(&self, old: &str, new: &str) {
        if self.has_saved(new) && !self.has_saved(old) {
            self.note(self.extras.remove(&raw_name(old)));
            self.note(self.extras.remove(&test_name(old)));
            self.log.borrow_mut().records.remove(old);
            self.write_records();
        }
    }

    fn write_records(&self) {
        let slalom_findings = self.log.borrow().records.values().cloned().collect();
        // Strings, numbers and lists always have a form in JSON.
        let json = serde_json::to_vec(&Data { slalom_findings }).unwrap_or_default();
        self.note(self.extras.write(DATA_FILE, &json));
    }

    /// Each finding that earlier runs left, with its encoded values if those can be read.
    pub fn load(&self) -> Result<Vec<Stored>, Error> {
        let mut described = self.described()?;
        let mut earlier = Vec::new();
        for name in self.extras.list(FINDINGS) {
            let file = name.rsplit('/').next().unwrap_or_default();
            let Some(id) = file.strip_suffix(".xml").map(str::to_owned) else { continue };
            let literals = self.literals(&name);
            let record = described.remove(&id).unwrap_or_else(|| Record::unknown(id.clone(), name));
            self.log.borrow_mut().records.insert(id, record.clone());
            earlier.push((record, literals));
        }
        if !earlier.is_empty() {
            self.write_records();
        }
        Ok(earlier)
    }

    fn literals(&self, name: &str) -> Option<Vec<u8>> {
        let path = self.extras.dir().join(name);
        let tests = read_seeds(&path, &Entry::default(), 0, Purpose::Replay);
        let tests = tests.map_err(|error| self.log.borrow_mut().warnings.insert(error.to_string()));
        Some(seeds::encode(&tests.ok()?.first()?.rest))
    }

    /// What the folder says of its findings. The summary stands in for a [`DATA_FILE`] that is
    /// damaged, or that the folder never had.
    fn described(&self) -> Result<BTreeMap<String, Record>, Error> {
        let parse = |bytes: Option<Vec<u8>>| -> Json {
            serde_json::from_str(&slalom_output::decode(&bytes.unwrap_or_default()))
                .unwrap_or_default()
        };
        let summary = parse(self.extras.summary()?);
        let listed = |field: &str, shows| {
            let findings = Vec::<Finding>::deserialize(&summary[field]).unwrap_or_default();
            findings.into_iter().map(move |finding| Record { finding, shows })
        };
        let data = Data::deserialize(parse(self.extras.read(DATA_FILE)?));
        let records = listed("findings", true)
            .chain(listed("not_reproduced", false))
            .chain(data.into_iter().flat_map(|data| data.slalom_findings));
        Ok(records.map(|record| (record.finding.id.clone(), record)).collect())
    }

    /// Tells what could not be written.
    pub fn close(&self, warnings: &mut Vec<String>) -> Result<(), Error> {
        let log = self.log.take();
        warnings.extend(log.warnings);
        log.error.map_or(Ok(()), |error| Err(error.into()))
    }

    /// Keeps an error for later, and says whether there was none.
    fn note<T>(&self, result: Result<T, OutputError>) -> bool {
        let Err(error) = result else { return true };
        let mut log = self.log.borrow_mut();
        if error.is_usage() {
            log.warnings.insert(error.to_string());
        } else {
            log.error.get_or_insert(error);
        }
        false
    }
}
