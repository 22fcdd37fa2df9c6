//! `slalom export`.

use std::path::PathBuf;

use clap::Args;
use slalom_driver::Session;
use slalom_driver::export::{self, Commands, Exported};
use slalom_output::export::Format;
use slalom_output::text::counted;

use crate::args::one_of;
use crate::failure::Failure;
use crate::terminal;

#[derive(Debug, Args)]
pub struct ExportArgs {
    /// The output folder of a run
    #[arg(value_name = "OUT", default_value = "slalom-out")]
    out: PathBuf,
    /// The C file to write [default: OUT/regression.c]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The test framework to write for, after a run with --api or --function
    #[arg(long, value_name = "NAME", default_value = Format::default().name())]
    #[arg(value_parser = one_of(Format::ALL, Format::name))]
    format: Format,
}

/// Runs the command.
pub fn export(args: &ExportArgs, session: &Session) -> Result<(), Failure> {
    let Exported { file, tests, findings, commands: Commands { build, run }, recipe } =
        export::export(&args.out, args.output.as_deref(), args.format, session)?;
    let mut message = format!(
        "Wrote {} and {} to {}. Build and run them with:\n  {build}\n  {run}",
        counted(tests, "test"),
        counted(findings, "finding"),
        file.display(),
    );
    for binary in &recipe.binaries {
        message += &format!(
            "\nFirst set OBJECTS to the objects and libraries that {} is linked from.",
            binary.display()
        );
    }
    if args.format == Format::Unity {
        message += "\nFirst set UNITY to the folder that has unity.c.";
    }
    if recipe.units.is_some() || !recipe.printed.is_empty() {
        message += "\nThe tests pin what the code does today, right or wrong.";
    }
    if recipe.lacks_flags {
        message +=
            "\nThe harness includes a source of the project: add the -I and -D that it needs.";
    }
    terminal::say(&message)
}
