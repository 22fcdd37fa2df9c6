//! The commands. Their names and flags are a contract.

use std::env;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};

use crate::args::libfuzzer;
use crate::commands::{build, campaign, client, doctor, export, merge, replay, report, run, trace};
use crate::failure::Failure;
use crate::process::Process;
use crate::{cache, manual, terminal};

/// Writes tests that cover the branches of a C program.
#[derive(Debug, Parser)]
#[command(name = "slalom", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Search for tests, and write them as a Test-Comp suite
    Run(Box<run::RunArgs>),
    /// Make every build that `slalom run` needs, and keep them in the cache
    Build(build::BuildArgs),
    /// Run tests on an unoptimised build, and show how each ends and what they cover
    Replay(replay::ReplayArgs),
    /// Show the values that one test reads, and each comparison on its way
    Trace(trace::TraceArgs),
    /// Show a run's coverage and findings as one HTML page, and as LCOV
    Report(report::ReportArgs),
    /// Write a run's tests as a C file that needs no Slalom
    Export(export::ExportArgs),
    /// Reduce corpora to a small one with the same coverage
    Merge(merge::MergeArgs),
    /// Print slalom.h, the header for harnesses
    Header,
    /// Work for a `slalom run --listen` on another machine
    Client(client::ClientArgs),
    /// One of the jobs of `slalom run --jobs`
    #[command(hide = true)]
    Worker(client::MachineArgs),
    /// Run many programs, here or under Slurm, and give one table
    Campaign(Box<campaign::CampaignArgs>),
    /// Check that this machine has what Slalom needs, and say how to get the rest
    Doctor,
    /// Write the manual pages
    #[command(hide = true)]
    Manual(manual::ManualArgs),
    /// Print the completions for a shell
    Completions(manual::CompletionArgs),
}

impl Cli {
    /// Reads the process's arguments. `--help` and clap's own errors are printed here.
    pub fn read() -> Result<Self, Failure> {
        let (words, notes) = libfuzzer::translate(env::args_os().collect(), &Self::command())?;
        terminal::warn(&notes);
        Self::try_parse_from(words).and_then(Self::check).map_err(|error| {
            match misplaced_flag(&error) {
                Some(advice) => Failure::usage(advice),
                None => {
                    let _ = error.print();
                    Failure::Silent(error.exit_code())
                }
            }
        })
    }

    fn check(self) -> Result<Self, clap::Error> {
        let (Command::Replay(replay::ReplayArgs { program, .. })
        | Command::Trace(trace::TraceArgs { program, .. })) = &self.command
        else {
            return Ok(self);
        };
        if program.files.len() > 1 {
            return Ok(self);
        }
        let message =
            "name the program first, and then its tests, as in `slalom replay a.c slalom-out`";
        Err(Self::command().error(ErrorKind::MissingRequiredArgument, message))
    }

    /// Runs the command.
    pub fn run(self, process: &Process) -> Result<(), Failure> {
        let session = &process.session;
        if let Command::Run(_)
        | Command::Build(_)
        | Command::Replay(_)
        | Command::Trace(_)
        | Command::Merge(_) = self.command
        {
            cache::open(session)?;
        }
        match self.command {
            Command::Run(args) => run::run(*args, process),
            Command::Build(args) => build::build(args, process),
            Command::Replay(args) => replay::replay(args, session),
            Command::Trace(args) => trace::trace(args, session),
            Command::Report(args) => report::report(&args, session),
            Command::Export(args) => export::export(&args, session),
            Command::Merge(args) => merge::merge(args, session),
            Command::Header => terminal::say(slalom_harness::HEADER.trim_end()),
            Command::Client(args) => client::client(&args, process),
            Command::Worker(args) => client::worker(&args, session),
            Command::Campaign(args) => campaign::campaign(&args, session),
            Command::Doctor => doctor::doctor(session),
            Command::Manual(args) => manual::manual(&args, &Self::command()),
            Command::Completions(args) => manual::completions(&args, &Self::command()),
        }
    }
}

/// Advice on a word such as `-std=c99`, of which clap would name only the first letter.
fn misplaced_flag(error: &clap::Error) -> Option<String> {
    let ContextValue::String(start) = error.get(ContextKind::InvalidArg)? else { return None };
    if error.kind() != ErrorKind::UnknownArgument
        || !start.starts_with('-')
        || start.starts_with("--")
    {
        return None;
    }
    let words: Vec<_> = env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let (cli, name) = (Cli::command(), words.get(1)?);
    let flags: Vec<_> = cli.find_subcommand(name)?.get_arguments().collect();
    let flag = &words.windows(2).find(|pair| pair[0] != "--arg" && pair[1].starts_with(start))?[1];
    if flags.iter().any(|one| one.get_long() == flag[1..].split('=').next()) {
        return Some(format!("`{flag}` needs two dashes: `-{flag}`"));
    }
    flags.iter().any(|one| one.is_last_set()).then(|| {
        format!(
            "`{flag}` is not a flag of Slalom's. If it is for the compiler, put it at the end, \
             after `--`:\n  slalom {name} ... -- {flag}"
        )
    })
}
