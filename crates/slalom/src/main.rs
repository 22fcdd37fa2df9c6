//! The `slalom` command: arguments, the terminal and exit codes. `slalom_driver` does the work.

mod args;
mod cache;
mod cli;
mod commands;
mod failure;
mod manual;
mod process;
mod terminal;

use std::io::{self, Write};
use std::panic;
use std::time::Instant;

use slalom_driver::Error;

use crate::cli::Cli;
use crate::failure::Failure;
use crate::process::Process;

fn main() {
    let outcome = panic::catch_unwind(run)
        .unwrap_or_else(|_| Err(Error::Fault("this is a bug in Slalom".into()).into()));
    let (code, message) = outcome.map_or_else(Failure::into_exit, |()| (0, None));
    if let Some(message) = message {
        terminal::note(&format!("error: {message}"));
    }
    let _ = io::stdout().flush();
    // LLVM's static destructors must not run, since an abandoned build may still be at work.
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code) }
}

fn run() -> Result<(), Failure> {
    let start = Instant::now();
    let cli = Cli::read()?;
    // SAFETY: no other thread has been started yet.
    let process = unsafe { Process::set_up(start) }?;
    cli.run(&process).map_err(|failure| match (failure, process.session.signal()) {
        (Failure::Error(Error::Interrupted), Some(signal)) => Failure::Silent(128 + signal),
        (failure, _) => failure,
    })
}
