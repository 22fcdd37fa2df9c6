//! `summary.json`. Its names are a contract, and `docs/reference/summary.md` describes each field.

#![allow(missing_docs, reason = "the manual describes the fields")]

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::{Serialize, Serializer};
use serde_json::Value as Json;
use slalom_cluster::{Totals, WorkerRecord};
use slalom_engine::{self as engine, Account, Part};
use slalom_model::{Entry, Goal, Kind, Limit, Outcome, Program, SiteKind, Termination};
pub use slalom_output::report::{Mcdc, Shown};
use slalom_output::{AsideCounts, FORMAT_VERSION, Output, SUITE, redact};
pub use slalom_triage::Finding;

pub use crate::changes::{Changed, Missed};
pub use crate::findings::{Precondition, Renamed};
use crate::paths::is_source;
use crate::search::Searched;

/// What a run did and found.
#[derive(Default, Serialize)]
pub struct Summary {
    format_version: u32,
    slalom_version: &'static str,
    config: Json,
    pub executions: u64,
    pub build_seconds: f64,
    pub search_seconds: f64,
    pub stop_reason: StopReason,
    /// Missing, like the coverage, if the program was never built.
    pub executor: Option<Executor>,
    pub coverage: Option<Coverage>,
    /// Missing without `--changed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed: Option<Changed>,
    pub tests: usize,
    pub tests_aside: AsideCounts,
    pub read_input: bool,
    nondeterministic: bool,
    error_reached: bool,
    pub error_test: Option<String>,
    crashes: Vec<Crash>,
    #[serde(serialize_with = "without_environment")]
    pub findings: Vec<Finding>,
    #[serde(serialize_with = "without_environment")]
    pub not_reproduced: Vec<Finding>,
    pub renamed: Vec<Renamed>,
    /// Missing unless the tests are sequences of calls.
    pub functions: Option<Functions>,
    pub preconditions: Vec<Precondition>,
    /// Missing unless the harness is generated.
    pub unit_tests: Option<UnitTests>,
    input: Entry,
    pub limits_hit: BTreeMap<Limit, u64>,
    analyses: BTreeMap<Part, Account>,
    team: Vec<WorkerRecord>,
    pub warnings: Vec<String>,
    /// The most clients that were there at once.
    #[serde(skip)]
    pub most_clients: usize,
    /// Whether there was a search, and all of its crashes were looked at.
    #[serde(skip)]
    pub is_triage_complete: bool,
}

/// Writes findings without the values of `--env`, since one may be a key.
fn without_environment<S: Serializer>(findings: &[Finding], to: S) -> Result<S::Ok, S::Error> {
    let hide = |one: &Finding| Finding {
        command: redact::without_environment(&one.command),
        ..one.clone()
    };
    to.collect_seq(findings.iter().map(hide))
}

/// Why the run ended.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    #[default]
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
    pub name: String,
    reason: String,
}

/// What a suite covers.
#[derive(Serialize)]
pub struct Coverage {
    pub branches: Share,
    /// Both directions of each comparison, whether or not a branch depends on it.
    pub conditions: Share,
    /// Missing unless that was the goal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mcdc: Option<Mcdc>,
}

/// How much of something is covered.
#[derive(Serialize)]
pub struct Share {
    pub covered: usize,
    pub total: usize,
}

/// The functions of a library that were to be tested.
#[derive(Serialize)]
pub struct Functions {
    pub total: usize,
    pub never_succeeded: Vec<Uncalled>,
}

/// A function of which no test has a call that succeeds.
#[derive(Serialize)]
pub struct Uncalled {
    pub name: String,
    pub reason: String,
}

/// The tests that are exported for a generated harness.
#[derive(Serialize)]
pub struct UnitTests {
    pub tests: usize,
    pub seconds: f64,
    pub mutants: Option<Mutants>,
}

/// How many of the program's mutants the unit tests catch.
#[derive(Serialize)]
pub struct Mutants {
    pub total: usize,
    pub caught: usize,
    pub untried: usize,
    pub survivors: Vec<Survivor>,
}

/// A mutant that every unit test passes with.
#[derive(Serialize)]
pub struct Survivor {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub change: String,
    pub reached: bool,
}

/// One way in which the program crashes.
#[derive(Serialize)]
pub struct Crash {
    #[serde(skip)]
    pub termination: Termination,
    /// A task aborts to reject an input, and any program may abort to end `reach_error`.
    #[serde(skip)]
    is_deliberate: bool,
    kind: String,
    pub position: Option<String>,
    after_error: bool,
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
    /// The summary of a run that has not searched.
    pub(crate) fn new(config: Json, building: Duration, stop_reason: StopReason) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            slalom_version: env!("CARGO_PKG_VERSION"),
            config,
            build_seconds: seconds(building),
            stop_reason,
            ..Self::default()
        }
    }

    /// Adds the results of the search, whose suite has been reduced.
    pub(crate) fn add_search(
        &mut self,
        program: &Program,
        searched: &Searched,
        time: Duration,
        output: &Output,
    ) {
        let Searched { report, executor, .. } = searched;
        let test_showing = |goal| {
            let file = output.file_showing(goal)?;
            Some(format!("{SUITE}/{}", file.file_name()?.display()))
        };
        self.executions = report.progress.executions;
        self.search_seconds = seconds(time);
        self.stop_reason = match report.stop_reason {
            engine::StopReason::Host => self.stop_reason,
            engine::StopReason::Executions => StopReason::Executions,
            engine::StopReason::ErrorReached => StopReason::ErrorReached,
            _ if !report.read_input => StopReason::NoInput,
            engine::StopReason::Covered => StopReason::Covered,
            engine::StopReason::Exhausted => StopReason::Exhausted,
        };
        self.executor =
            Some(Executor { name: executor.mode.to_string(), reason: executor.reason.clone() });
        let booleans = program.sites.iter().filter(|site| program.is_condition(site)).count();
        self.coverage = Some(Coverage {
            branches: Share { covered: report.progress.branches, total: program.branches() },
            conditions: Share { covered: report.progress.booleans, total: 2 * booleans },
            mcdc: None,
        });
        self.read_input = report.read_input;
        self.input.clone_from(&program.entry);
        self.nondeterministic = report.nondeterministic;
        self.error_reached = report.error_reached;
        let mut errors = (0..).zip(&program.sites).filter(|(_, site)| site.kind == SiteKind::Error);
        self.error_test =
            errors.find_map(|(site, _)| test_showing(Goal::Reach(Outcome::new(site, false))));
        let crash = |crash: &engine::Crash| Crash {
            termination: crash.termination,
            is_deliberate: crash.termination == Termination::Aborted
                && (program.kind == Kind::Task || crash.after_error),
            kind: ending_name(crash.termination),
            position: crash.site.map(|site| program.position(site)),
            after_error: crash.after_error,
            test: test_showing(crash.goal),
        };
        self.crashes = report.crashes.iter().map(crash).collect();
        self.limits_hit.clone_from(&report.limits_hit);
        self.analyses.clone_from(&report.accounts);
    }

    /// Adds the work of the other jobs and of the clients.
    pub(crate) fn add_team(&mut self, totals: Totals) {
        self.executions = self.executions.saturating_add(totals.executions);
        for (part, account) in totals.accounts {
            self.analyses.entry(part).or_default().add(account);
        }
        (self.team, self.most_clients) = (totals.workers, totals.most_clients);
        self.warnings.extend(totals.warnings);
    }

    /// The crashes that are not deliberate, and that no finding accounts for.
    pub fn unexplained_crashes(&self) -> impl Iterator<Item = &Crash> {
        let is_explained = |crash: &Crash| self.findings.iter().any(|one| crash.may_come_of(one));
        self.crashes.iter().filter(move |crash| !crash.is_deliberate && !is_explained(crash))
    }

    /// The first C file that was named, or else the program.
    pub(crate) fn first_source(&self) -> &str {
        let sources = self.config["sources"].as_array().into_iter().flatten();
        let source = sources.filter_map(Json::as_str).find(|name| is_source(Path::new(name)));
        source.or(self.config["program"].as_str()).unwrap_or_default()
    }
}

/// Seconds, to the microsecond.
pub(crate) fn seconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e6
}

/// One word for how a run ended, for JSON.
pub(crate) fn ending_name(termination: Termination) -> String {
    match termination {
        Termination::Returned => "return".into(),
        Termination::Exited(_) => "exit".into(),
        Termination::Rejected | Termination::Declined => "rejected".into(),
        Termination::InputEnded => "input_ended".into(),
        Termination::Aborted => "abort".into(),
        Termination::Limit(_) => "limit".into(),
        Termination::Signal(signal) => slalom_triage::name_of_signal(signal),
    }
}
