//! `slalom export`, and what a run saves for it.

mod cases;
mod commands;
mod confirm;
mod save;
mod trial;

use std::path::{Path, PathBuf};

use slalom_output::export::{
    AFL_HEADER_FILE, Expectation, Format, MARK, Recipe, Regression, UnitFile, Units,
};
use slalom_output::{Extras, redact};

pub use self::commands::Commands;
pub(crate) use self::save::{Assertions, fingerprint, save};
use crate::paths::{canonical, check_replaceable, folder_of, has_extension, replace};
use crate::{Error, Session};

/// How the file's name starts in the output folder, unless it is given another place.
const DEFAULT_STEM: &str = "regression";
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
pub fn export(
    out: &Path,
    output: Option<&Path>,
    format: Format,
    session: &Session,
) -> Result<Exported, Error> {
    let (extras, endings) = (Extras::open(out)?, format.extensions());
    let default = format!("{DEFAULT_STEM}.{}", endings[0]);
    let file = output.map_or_else(|| out.join(&default), Path::to_owned);
    if !has_extension(&file, endings) {
        return Err(Error::Usage(format!(
            "-o {}: give a name that ends in .{}",
            file.display(),
            endings[0]
        )));
    }
    let mut recipe: Recipe = cases::parse(out, save::RECIPE, extras.read(save::RECIPE)?)?;
    if recipe.units.is_none() && format != Format::Plain {
        let name = format.name();
        return Err(Error::Usage(format!(
            "--format {name} is for unit tests, which a run with --api or --function makes"
        )));
    }
    let mut cases = cases::read(&extras, &recipe)?;
    if let Some(units) = &recipe.units {
        cases.retain(|case| units.findings.iter().any(|it| it.name == case.input.name));
    }
    if recipe.uses_header && !extras.is_users(HEADER_FILE)? {
        extras.write(HEADER_FILE, slalom_harness::HEADER.as_bytes())?;
    }
    if recipe.uses_afl && !extras.is_users(AFL_HEADER_FILE)? {
        extras.write(AFL_HEADER_FILE, crate::subject::AFL_HEADER.as_bytes())?;
    }
    output.map_or(Ok(()), |path| check_replaceable("-o", path, MARK.as_bytes()))?;
    confirm::confirm(&mut recipe, &cases, &extras, session)?;
    let commands = Commands::new(&recipe, &cases, out, &file, format)?;
    let public = redact::without_values(&commands.build);
    let text = match &recipe.units {
        None => Regression { recipe: &recipe, cases: &cases, command: &public }.to_string(),
        Some(units) => {
            let includes =
                units.includes.iter().map(|name| seen_from(&file, &recipe, name)).collect();
            UnitFile::new(&recipe, &Units { includes, ..units.clone() }, &cases, format, &public)
                .text
        }
    };
    match output {
        Some(_) => replace("-o", &file, MARK.as_bytes(), text.as_bytes(), 0o666)?,
        None => drop(extras.write(&default, text.as_bytes())?),
    }
    let findings = cases.iter().filter(|case| matches!(case.expectation, Expectation::Finding(_)));
    let findings = findings.count();
    let tests = recipe.units.as_ref().map_or(cases.len() - findings, |units| units.tests.len());
    Ok(Exported { file, tests, findings, commands, recipe })
}

/// The name by which `file` can include what the run's working folder has under `name`.
fn seen_from(file: &Path, recipe: &Recipe, name: &str) -> String {
    let (folder, start) = (canonical(folder_of(file)), canonical(Path::new(&recipe.directory)));
    match folder.strip_prefix(&start).ok().filter(|_| Path::new(name).is_relative()) {
        Some(below) if start.join(name).exists() => "../".repeat(below.components().count()) + name,
        _ => name.to_owned(),
    }
}
