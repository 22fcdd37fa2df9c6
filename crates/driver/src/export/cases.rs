//! The tests and the findings of an output folder, with how each must end.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;
use slalom_output::export::{Case, Expectation, Finding, Recipe, Sanitizer};
use slalom_output::{Extras, Purpose, Seed, TestEnding};

use crate::Error;
use crate::summary::SUMMARY_FILE;

/// What export needs of `summary.json`.
#[derive(Deserialize)]
struct Summary {
    findings: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    id: String,
    kind: String,
    /// Empty if it is not known.
    file: String,
    line: u32,
    test: String,
    known: bool,
    sanitizer: Option<String>,
    exit_status: Option<u8>,
}

/// The suite's tests, and then the findings.
pub fn read(extras: &Extras, recipe: &Recipe) -> Result<Vec<Case>, Error> {
    let out = extras.dir();
    let summary: Summary = parse(out, SUMMARY_FILE, extras.summary()?)?;
    let read =
        |path: &Path| slalom_output::read_seeds(path, &recipe.entry, u32::MAX, Purpose::Replay);
    let mut cases = Vec::new();
    for seed in read(out)? {
        let expectation = match extras.ending(&seed.name) {
            // Fixing the bug must not make this test fail.
            Some(TestEnding::Signal(signal))
                if summary.findings.iter().any(|one| one.may_cause(signal)) =>
            {
                Expectation::Anything
            }
            Some(TestEnding::Exit(status @ 1..))
                if summary.findings.iter().any(|one| one.exit_status == Some(status)) =>
            {
                Expectation::Anything
            }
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

/// Reads one of the files that a run writes when it ends.
pub fn parse<T: serde::de::DeserializeOwned>(
    out: &Path,
    name: &str,
    bytes: Option<Vec<u8>>,
) -> Result<T, Error> {
    let refuse = |why: String| {
        let path = out.join(name);
        Error::Usage(format!(
            "{} {why}: run `slalom run` with --resume there first",
            path.display()
        ))
    };
    let bytes = bytes.ok_or_else(|| refuse("is missing, so no search has ended yet".into()))?;
    serde_json::from_str(&slalom_output::decode(&bytes))
        .map_err(|error| refuse(format!("cannot be read ({error})")))
}

impl Listed {
    /// Whether this bug may be why a test died of `signal`. An abort can be deliberate.
    fn may_cause(&self, signal: u8) -> bool {
        let aborts =
            !self.kind.starts_with("SIG") && self.sanitizer.as_deref() != Some("undefined");
        let kills = !["hang", "exit", "memory-leak"].contains(&self.kind.as_str());
        kills && (i32::from(signal) != libc::SIGABRT || aborts)
    }

    fn finding(&self) -> Finding {
        let file = self.file.rsplit('/').next().filter(|file| !file.is_empty());
        Finding {
            kind: self.kind.clone(),
            place: file.map(|file| format!("{file}:{}", self.line)),
            needs: match self.sanitizer.as_deref() {
                _ if self.kind == "allocation-size-too-big" => Some(Sanitizer::Address),
                Some("address" | "leak") => Some(Sanitizer::Address),
                Some("undefined") => Some(Sanitizer::Undefined),
                Some("memory") => Some(Sanitizer::Memory),
                _ => None,
            },
            crashes: self.kind.starts_with("SIG")
                || ["abort", "assertion", "stack-overflow"].contains(&self.kind.as_str()),
            hangs: self.kind == "hang",
            known: self.known,
        }
    }
}
