//! The `slalom` command: it reads its arguments, runs one subcommand and gives an exit code.

mod campaign;
mod cli;
mod client;
mod console;
mod doctor;
mod export;
mod failure;
mod findings;
mod harness;
mod input;
mod jobs;
mod macros;
mod manual;
mod playback;
mod replay;
mod report;
mod run;
mod secret;
mod seeds;
mod session;
mod subject;
mod text;
mod trace;
mod units;

use std::io::{self, Write};
use std::time::Instant;
use std::{env, panic};

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser};

use crate::cli::{Cli, Command};
use crate::failure::Failure;
use crate::session::Session;

fn main() {
    let start = Instant::now();
    let outcome = match Cli::try_parse() {
        Ok(cli) => panic::catch_unwind(|| dispatch(&cli.command, start))
            .unwrap_or_else(|_| Err(Failure::Fault("this is a bug in Slalom".into()))),
        Err(error) => match misplaced_flag(&error) {
            Some(advice) => Err(Failure::Usage(advice)),
            None => {
                let _ = error.print();
                leave(error.exit_code());
            }
        },
    };
    let Err(failure) = outcome else { leave(0) };
    if let Some(message) = failure.message() {
        console::note(&format!("error: {message}"));
    }
    leave(failure.exit_code());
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

fn dispatch(command: &Command, start: Instant) -> Result<(), Failure> {
    // SAFETY: no other thread has been started yet.
    let session = unsafe { Session::begin(start) }?;
    match command {
        Command::Run(args) => run::run(args, &session),
        Command::Replay(args) => replay::replay(args, &session),
        Command::Trace(args) => trace::trace(args, &session),
        Command::Report(args) => report::report(args, &session),
        Command::Export(args) => export::export(args, &session),
        Command::Client(args) => client::client(args, &session),
        Command::Worker(args) => client::worker(args, &session),
        Command::Campaign(args) => campaign::campaign(args, &session),
        Command::Doctor(args) => doctor::doctor(args, &session),
        Command::Manual(args) => manual::manual(args),
        Command::Completions(args) => manual::completions(args),
        Command::Header => harness::print_header(),
    }
}

/// Exits without running LLVM's static destructors, which would pull the ground from under a
/// build that has been given up but is still running.
fn leave(code: i32) -> ! {
    let _ = io::stdout().flush();
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code) }
}
