//! The tests and the findings of an output folder, with how each must end.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;
use slalom_export::{Case, Expectation, Finding, Recipe, Sanitizer};
use slalom_suite::{Extras, Purpose, Seed, TestEnding};

use crate::failure::Failure;

/// What export needs of `summary.json`.
#[derive(Deserialize)]
struct Summary {
    findings: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    id: String,
    kind: String,
    file: Option<String>,
    line: Option<u32>,
    test: String,
    known: bool,
    sanitizer: Option<String>,
}

/// The suite's tests, and then the findings.
pub fn read(extras: &Extras, recipe: &Recipe) -> Result<Vec<Case>, Failure> {
    let out = extras.dir();
    let summary: Summary = super::parse(out, "summary.json", extras.summary()?)?;
    // A resumed suite may hold tests from a run with longer streams. They are cut as its replay was.
    let read = |path: &Path| {
        slalom_suite::read_seeds(path, &recipe.entry, recipe.max_length, Purpose::Replay)
    };
    let mut cases = Vec::new();
    for seed in read(out)? {
        let expectation = match extras.ending(&seed.name) {
            // Fixing the bug must not make this test fail.
            Some(TestEnding::Signal(_)) if !summary.findings.is_empty() => Expectation::Anything,
            Some(ending) => Expectation::Recorded(ending),
            None => Expectation::Finishes,
        };
        let name = Path::new(&seed.name).file_stem().unwrap_or_default().to_string_lossy().into();
        cases.push(Case { input: Seed { name, ..seed }, expectation });
    }
    for listed in &summary.findings {
        cases.extend(read(&out.join(&listed.test))?.into_iter().map(|seed| Case {
            input: Seed { name: listed.id.clone(), ..seed },
            expectation: Expectation::Finding(listed.finding()),
        }));
    }

    let mut names = HashSet::new();
    for case in &mut cases {
        while !names.insert(case.input.name.clone()) {
            case.input.name.push('+');
        }
    }
    Ok(cases)
}

impl Listed {
    fn finding(&self) -> Finding {
        let file = self.file.as_deref().and_then(|file| file.rsplit('/').next());
        Finding {
            kind: self.kind.clone(),
            place: file.zip(self.line).map(|(file, line)| format!("{file}:{line}")),
            needs: match self.sanitizer.as_deref() {
                Some("address") => Some(Sanitizer::Address),
                Some("undefined") => Some(Sanitizer::Undefined),
                _ => None,
            },
            hangs: self.kind == "hang",
            known: self.known,
        }
    }
}
