//! `slalom export`, and what a run saves for it.

mod cases;
mod commands;
mod save;

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use clap::Args;
use slalom_output::Extras;
use slalom_output::export::{Expectation, MARK, Recipe, Regression};

use self::commands::Commands;
pub use self::save::save;
use crate::console;
use crate::failure::Failure;
use crate::macros;
use crate::session::Session;
use crate::subject::{check_replaceable, folder_of};
use crate::text::counted;

/// The name in the output folder of what a run saves.
const RECIPE: &str = "export-data.json";
/// The name in the output folder of the C file, unless `-o` gives another place.
const DEFAULT_FILE: &str = "regression.c";
const HEADER_FILE: &str = "slalom.h";

#[derive(Debug, Args)]
pub struct ExportArgs {
    /// The output folder of a run
    #[arg(value_name = "OUT", default_value = "slalom-out")]
    pub out: PathBuf,
    /// The C file to write [default: OUT/regression.c]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

/// Runs the command.
pub fn export(args: &ExportArgs, _session: &Session) -> Result<(), Failure> {
    let extras = Extras::open(&args.out)?;
    let file = args.output.clone().unwrap_or_else(|| args.out.join(DEFAULT_FILE));
    if file.extension().is_none_or(|ending| ending != "c") {
        return Err(Failure::Usage(format!("-o {}: give a name that ends in .c", file.display())));
    }
    let recipe: Recipe = parse(&args.out, RECIPE, extras.read(RECIPE)?)?;
    let cases = cases::read(&extras, &recipe)?;
    if recipe.uses_header && !extras.is_users(HEADER_FILE)? {
        extras.write(HEADER_FILE, slalom_harness::HEADER.as_bytes())?;
    }
    let Commands { build: command, run } = Commands::new(&recipe, &cases, &args.out, &file)?;
    let public = macros::without_values(&command);
    let text = Regression { recipe: &recipe, cases: &cases, command: &public }.to_string();
    match args.output {
        Some(_) => write(&file, &text)?,
        None => drop(extras.write(DEFAULT_FILE, text.as_bytes())?),
    }

    let findings = cases.iter().filter(|case| matches!(case.expectation, Expectation::Finding(_)));
    let findings = findings.count();
    let mut message = format!(
        "Wrote {} and {} to {}. Build and run them with:\n  {command}\n  {run}",
        counted(cases.len() - findings, "test"),
        counted(findings, "finding"),
        file.display(),
    );
    for binary in &recipe.binaries {
        message += &format!(
            "\nFirst set OBJECTS to the objects and libraries that {} is linked from.",
            binary.display()
        );
    }
    if recipe.lacks_flags {
        message +=
            "\nThe harness includes a source of the project: add the -I and -D that it needs.";
    }
    console::say(&message)
}

/// Reads one of the files that a run writes when it ends.
fn parse<T: serde::de::DeserializeOwned>(
    out: &Path,
    name: &str,
    bytes: Option<Vec<u8>>,
) -> Result<T, Failure> {
    let refuse = |why: String| {
        let path = out.join(name);
        Failure::Usage(format!(
            "{} {why}: run `slalom run` with --resume there first",
            path.display()
        ))
    };
    let bytes = bytes.ok_or_else(|| refuse("is missing, so no search has ended yet".into()))?;
    serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes))
        .map_err(|error| refuse(format!("cannot be read ({error})")))
}

/// Writes `text` whole or not at all, over nothing but an earlier export.
fn write(file: &Path, text: &str) -> Result<(), Failure> {
    check_replaceable("-o", file, MARK.as_bytes())?;
    if file.symlink_metadata().is_ok_and(|kind| !kind.is_file()) {
        let why = "this is not a regular file; give another name";
        return Err(Failure::Usage(format!("-o {}: {why}", file.display())));
    }
    let mut partial = tempfile::Builder::new()
        .prefix(".slalom-partial")
        .permissions(fs::Permissions::from_mode(0o666))
        .tempfile_in(folder_of(file))
        .map_err(|error| {
            Failure::Usage(format!("cannot write {}: {}", file.display(), error.kind()))
        })?;
    partial
        .write_all(text.as_bytes())
        .and_then(|()| partial.persist(file).map(drop).map_err(io::Error::from))
        .map_err(|error| Failure::fault(format_args!("write {}", file.display()), error))
}
