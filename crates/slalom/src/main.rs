//! The `slalom` command: it reads its arguments, runs one subcommand and gives an exit code.

mod cli;
mod console;
mod export;
mod failure;
mod findings;
mod harness;
mod input;
mod playback;
mod replay;
mod report;
mod run;
mod seeds;
mod session;
mod subject;
mod text;
mod trace;
mod units;

use std::io::{self, Write};
use std::panic;
use std::time::Instant;

use clap::Parser;

use crate::cli::{Cli, Command};
use crate::failure::Failure;
use crate::session::Session;

fn main() {
    let start = Instant::now();
    let outcome = match Cli::try_parse() {
        Ok(cli) => panic::catch_unwind(|| dispatch(&cli.command, start))
            .unwrap_or_else(|_| Err(Failure::Fault("this is a bug in Slalom".into()))),
        Err(error) => {
            let _ = error.print();
            leave(error.exit_code());
        }
    };
    let Err(failure) = outcome else { leave(0) };
    if let Some(message) = failure.message() {
        console::note(&format!("error: {message}"));
    }
    leave(failure.exit_code());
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
