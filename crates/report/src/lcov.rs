//! The coverage as an LCOV tracefile.
//!
//! Slalom sees decisions and not statements, so only the lines that have a branch get a record.
//! It does not count, so every count is 0 or 1.

use std::fmt::Write;
use std::path::{self, PathBuf};

use crate::branches::{Branch, State};
use crate::data::File;
use crate::report::Report;
use crate::sources::{is_unchanged, lines};

/// How the file starts.
pub const LCOV_START: &str = "TN:slalom\n";

/// A tracefile, and what its reader should know.
pub struct Lcov {
    /// The file's content.
    pub text: String,
    /// Sentences about sources that it leaves out, or that have changed.
    pub warnings: Vec<String>,
}

impl Report {
    /// The LCOV file. It names each source where that is now, if it can be found.
    pub fn lcov(&self) -> Lcov {
        let mut lcov = Lcov { text: LCOV_START.into(), warnings: Vec::new() };
        for branches in self.branches.chunk_by(|a, b| a.0.0 == b.0.0) {
            let file = &self.data.files[branches[0].0.0 as usize];
            let Some((path, length)) = self.locate(file, &mut lcov.warnings) else { continue };
            // `genhtml` stops at a line that the file does not have.
            let shown =
                branches.iter().filter(|branch| (1..=length).contains(&(branch.0.1 as usize)));
            write_record(&mut lcov.text, &path, &shown.collect::<Vec<_>>());
        }
        if lcov.text == LCOV_START {
            lcov.warnings.push("the LCOV file has no records, since no source has a branch".into());
        }
        lcov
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

fn write_record(out: &mut String, path: &str, branches: &[&Branch]) {
    let _ = writeln!(out, "SF:{path}");
    let (mut lines, mut lines_hit, mut taken) = (0, 0, 0);
    for on_line in branches.chunk_by(|a, b| a.0.1 == b.0.1) {
        let line = on_line[0].0.1;
        let is_hit = on_line.iter().any(|branch| !matches!(branch.3, State::Unreached(_)));
        let _ = writeln!(out, "DA:{line},{}", u8::from(is_hit));
        for (block, decision) in on_line.chunk_by(|a, b| a.0 == b.0).enumerate() {
            for (number, branch) in decision.iter().enumerate() {
                let count = match branch.3 {
                    State::Test(_) => "1",
                    State::Stuck(_) => "0",
                    State::Unreached(_) => "-",
                };
                let _ = writeln!(out, "BRDA:{line},{block},{number},{count}");
                taken += usize::from(count == "1");
            }
        }
        lines += 1;
        lines_hit += usize::from(is_hit);
    }
    let total = branches.len();
    let _ = writeln!(out, "BRF:{total}\nBRH:{taken}\nLF:{lines}\nLH:{lines_hit}\nend_of_record");
}
