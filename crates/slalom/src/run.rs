//! `slalom run`: build, search, reduce and report.
//!
//! Earlier results are not touched until the program has been built.

mod advice;
mod host;
mod notices;
mod progress;
mod recap;
mod record;
mod search;
pub mod solver;
mod summary;
mod team;
mod tracer;
mod witness;

use std::path::Path;
use std::time::{Duration, Instant};

use slalom_compile::{Build, Variant};
use slalom_engine::{Aim, Config, Part, Strategy};
use slalom_model::{Entry, Kind};
use slalom_output::{Metadata, Opening, Output, Property, Purpose, Seed};

use self::progress::Display;
use self::record::Record;
use self::search::{Search, Searched};
use self::summary::Summary;
pub use self::team::TeamArgs;
use crate::cli::RunArgs;
use crate::console;
use crate::export;
use crate::failure::Failure;
use crate::findings::{Findings, Found};
use crate::seeds;
use crate::session::Session;
use crate::subject::Subject;

/// The most time that is held back for reduction and clean-up.
const MAX_RESERVE: Duration = Duration::from_millis(250);
/// The most files that the first line names.
const NAMED_FILES: usize = 8;

/// A run whose arguments have been checked.
struct Plan<'a> {
    args: &'a RunArgs,
    subject: Subject,
    config: Config,
    metadata: Metadata,
    solver: solver::Choice,
    team: team::Setup<'a>,
    /// When the search must end.
    deadline: Option<Instant>,
}

/// Runs the command.
pub fn run(args: &RunArgs, session: &Session) -> Result<(), Failure> {
    let deadline = args.time().map(|time| session.start + time - (time / 100).min(MAX_RESERVE));
    if let Some(deadline) = deadline {
        session.stop_at(deadline)?;
    }
    let mut plan = Plan::new(args, deadline, session)?;
    plan.config.tokens = args.seeds.prepare()?;

    // `Force` locks and checks the folder, and changes no result until something is written.
    let claim = if args.resume || args.force { Opening::Force } else { Opening::New };
    let mut output = Output::open(&args.out, claim, &plan.metadata)?;
    let damage = advice::damaged(args, output.damaged());
    let replaced = crate::harness::save(&mut plan.subject, args, &output.extras())?;

    let display = Display::start(&plan.title(), session.start, deadline)?;
    let options = plan.subject.build_options(args.time(), session);
    let (mut summary, mut earlier) = (None, 0);
    let build = session.build(options, &[Variant::Events, Variant::REPLAY]);
    if !matches!(build, Ok(Some(_))) && output.holds_results() {
        replaced.restore(&output.extras())?;
    }
    if let Some(build) = build? {
        let (entry, max_length) = (&build.program.entry, plan.subject.streams.max_length);
        let mut seeds = args.seeds.read(entry, max_length)?;
        if args.resume {
            drop(output);
            output = Output::open(&args.out, Opening::Resume, &plan.metadata)?;
            let tests = output.earlier_tests()?;
            earlier = tests.len();
            seeds.splice(..0, tests.into_iter().map(|test| Seed::of_test(test, entry, max_length)));
        }
        plan.config.seeks_crashes |= !build.program.lengths.is_empty();
        output.set_entry(&build.program.entry);
        summary = plan.search(&build, &seeds, earlier, &mut output, session, &display)?;
    }
    drop(display);
    let Some(mut summary) = summary else { return plan.end_before_search(&output, session) };
    summary.warnings.extend(damage);
    publish(&summary, &output, args)
}

fn publish(summary: &Summary, output: &Output, args: &RunArgs) -> Result<(), Failure> {
    output.write_summary(summary)?;
    console::warn(&summary.warnings);
    let said = console::say(&recap::describe(summary, args));
    args.findings.conclude(&summary.findings, summary.first_source())?;
    args.findings.check_reason(summary.why_no_pass()).and(said)
}

impl<'a> Plan<'a> {
    fn new(
        args: &'a RunArgs,
        deadline: Option<Instant>,
        session: &'a Session,
    ) -> Result<Self, Failure> {
        let seeds = args.seeds.seeds.iter().map(|path| (path.as_path(), Purpose::Search));
        let earlier = args.resume.then_some((args.out.as_path(), Purpose::Resume));
        let inputs: Vec<_> = seeds.chain(earlier).collect();
        let subject = Subject::resolve(&args.subject, &args.clang, &inputs, session)?;
        args.findings.check()?;
        args.findings.sanitize.check(&subject)?;
        let property = property(&args.goal)?;
        let mut disabled = args.search.disable.clone();
        disabled.sort();
        disabled.dedup();
        let seeks_crashes = subject.kind != Kind::Task || args.findings.are_sought();
        let sanitizes = args.findings.sanitize.get(&subject, &Entry::default()).any();
        let config = Config {
            strategy: args.search.strategy,
            aim: match property {
                Property::Branches => Aim::Branches,
                Property::Error => Aim::Error,
            },
            seed: args.seed,
            seeks_crashes,
            uses_budget: sanitizes || seeks_crashes && args.has_budget(),
            max_executions: args.max_executions,
            limits: args.limits.get(),
            fill: args.search.fill,
            disabled,
            tokens: Vec::new(),
        };
        let metadata = Metadata {
            program: subject.program.clone(),
            data_model: subject.data_model,
            property,
            version: env!("CARGO_PKG_VERSION").into(),
        };
        if let Some(path) = &args.search.record {
            Record::check(path, &args.out)?;
        }
        let solves = config.strategy == Strategy::Full && !config.disabled.contains(&Part::Solver);
        let solver = solver::Choice::new(args.search.solver.as_deref(), solves)?;
        let team = team::Setup::new(&args.team, session)?;
        Ok(Self { args, subject, config, metadata, solver, team, deadline })
    }

    /// What is tested: the function, or else the files that were named.
    fn title(&self) -> String {
        if let Some(harness) = &self.subject.harness {
            return harness.title();
        }
        let files = &self.args.subject.files;
        let names = files.iter().take(NAMED_FILES).map(|file| file.display().to_string());
        let names = names.collect::<Vec<_>>().join(", ");
        match files.len().saturating_sub(NAMED_FILES) {
            0 => names,
            more => format!("{names} and {more} more"),
        }
    }

    /// Searches and reduces the suite. There is no summary if the run is stopped before it starts.
    ///
    /// The first `earlier` seeds are the output folder's own.
    fn search(
        &self,
        build: &Build,
        seeds: &[Seed],
        earlier: usize,
        output: &mut Output,
        session: &Session,
        display: &Display,
    ) -> Result<Option<Summary>, Failure> {
        let (args, program) = (self.args, &build.program);
        let mut findings = Findings::new(args, &self.subject, build, session, output.extras())?;
        let search = Search { plan: self, build, seeds, session, display };
        let Some((searched, team, recorder)) = search.run(output, &mut findings)? else {
            return Ok(None);
        };
        let Searched { report, began, time, executor, witness, warnings } = searched;

        for seed in &seeds[..earlier] {
            if seed.cut_from.is_some() || witness.was_limited(&seed.test().values) {
                output.spare(&seed.name);
            }
        }
        let mut summary = Summary::new(self, session, began - session.start);
        summary.tests = output.reduce(report.seeds_replayed)?;
        summary.executor = Some(executor.into());
        summary.warnings.clone_from(&build.warnings);
        summary.warnings.extend(self.subject.harness.iter().flat_map(|one| one.warnings()));
        summary.warnings.extend(seeds::cut_warning(seeds, self.subject.streams.max_length));
        summary.warnings.extend(warnings);
        summary.tests_aside = output.aside();
        summary.warnings.extend(advice::past_the_bound(args, output.aside()));
        summary.is_task = program.kind == Kind::Task;
        let Found { findings, not_reproduced, renamed } = findings.finish(&mut summary.warnings)?;
        (summary.findings, summary.not_reproduced) = (findings, not_reproduced);
        summary.renamed = renamed;
        summary.warnings.extend(advice::no_input(args, program, &report));
        summary.add_search(program, &report, time, output);
        summary.add_team(team);
        let unsaved = crate::report::save(recorder, &report.obstacles, &summary, output);
        summary.warnings.extend(unsaved);
        let limits = self.config.limits;
        let sanitizers = args.findings.sanitize.get(&self.subject, &program.entry);
        let extras = output.extras();
        summary.warnings.extend(export::save(&self.subject, build, limits, sanitizers, &extras)?);
        Ok(Some(summary))
    }

    /// Ends a run that was stopped during its build. A folder that may hold earlier results
    /// stays as it is, and any other gets a summary.
    fn end_before_search(&self, output: &Output, session: &Session) -> Result<(), Failure> {
        let out = &self.args.out;
        let mut summary = Summary::new(self, session, session.start.elapsed());
        summary.warnings.push(match session.signal() {
            Some(_) => "the run was stopped before the program was built".into(),
            None => "the time ran out before the program was built: give a longer --time".into(),
        });
        if self.args.resume || self.args.force {
            console::warn(&summary.warnings);
            let said = console::say(&format!("The results in {} are as they were.", out.display()));
            return self.args.findings.check_complete().and(said);
        }
        publish(&summary, output, self.args)
    }
}

pub fn property(goal: &Path) -> Result<Property, Failure> {
    match goal.to_str() {
        Some("branches") => Ok(Property::Branches),
        Some("error") => Ok(Property::Error),
        _ if goal.extension().is_none() && !goal.exists() => Err(Failure::Usage(format!(
            "--goal {}: give `branches`, `error` or a property file",
            goal.display()
        ))),
        _ => Ok(slalom_output::read_property(goal)?),
    }
}
