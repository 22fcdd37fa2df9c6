//! The command line. Its names are a contract.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, Args, Parser, Subcommand, ValueEnum};
use serde::Serialize;
use slalom_engine::{Part, Strategy};
use slalom_exec::Mode;
use slalom_model::Limits;

use crate::campaign::CampaignArgs;
use crate::client::{ClientArgs, MachineArgs};
use crate::doctor::DoctorArgs;
use crate::export::ExportArgs;
use crate::findings::FindingArgs;
use crate::manual::{CompletionArgs, ManualArgs};
use crate::replay::ReplayArgs;
use crate::report::ReportArgs;
use crate::run::TeamArgs;
use crate::seeds::SeedArgs;
pub use crate::subject::{ClangArgs, ProgramArgs};
use crate::trace::TraceArgs;
use crate::units::{self, Scale};

/// The length of a run that has neither `--time` nor `--max-executions`.
const DEFAULT_TIME: Duration = Duration::from_secs(60);

/// Writes tests that cover the branches of a C program.
#[derive(Debug, Parser)]
#[command(name = "slalom", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Search for tests, and write them as a Test-Comp suite
    Run(Box<RunArgs>),
    /// Run tests on an unoptimised build, and show how each ends and what they cover
    Replay(ReplayArgs),
    /// Show the values that one test reads, and each comparison on its way
    Trace(TraceArgs),
    /// Show a run's coverage and findings as one HTML page, and as LCOV
    Report(ReportArgs),
    /// Write a run's tests as a C file that needs no Slalom
    Export(ExportArgs),
    /// Print slalom.h, the header for harnesses
    Header,
    /// Work for a `slalom run --listen` on another machine
    Client(ClientArgs),
    /// One of the jobs of `slalom run --jobs`
    #[command(hide = true)]
    Worker(MachineArgs),
    /// Run many programs, here or under Slurm, and give one table
    Campaign(Box<CampaignArgs>),
    /// Check that this machine has what Slalom needs, and say how to get the rest
    Doctor(DoctorArgs),
    /// Write the manual pages
    #[command(hide = true)]
    Manual(ManualArgs),
    /// Print the completions for a shell
    Completions(CompletionArgs),
}

#[derive(Debug, Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub subject: ProgramArgs,
    /// What to reach: every branch, one call of reach_error, or what a property file asks for
    #[arg(long, value_name = "branches|error|FILE.prp", default_value = "branches")]
    pub goal: PathBuf,
    /// How long to take, the build included [default: 60s, or no limit with --max-executions]
    #[arg(long, value_parser = units::time)]
    time: Option<Duration>,
    /// Stop after this many executions
    #[arg(long, value_name = "N", value_parser = Scale::Count.parser(1..=10u64.pow(18)))]
    pub max_executions: Option<u64>,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The folder for the tests and the summary
    #[arg(long, value_name = "DIR", default_value = "slalom-out")]
    pub out: PathBuf,
    /// Go on from the tests in the output folder
    #[arg(long, conflicts_with = "force")]
    pub resume: bool,
    /// Replace the results in the output folder
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub seeds: SeedArgs,
    #[command(flatten)]
    pub clang: ClangArgs,
    #[command(flatten)]
    pub findings: FindingArgs,
    #[command(flatten)]
    pub team: TeamArgs,
    #[command(flatten)]
    pub search: SearchArgs,
    #[command(flatten)]
    pub limits: LimitArgs,
}

impl RunArgs {
    /// How long the whole run may take.
    pub fn time(&self) -> Option<Duration> {
        time_limit(self.time, self.max_executions)
    }

    /// Whether the user has said how long to search.
    pub fn has_budget(&self) -> bool {
        self.time.is_some() || self.max_executions.is_some()
    }
}

/// How long a run with these flags may take.
pub fn time_limit(time: Option<Duration>, max_executions: Option<u64>) -> Option<Duration> {
    time.or(max_executions.is_none().then_some(DEFAULT_TIME))
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Search")]
pub struct SearchArgs {
    /// How to search
    #[arg(long, value_name = "NAME", default_value = Strategy::default().name())]
    #[arg(value_parser = one_of(Strategy::ALL, Strategy::name))]
    pub strategy: Strategy,
    /// The SMT solver, for what has no slope [default: z3, or else cvc5]
    #[arg(long, value_name = "z3|cvc5|none|PATH")]
    pub solver: Option<PathBuf>,
    /// How to run inputs
    #[arg(long, value_name = "NAME", default_value = "auto")]
    pub executor: ExecutorName,
    /// The byte that a program reads past the end of an input
    #[arg(long, value_name = "BYTE", default_value = "0", value_parser = units::byte)]
    pub fill: u8,
    /// Turn off a part of the search (repeatable, or separated by commas)
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    #[arg(value_parser = one_of(Part::ALL, Part::name))]
    pub disable: Vec<Part>,
    /// Write one JSON line for each activation of an analysis
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Limits on one execution", mut_args(with_search_limit))]
pub struct LimitArgs {
    /// Comparisons and reads that are traced in order
    #[arg(long, required = false, value_name = "N")]
    #[arg(value_parser = Scale::Count.parser(1..=10_000_000))]
    max_trace: u64,
    /// Calls on the stack
    #[arg(long, required = false, value_name = "N")]
    #[arg(value_parser = Scale::Count.parser(1..=10_000_000))]
    max_stack_depth: u64,
    /// Input bytes read
    #[arg(long, required = false, value_name = "SIZE")]
    #[arg(value_parser = Scale::Bytes.parser(1..=MAX_INPUT_BYTES.into()))]
    max_input_bytes: u64,
    /// Comparisons, reads and loop iterations in all
    #[arg(long, required = false, value_name = "N")]
    #[arg(value_parser = Scale::Count.parser(1..=10u64.pow(15)))]
    max_steps: u64,
    /// Memory in use, by all of the program's processes together
    #[arg(long, required = false, value_name = "SIZE")]
    #[arg(value_parser = Scale::Bytes.parser(1 << 20..=1 << 40))]
    max_memory: u64,
    /// Real time; a run that takes longer is a hang
    #[arg(long, required = false, value_name = "TIME", value_parser = units::time)]
    run_timeout: Duration,
}

const MAX_INPUT_BYTES: u32 = 32 << 20;

impl LimitArgs {
    /// The limits. The parsers' ranges make every one fit.
    pub fn get(&self) -> Limits {
        Limits {
            trace: self.max_trace as u32,
            steps: self.max_steps,
            stack_depth: self.max_stack_depth as u32,
            input_bytes: self.max_input_bytes as u32,
            memory: self.max_memory,
            time: self.run_timeout,
        }
    }
}

fn with_search_limit(arg: Arg) -> Arg {
    with_default_limit(arg, Limits::default())
}

/// Replayed tests get more room than a search gave them, yet an endless loop still ends soon.
pub fn with_generous_limit(arg: Arg) -> Arg {
    let search = Limits::default();
    let limits = Limits {
        trace: 10 * search.trace,
        steps: 4 * search.steps,
        stack_depth: 100 * search.stack_depth,
        input_bytes: MAX_INPUT_BYTES,
        memory: search.memory,
        time: 5 * search.time,
    };
    with_default_limit(arg, limits)
}

fn with_default_limit(arg: Arg, limits: Limits) -> Arg {
    let default = match arg.get_id().as_str() {
        "max_trace" => Scale::Count.show(limits.trace.into()),
        "max_stack_depth" => Scale::Count.show(limits.stack_depth.into()),
        "max_input_bytes" => Scale::Bytes.show(limits.input_bytes.into()),
        "max_steps" => Scale::Count.show(limits.steps),
        "max_memory" => Scale::Bytes.show(limits.memory),
        "run_timeout" => humantime::format_duration(limits.time).to_string(),
        _ => return arg,
    };
    arg.default_value(default)
}

/// An executor, as the command line and the summary name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ExecutorName {
    Auto,
    Reset,
    Fork,
    Spawn,
}

impl From<ExecutorName> for Mode {
    fn from(name: ExecutorName) -> Self {
        match name {
            ExecutorName::Auto => Self::Auto,
            ExecutorName::Reset => Self::Reset,
            ExecutorName::Fork => Self::Fork,
            ExecutorName::Spawn => Self::Spawn,
        }
    }
}

impl From<Mode> for ExecutorName {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Auto => Self::Auto,
            Mode::Reset => Self::Reset,
            Mode::Fork => Self::Fork,
            Mode::Spawn => Self::Spawn,
        }
    }
}

pub fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().map(|&value| name(value))).try_map(move |text| {
        all.iter().copied().find(|&value| name(value) == text).ok_or("unknown name")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run_args(flags: &[&str]) -> Box<RunArgs> {
        match Cli::parse_from([&["slalom", "run", "a.c"], flags].concat()).command {
            Command::Run(args) => args,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn the_default_limits_are_the_models() {
        assert_eq!(run_args(&[]).limits.get(), Limits::default());
    }

    #[test]
    fn an_execution_budget_lifts_the_default_time_only() {
        assert_eq!(run_args(&[]).time(), Some(DEFAULT_TIME));
        assert_eq!(run_args(&["--max-executions", "5"]).time(), None);
        let both = run_args(&["--max-executions", "5", "--time", "2"]);
        assert_eq!(both.time(), Some(Duration::from_secs(2)));
    }
}
