//! `slalom replay`: how each test ends, and what the tests cover together.

use std::path::{self, Path, PathBuf};

use clap::Args;
use slalom_driver::replay::{self, Options, Replay, TestResult};
use slalom_driver::summary::{Finding, Share};
use slalom_driver::{Error, Session};
use slalom_output::text::{counted, printable, quoted};

use crate::args::limits::{LimitArgs, with_replay_limit};
use crate::args::program::{ClangArgs, ProgramArgs, SanitizeArgs, followed_by};
use crate::failure::Failure;
use crate::terminal::{self, branch_share};

#[derive(Debug, Args)]
#[command(mut_args(with_replay_limit))]
#[command(mut_args(followed_by(
    "<SUITE-OR-TEST>: one test, a folder or zip of tests, or an output folder"
)))]
#[command(
    override_usage = "slalom replay [OPTIONS] <PROGRAM>... <SUITE-OR-TEST> [-- <CLANG FLAGS>...]"
)]
pub struct ReplayArgs {
    #[command(flatten)]
    pub program: ProgramArgs,
    /// Let the program's standard output and error through
    #[arg(long, conflicts_with = "json")]
    show_output: bool,
    /// Print the result as JSON, with the position of every branch
    #[arg(long)]
    json: bool,
    /// Leave a plain -O0 -g binary here, and print the command that debugs it
    #[arg(long, value_name = "PATH")]
    keep_binary: Option<PathBuf>,
    #[command(flatten)]
    sanitize: SanitizeArgs,
    #[command(flatten)]
    clang: ClangArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

/// Runs the command.
pub fn replay(mut args: ReplayArgs, session: &Session) -> Result<(), Failure> {
    let options = Options {
        tests: args.program.files.pop().unwrap_or_default(),
        program: args.program.options(args.sanitize, args.clang),
        limits: args.limits.get(),
        show_output: args.show_output,
        keep_binary: args.keep_binary,
    };
    let each = |test: &TestResult, findings: &[Finding]| {
        let findings =
            findings.iter().map(|one| format!("\n\n{}\n", terminal::describe_finding(one)));
        if args.json {
            Ok(())
        } else {
            terminal::say(&(describe_test(test) + &String::from_iter(findings)))
        }
    };
    let replay = replay::replay(&options, session, each)?;
    let hint = options
        .keep_binary
        .zip(replay.debug_test.as_deref())
        .map(|(binary, test)| debug_hint(&binary, test));
    if args.json {
        hint.inspect(|hint| terminal::note(hint));
        let json = serde_json::to_string(&replay).map_err(|e| Error::fault("write JSON", e))?;
        return terminal::print((json + "\n").as_bytes());
    }
    terminal::say(&describe_total(&replay))?;
    hint.map_or(Ok(()), |hint| terminal::say(&hint))
}

fn describe_test(test: &TestResult) -> String {
    let error = if test.error_reached { "called reach_error and " } else { "" };
    let place = match &test.position {
        Some(position) if test.termination.is_crash() => format!(" after {position}"),
        _ => String::new(),
    };
    let findings = match test.findings.is_empty() {
        true => String::new(),
        false => format!("; shows {}", test.findings.join(", ")),
    };
    printable(&format!("{}: {error}{}{place}{findings}", test.name, test.termination))
}

fn describe_total(replay: &Replay) -> String {
    let tests = counted(replay.tests.len(), "test");
    let Share { covered, total } = replay.coverage.branches;
    match replay.reads_input {
        true => format!("{tests}: {}", branch_share(covered, total)),
        false => {
            format!("{tests}: the program read no input, and ran {}", counted(covered, "branch"))
        }
    }
}

/// The command that debugs a test.
fn debug_hint(binary: &Path, file: &Path) -> String {
    let binary = path::absolute(binary).unwrap_or_else(|_| binary.to_owned());
    let (file, binary) = (quoted(file), quoted(binary));
    format!("To debug, outside the sandbox:\n  SLALOM_TEST={file} gdb -ex run {binary}")
}
