//! The tests and the findings of an output folder, with how each must end.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;
use slalom_output::export::{self, Case, Expectation, Recipe};
use slalom_output::{Extras, Purpose, SUMMARY, Seed, TestEnding};
use slalom_triage::{Finding, Sanitizer};

use crate::Error;

/// What export needs of `summary.json`.
#[derive(Deserialize)]
struct Summary {
    findings: Vec<Finding>,
}

/// The suite's tests, and then the findings.
pub fn read(extras: &Extras, recipe: &Recipe) -> Result<Vec<Case>, Error> {
    let out = extras.dir();
    let summary: Summary = parse(out, SUMMARY, extras.summary()?)?;
    let read =
        |path: &Path| slalom_output::read_seeds(path, &recipe.entry, u32::MAX, Purpose::Replay);
    let mut cases = Vec::new();
    for seed in read(out)? {
        let expectation = match extras.ending(&seed.name) {
            // Fixing the bug must not make this test fail.
            Some(TestEnding::Signal(signal))
                if summary.findings.iter().any(|one| may_cause(one, signal)) =>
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
            expectation: expectation(listed),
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

/// Whether a finding may be why a test died of `signal`. An abort can be deliberate.
fn may_cause(Finding { kind, sanitizer, .. }: &Finding, signal: u8) -> bool {
    let aborts = !kind.starts_with("SIG") && *sanitizer != Some(Sanitizer::Undefined);
    let kills = !["hang", "exit", "memory-leak"].contains(&kind.as_str());
    kills && (i32::from(signal) != libc::SIGABRT || aborts)
}

/// How a finding's input must fail.
fn expectation(Finding { kind, place, sanitizer, known, .. }: &Finding) -> Expectation {
    let file = place.file.rsplit('/').next().filter(|file| !file.is_empty());
    Expectation::Finding(export::Finding {
        kind: kind.clone(),
        place: file.map(|file| format!("{file}:{}", place.line)),
        needs: match sanitizer {
            _ if kind == "allocation-size-too-big" => Some(export::Sanitizer::Address),
            Some(Sanitizer::Address | Sanitizer::Leak) => Some(export::Sanitizer::Address),
            Some(Sanitizer::Undefined) => Some(export::Sanitizer::Undefined),
            Some(Sanitizer::Memory) => Some(export::Sanitizer::Memory),
            None => None,
        },
        crashes: kind.starts_with("SIG")
            || ["abort", "assertion", "stack-overflow", "uncaught-exception"].contains(&&**kind),
        hangs: kind == "hang",
        known: *known,
    })
}
