//! The coverage as an LCOV tracefile.
//!
//! The count of a line or a function is the number of the suite's tests that run it. That of a
//! branch is 0 or 1.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::path::{self, PathBuf};

use super::analysis::Report;
use super::branches::{Branch, State};
use super::data::{File, Function, Line};
use super::sources::{is_unchanged, lines};

/// How the file starts.
pub const LCOV_START: &str = "TN:slalom\n";

/// A tracefile, and what its reader should know.
pub struct Lcov {
    /// The file's content.
    pub text: String,
    /// Sentences about sources that it leaves out, or that have changed.
    pub warnings: Vec<String>,
}

/// What is known about one file.
#[derive(Default)]
struct Record<'a> {
    functions: Vec<&'a Function>,
    /// By line: how many tests run it, and its branches.
    lines: BTreeMap<u32, (u32, &'a [Branch])>,
}

impl Report {
    /// The LCOV file. It names each source where that is now, if it can be found.
    pub fn lcov(&self) -> Lcov {
        let mut lcov = Lcov { text: LCOV_START.into(), warnings: Vec::new() };
        for (file, mut record) in self.records() {
            let file = &self.data.files[file as usize];
            let Some((path, length)) = self.locate(file, &mut lcov.warnings) else { continue };
            // `genhtml` stops at a line that the file does not have.
            let exists = |line: u32| (1..=length).contains(&(line as usize));
            record.lines.retain(|&line, _| exists(line));
            record.functions.retain(|function| exists(function.place.1));
            if !record.lines.is_empty() {
                let _ = writeln!(lcov.text, "SF:{path}");
                record.write_functions(&mut lcov.text);
                record.write_lines(&mut lcov.text);
                lcov.text += "end_of_record\n";
            }
        }
        if lcov.text == LCOV_START {
            let why = "the LCOV file has no records, since no source has a line that was measured";
            lcov.warnings.push(why.into());
        }
        lcov
    }

    /// The records, by the index of their file.
    fn records(&self) -> BTreeMap<u32, Record<'_>> {
        let mut records = BTreeMap::<_, Record<'_>>::new();
        for function in &self.data.functions {
            records.entry(function.place.0).or_default().functions.push(function);
        }
        for &Line(file, line, tests) in &self.data.lines {
            let (count, _) = records.entry(file).or_default().lines.entry(line).or_default();
            *count = tests.max(*count);
        }
        for branches in self.branches.chunk_by(|a, b| (a.0.0, a.0.1) == (b.0.0, b.0.1)) {
            let place = branches[0].0;
            let line = records.entry(place.0).or_default().lines.entry(place.1).or_default();
            *line = (line.0.max(is_reached(branches).into()), branches);
        }
        records
    }

    /// A file's absolute path and its number of lines, unless it must be left out.
    fn locate(&self, file: &File, warnings: &mut Vec<String>) -> Option<(String, usize)> {
        let name = &file.name;
        if file.temporary || name.is_empty() {
            return None;
        }
        let then = self.data.invocation.path(name);
        let mut leave_out =
            |why| warnings.push(format!("the LCOV file leaves out {name:?}: {why}"));
        let Some(text) = &file.text else {
            leave_out("the run could not read it");
            return None;
        };
        let mut places = [then.clone()].into_iter().chain(path::absolute(name).ok());
        let now: Option<PathBuf> = places.find(|path| is_unchanged(path, text));
        let path = now.as_ref().unwrap_or(&then).to_string_lossy().into_owned();
        if path.contains(['\n', '\r']) {
            leave_out("its path has a line break");
            return None;
        }
        if now.is_none() {
            warnings.push(format!(
                "{name} has changed or moved since the run: the page shows it as it was, but \
                 tools that read the LCOV file will not"
            ));
        }
        Some((path, lines(text).count()))
    }
}

fn is_reached(branches: &[Branch]) -> bool {
    branches.iter().any(|branch| !matches!(branch.3, State::Unreached(_)))
}

impl Record<'_> {
    fn write_functions(&self, out: &mut String) {
        if self.functions.is_empty() {
            return;
        }
        let (mut names, mut counts) = (HashSet::new(), String::new());
        for function in &self.functions {
            let line = function.place.1;
            // A comma would end the name. Two arms of an `#if` can define one name, once each.
            let mut name = function.name.replace(|c: char| c == ',' || c.is_control(), "_");
            if !names.insert(name.clone()) {
                let _ = write!(name, "@{line}");
            }
            let _ = writeln!(out, "FN:{line},{name}");
            let _ = writeln!(counts, "FNDA:{},{name}", function.tests.unwrap_or(0));
        }
        let called = self.functions.iter().filter(|function| function.tests > Some(0)).count();
        let _ = writeln!(out, "{counts}FNF:{}\nFNH:{called}", self.functions.len());
    }

    fn write_lines(&self, out: &mut String) {
        let (mut total, mut taken) = (0, 0);
        for (line, &(tests, branches)) in &self.lines {
            let _ = writeln!(out, "DA:{line},{tests}");
            // To lcov 2, a line that has run is inconsistent unless one of its branches has a count.
            let unreached = if tests > 0 && !is_reached(branches) { "0" } else { "-" };
            for (block, decision) in branches.chunk_by(|a, b| a.0 == b.0).enumerate() {
                for (number, branch) in decision.iter().enumerate() {
                    let count = match branch.3 {
                        State::Test(_) => "1",
                        State::Stuck(_) => "0",
                        State::Unreached(_) => unreached,
                    };
                    let _ = writeln!(out, "BRDA:{line},{block},{number},{count}");
                    taken += usize::from(count == "1");
                }
            }
            total += branches.len();
        }
        let run = self.lines.values().filter(|(tests, _)| *tests > 0).count();
        let _ = writeln!(out, "BRF:{total}\nBRH:{taken}\nLF:{}\nLH:{run}", self.lines.len());
    }
}
