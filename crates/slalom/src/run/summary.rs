//! `summary.json`. Its names are a contract, which `docs/summary.md` describes.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use slalom_cluster::{Totals, WorkerRecord};
use slalom_engine::{self as engine, Account, Aim, Part, Report, Strategy};
use slalom_model::{DataModel, Entry, Goal, Limit, Outcome, Program, SiteKind, Termination};
use slalom_output::{AsideCounts, FORMAT_VERSION, Output};

use super::Plan;
use crate::cli::ExecutorName;
use crate::findings::{Finding, Renamed};
use crate::playback::{Coverage, Share, ending_name};
use crate::session::Session;
use crate::text::counted;

/// The summary's name in the output folder.
pub const SUMMARY_FILE: &str = "summary.json";
/// The suite's name in the output folder.
pub const SUITE_DIR: &str = "test-suite";

/// What a run did and found.
#[derive(Serialize)]
pub struct Summary {
    format_version: u32,
    slalom_version: &'static str,
    config: Config,
    pub executions: u64,
    pub build_seconds: f64,
    pub search_seconds: f64,
    pub stop_reason: StopReason,
    /// Missing, like the coverage, if the program was never built.
    pub executor: Option<Executor>,
    pub coverage: Option<Coverage>,
    pub tests: usize,
    pub tests_aside: AsideCounts,
    pub read_input: bool,
    nondeterministic: bool,
    pub error_reached: bool,
    pub error_test: Option<String>,
    pub crashes: Vec<Crash>,
    pub findings: Vec<Finding>,
    pub not_reproduced: Vec<Finding>,
    pub renamed: Vec<Renamed>,
    /// Whether the program is a competition's task.
    #[serde(skip)]
    pub is_task: bool,
    input: Entry,
    pub limits_hit: BTreeMap<Limit, u64>,
    analyses: BTreeMap<Part, Account>,
    team: Vec<WorkerRecord>,
    #[serde(skip)]
    pub most_clients: usize,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
struct Config {
    program: String,
    sources: Vec<String>,
    max_length: u32,
    arguments: Vec<String>,
    data_model: DataModel,
    clang_flags: Vec<String>,
    goal: &'static str,
    time_seconds: Option<f64>,
    max_executions: Option<u64>,
    seed: u64,
    jobs: usize,
    strategy: Strategy,
    solver: Option<String>,
    executor: ExecutorName,
    sandbox: bool,
    fill: u8,
    disabled: Vec<Part>,
    seeds: Vec<String>,
    resume: bool,
    limits: Limits,
}

#[derive(Serialize)]
struct Limits {
    trace: u32,
    steps: u64,
    stack_depth: u32,
    input_bytes: u32,
    memory: u64,
    time_seconds: f64,
}

/// Why the run ended.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    Time,
    Executions,
    Signal,
    Covered,
    Exhausted,
    NoInput,
    ErrorReached,
}

/// The executor that ran the search, and why that one.
#[derive(Serialize)]
pub struct Executor {
    pub name: ExecutorName,
    pub reason: String,
}

impl From<slalom_exec::Choice> for Executor {
    fn from(choice: slalom_exec::Choice) -> Self {
        Self { name: choice.mode.into(), reason: choice.reason }
    }
}

/// One way in which the program crashes.
#[derive(Serialize)]
pub struct Crash {
    #[serde(skip)]
    pub termination: Termination,
    kind: String,
    pub position: Option<String>,
    pub after_error: bool,
    /// Relative to the output folder.
    pub test: Option<String>,
}

impl Crash {
    /// Whether a finding may be its cause. The crash is seen in another build than the finding, and
    /// there a bug can end in any fault.
    fn may_come_of(&self, finding: &Finding) -> bool {
        use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
        let is_fault = matches!(
            self.termination,
            Termination::Aborted
                | Termination::Signal(SIGABRT | SIGBUS | SIGFPE | SIGILL | SIGSEGV | SIGTRAP)
        );
        finding.kind == self.kind || is_fault && finding.kind != "hang"
    }
}

impl Summary {
    /// The first C file that was named, or else the program.
    pub fn first_source(&self) -> &str {
        let is_c = |name: &&String| name.ends_with(".c") || name.ends_with(".i");
        self.config.sources.iter().find(is_c).unwrap_or(&self.config.program)
    }

    /// The summary of a run that has not searched.
    pub(super) fn new(plan: &Plan<'_>, session: &Session, building: Duration) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            slalom_version: env!("CARGO_PKG_VERSION"),
            config: Config::new(plan),
            executions: 0,
            build_seconds: seconds(building),
            search_seconds: 0.0,
            stop_reason: session.signal().map_or(StopReason::Time, |_| StopReason::Signal),
            executor: None,
            coverage: None,
            tests: 0,
            tests_aside: AsideCounts::default(),
            read_input: false,
            nondeterministic: false,
            error_reached: false,
            error_test: None,
            crashes: Vec::new(),
            findings: Vec::new(),
            not_reproduced: Vec::new(),
            renamed: Vec::new(),
            is_task: false,
            input: Entry::default(),
            limits_hit: BTreeMap::new(),
            analyses: BTreeMap::new(),
            team: Vec::new(),
            most_clients: 0,
            warnings: Vec::new(),
        }
    }

    /// Adds the results of the search, whose suite has been reduced.
    pub fn add_search(
        &mut self,
        program: &Program,
        report: &Report,
        searching: Duration,
        output: &Output,
    ) {
        let test_showing = |goal| {
            let file = output.file_showing(goal)?;
            Some(lossy(Path::new(SUITE_DIR).join(file.file_name()?)))
        };
        self.executions = report.progress.executions;
        self.search_seconds = seconds(searching);
        self.stop_reason = match report.stop_reason {
            engine::StopReason::Host => self.stop_reason,
            engine::StopReason::Executions => StopReason::Executions,
            engine::StopReason::ErrorReached => StopReason::ErrorReached,
            _ if !report.read_input => StopReason::NoInput,
            engine::StopReason::Covered => StopReason::Covered,
            engine::StopReason::Exhausted => StopReason::Exhausted,
        };
        let booleans = program.sites.iter().filter(|site| site.is_boolean()).count();
        self.coverage = Some(Coverage {
            branches: Share { covered: report.progress.branches, total: program.branches() },
            conditions: Share { covered: report.progress.booleans, total: 2 * booleans },
        });
        self.read_input = report.read_input;
        self.input.clone_from(&program.entry);
        self.nondeterministic = report.nondeterministic;
        self.error_reached = report.error_reached;
        self.error_test = error_goals(program).find_map(test_showing);
        let crash = |crash: &engine::Crash| Crash {
            termination: crash.termination,
            kind: ending_name(crash.termination),
            position: crash.site.map(|site| program.position(site)),
            after_error: crash.after_error,
            test: test_showing(crash.goal),
        };
        self.crashes = report.crashes.iter().map(crash).collect();
        self.limits_hit.clone_from(&report.limits_hit);
        self.analyses.clone_from(&report.accounts);
        self.add_warnings(program, report);
    }

    /// Adds the work of the other jobs and of the clients.
    pub fn add_team(&mut self, totals: Totals) {
        self.executions = self.executions.saturating_add(totals.executions);
        for (part, account) in totals.accounts {
            self.analyses.entry(part).or_default().add(account);
        }
        (self.team, self.most_clients) = (totals.workers, totals.most_clients);
        self.warnings.extend(totals.warnings);
    }

    /// The crashes that are not by design, and that no finding accounts for. The closing summary
    /// prints these and no others, and none of them passes `--fail-on-finding`.
    pub fn open_crashes(&self) -> impl Iterator<Item = &Crash> {
        self.crashes.iter().filter(|crash| {
            // A task aborts to reject an input, and to end `reach_error`.
            let is_deliberate =
                crash.termination == Termination::Aborted && (self.is_task || crash.after_error);
            !is_deliberate && !self.findings.iter().any(|finding| crash.may_come_of(finding))
        })
    }

    /// Why the run must not pass `--fail-on-finding`, even if it has no new finding.
    pub fn why_no_pass(&self) -> Option<&'static str> {
        if self.open_crashes().next().is_some() {
            Some("the program crashes, as the summary above says")
        } else if self.executions == 0 || !self.read_input {
            Some("nothing was tested, since no run of the program read any input")
        } else {
            None
        }
    }

    fn add_warnings(&mut self, program: &Program, report: &Report) {
        if self.config.goal == "error" && error_goals(program).next().is_none() {
            self.warnings.push("the program has no call of reach_error that could run".into());
        }
        if report.nondeterministic {
            self.warnings.push(
                "the program is not deterministic: one input took different paths in two fresh \
                 processes, so a replay may cover other branches"
                    .into(),
            );
        }
        if report.unconfirmed_branches > 0 {
            self.warnings.push(format!(
                "{} reached in the search but not in a fresh process, and not counted; \
                 uninitialised memory is the usual cause",
                counted(report.unconfirmed_branches, "branch")
            ));
        }
        if !report.seeds_replayed && (self.config.resume || !self.config.seeds.is_empty()) {
            self.warnings.push(
                "the run ended before it had replayed every existing test, so the coverage \
                 leaves some of them out"
                    .into(),
            );
        }
    }
}

impl Config {
    fn new(plan: &Plan<'_>) -> Self {
        let (args, config, limits) = (plan.args, &plan.config, plan.config.limits);
        Self {
            program: lossy(args.subject.first()),
            sources: plan.subject.named_sources().iter().map(lossy).collect(),
            max_length: plan.subject.streams.max_length,
            arguments: plan.subject.streams.arguments.iter().map(lossy).collect(),
            data_model: plan.subject.data_model,
            clang_flags: plan.subject.user_flags().iter().map(lossy).collect(),
            goal: match config.aim {
                Aim::Branches => "branches",
                Aim::Error => "error",
            },
            time_seconds: args.time().map(seconds),
            max_executions: config.max_executions,
            seed: config.seed,
            jobs: args.team.jobs.count(),
            strategy: config.strategy,
            solver: plan.solver.program().map(|solver| lossy(solver.path())),
            executor: args.search.executor,
            sandbox: !args.subject.no_sandbox,
            fill: config.fill,
            disabled: config.disabled.clone(),
            seeds: args.seeds.seeds.iter().map(lossy).collect(),
            resume: args.resume,
            limits: Limits {
                trace: limits.trace,
                steps: limits.steps,
                stack_depth: limits.stack_depth,
                input_bytes: limits.input_bytes,
                memory: limits.memory,
                time_seconds: seconds(limits.time),
            },
        }
    }
}

fn error_goals(program: &Program) -> impl Iterator<Item = Goal> {
    let calls = (0..).zip(&program.sites).filter(|(_, site)| site.kind == SiteKind::Error);
    calls.map(|(site, _)| Goal::Reach(Outcome::new(site, false)))
}

/// Seconds, to the microsecond.
fn seconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e6
}

fn lossy(text: impl AsRef<OsStr>) -> String {
    text.as_ref().to_string_lossy().into_owned()
}
