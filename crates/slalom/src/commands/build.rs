//! `slalom build`.

use std::path::PathBuf;

use clap::Args;
use slalom_driver::run::build::{self, Built, Options};
use slalom_output::text::counted;

use crate::args::program::{ClangArgs, ProgramArgs, SanitizeArgs};
use crate::failure::Failure;
use crate::process::Process;
use crate::terminal;

#[derive(Debug, Args)]
pub struct BuildArgs {
    #[command(flatten)]
    program: ProgramArgs,
    #[command(flatten)]
    sanitize: SanitizeArgs,
    /// The run's seeds, whose longest is the default of --max-length (repeatable)
    #[arg(long, value_name = "PATH")]
    seeds: Vec<PathBuf>,
    /// The run's output folder, in which a generated harness is saved
    #[arg(long, value_name = "DIR", default_value = "slalom-out")]
    out: PathBuf,
    /// Count the tests in the output folder among the seeds
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    clang: ClangArgs,
}

/// Runs the command.
pub fn build(args: BuildArgs, process: &Process) -> Result<(), Failure> {
    let BuildArgs { mut program, sanitize, mut seeds, out, resume, clang } = args;
    seeds.extend(program.take_corpora());
    let options = Options { program: program.options(sanitize, clang), seeds, out, resume };
    let Built { sources, compiled, cache, warnings } =
        process.terminal.with_progress(|| build::build(&options, &process.session))??;
    terminal::warn(&warnings);
    let place = cache.map(|dir| format!(" The builds are in {}.", dir.display()));
    let (files, place) = (counted(sources, "file"), place.unwrap_or_default());
    terminal::say(&format!("Compiled {compiled} of {files}.{place}"))
}
