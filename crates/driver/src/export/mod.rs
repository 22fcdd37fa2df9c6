//! `slalom export`, and what a run saves for it.

mod cases;
mod commands;
mod save;

use std::path::{Path, PathBuf};

use slalom_output::export::{CallTests, Calls, Expectation, MARK, Recipe, Regression};
use slalom_output::{Extras, redact};

pub use self::commands::Commands;
pub(crate) use self::save::save;
use crate::Error;
use crate::paths::{canonical, folder_of, replace};

/// The name in the output folder of the C file, unless it is given another place.
const DEFAULT_FILE: &str = "regression.c";
const HEADER_FILE: &str = "slalom.h";

/// A C file of regression tests that has been written.
pub struct Exported {
    /// Where it is.
    pub file: PathBuf,
    /// How many of its cases are the suite's tests.
    pub tests: usize,
    /// How many are findings.
    pub findings: usize,
    /// How to build and run it.
    pub commands: Commands,
    /// How the run's program was built.
    pub recipe: Recipe,
}

/// Writes the tests and findings of the run in `out` as one C file, there or at `output`.
pub fn export(out: &Path, output: Option<&Path>) -> Result<Exported, Error> {
    let extras = Extras::open(out)?;
    let file = output.map_or_else(|| out.join(DEFAULT_FILE), Path::to_owned);
    if file.extension().is_none_or(|ending| ending != "c") {
        return Err(Error::Usage(format!("-o {}: give a name that ends in .c", file.display())));
    }
    let recipe: Recipe = cases::parse(out, save::RECIPE, extras.read(save::RECIPE)?)?;
    let mut cases = cases::read(&extras, &recipe)?;
    if let Some(calls) = &recipe.calls {
        cases.retain(|case| calls.tests.iter().any(|test| test.0 == case.input.name));
    }
    if recipe.uses_header && !extras.is_users(HEADER_FILE)? {
        extras.write(HEADER_FILE, slalom_harness::HEADER.as_bytes())?;
    }
    let commands = Commands::new(&recipe, &cases, out, &file)?;
    let public = redact::without_values(&commands.build);
    let text = match &recipe.calls {
        None => Regression { recipe: &recipe, cases: &cases, command: &public }.to_string(),
        Some(calls) => {
            let includes =
                calls.includes.iter().map(|name| seen_from(&file, &recipe, name)).collect();
            let calls = &Calls { includes, ..calls.clone() };
            CallTests { recipe: &recipe, calls, cases: &cases, command: &public }.to_string()
        }
    };
    match output {
        Some(_) => replace("-o", &file, MARK.as_bytes(), text.as_bytes(), 0o666)?,
        None => drop(extras.write(DEFAULT_FILE, text.as_bytes())?),
    }
    let findings = cases.iter().filter(|case| matches!(case.expectation, Expectation::Finding(_)));
    let findings = findings.count();
    Ok(Exported { file, tests: cases.len() - findings, findings, commands, recipe })
}

/// The name by which `file` can include what the run's working folder has under `name`.
fn seen_from(file: &Path, recipe: &Recipe, name: &str) -> String {
    let (folder, start) = (canonical(folder_of(file)), canonical(Path::new(&recipe.directory)));
    match folder.strip_prefix(&start).ok().filter(|_| Path::new(name).is_relative()) {
        Some(below) if start.join(name).exists() => "../".repeat(below.components().count()) + name,
        _ => name.to_owned(),
    }
}
