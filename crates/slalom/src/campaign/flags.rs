//! Checks the flags that a campaign passes on, once, before any task would refuse them.

use clap::parser::ValueSource;
use clap::{Args, Command, FromArgMatches};

use crate::cli::RunArgs;
use crate::failure::Failure;
use crate::run::solver::Choice;

/// The flags of `slalom run` that the campaign has too.
const OWN: [&str; 7] = ["force", "goal", "max-executions", "out", "resume", "seed", "time"];
/// Those that name one file, address or exit code, which many runs cannot share.
const FOR_ONE_RUN: [&str; 5] = ["fail-on-finding", "listen", "record", "sarif", "secret-file"];

/// With `runs_here`, the tasks will need what this machine has.
pub fn check(flags: &[String], runs_here: bool) -> Result<(), Failure> {
    let refuse = |why: &str| Failure::Usage(format!("in the flags after `--`: {why}"));
    let unparsed = |error: clap::Error| {
        let text = error.to_string();
        let first = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        refuse(&format!(
            "{first}\nThey are for `slalom run`. Flags for clang come after a second `--`"
        ))
    };
    let mut command = RunArgs::augment_args(Command::new("run").disable_help_flag(true));
    let words = ["run", "task.c"].into_iter().chain(flags.iter().map(String::as_str));
    let matches = command.try_get_matches_from_mut(words).map_err(unparsed)?;
    let given = command.get_arguments().filter(|arg| {
        matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine)
    });
    for name in given.filter_map(|arg| arg.get_long()) {
        if name == "jobs" {
            return Err(refuse("each task has one job. --jobs before `--` runs tasks at once"));
        } else if OWN.contains(&name) {
            return Err(refuse(&format!("--{name} is the campaign's own: put it before `--`")));
        } else if FOR_ONE_RUN.contains(&name) {
            return Err(refuse(&format!("--{name} is for a single run: leave it out")));
        }
    }
    let args = RunArgs::from_arg_matches(&matches).map_err(unparsed)?;
    if let Some(file) = args.subject.files.get(1) {
        return Err(refuse(&format!("{} is not a flag: put tasks before `--`", file.display())));
    }
    if runs_here {
        Choice::new(args.search.solver.as_deref(), false)?;
    }
    args.seeds.prepare()?;
    args.findings.check()
}
