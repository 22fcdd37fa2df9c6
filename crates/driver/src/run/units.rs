//! The last step of a run with a generated harness: choosing its unit tests by the mutants that they catch.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use slalom_compile::Variant;
use slalom_engine::{Part, Triage as _};
use slalom_exec::{Mode, Options, Role, Target};
use slalom_harness::Transcript;
use slalom_model::{
    Batch, Encoding, Event, Executor, Limits, Program, SiteId, Statement, Tail, UnitTest,
};
use slalom_output::export::Units;
use slalom_output::text::counted;
use slalom_output::{Extras, OutputError};
use slalom_triage::Case;
use slalom_units::{Fate, Host, Setup, Stored, Suite};

use super::plan::Plan;
use crate::builds::Builds;
use crate::later::Later;
use crate::search::replay_options;
use crate::subject::Generated;
use crate::summary::{Mutants, Survivor, UnitTests, seconds};
use crate::triage::Triage;
use crate::{Error, Session};

/// The name in the output folder of the tests that a resumed run keeps.
const STORED: &str = "unit-tests.json";

/// The step takes so long for each mutant, but at most a part of the run.
const TIME_PER_MUTANT: Duration = Duration::from_millis(100);
const LEAST_TIME: Duration = Duration::from_millis(500);
const PART_OF_RUN: u32 = 4;
/// With a budget of executions, it gets half as many of its own, and at least these.
const LEAST_RUNS: u64 = 2000;

/// The tests that have been chosen.
pub struct Chosen {
    suite: Suite,
    time: Duration,
}

struct Budget<'a, 't> {
    start: Instant,
    time: Option<Duration>,
    runs: Option<u64>,
    session: &'a Session,
    triage: &'a mut Triage<'t>,
}

impl Host for Budget<'_, '_> {
    fn spent(&self, runs: u64) -> f64 {
        let of_runs = self.runs.map_or(0.0, |most| (runs as f64 / most as f64).min(1.0));
        let of_time = self.time.map_or(0.0, |time| self.start.elapsed().div_duration_f64(time));
        if self.session.signal().is_some() { f64::INFINITY } else { of_runs.max(of_time) }
    }

    fn suspect(&mut self, input: &[u8]) {
        // Triage says at its end whether it has failed, or has been stopped.
        let _ = self.triage.inspect(input);
    }
}

/// Starts the mutants build, unless the run is to do without.
pub fn start_build<'a>(plan: &Plan<'_>, builds: &'a Builds<'_>) -> Option<&'a Later> {
    (!plan.config.disabled.contains(&Part::Mutants)).then(|| builds.start_mutants())?
}

/// The time that the search leaves for this step.
pub fn time(plan: &Plan<'_>, builds: &Builds<'_>) -> Duration {
    let mutants = start_build(plan, builds).map_or(0, |_| builds.program().mutants.len() as u32);
    let most = plan.options.budget.time_limit().unwrap_or_default() / PART_OF_RUN;
    builds
        .subject()
        .unit_library()
        .map_or(Duration::ZERO, |_| (LEAST_TIME + TIME_PER_MUTANT * mutants).min(most))
}

/// Chooses among the search's tests and its other `inputs`, and saves what a resumed run needs to have the same tests.
pub fn choose(
    plan: &Plan<'_>,
    builds: &Builds<'_>,
    (inputs, vectors): ([&[Vec<u8>]; 2], &HashSet<SiteId>),
    triage: &mut Triage<'_>,
    extras: &Extras,
    warnings: &mut Vec<String>,
) -> Result<Option<Chosen>, Error> {
    let Some(library) = builds.subject().unit_library() else { return Ok(None) };
    let (start, options, session, program) =
        (Instant::now(), plan.options, plan.session, builds.program());
    let left = plan.deadline.map(|end| end.saturating_duration_since(start).max(LEAST_TIME / 10));
    let time = left.map(|left| {
        if options.budget.executions.is_some() { left } else { left.min(time(plan, builds)) }
    });
    let runs = options.budget.executions.map(|count| (count / 2).max(LEAST_RUNS));
    let mut budget = Budget { start, time, runs, session, triage };

    let mutants =
        start_build(plan, builds).map(|build| build.wait_unless(|| budget.spent(0) > 0.5));
    let missing = match &mutants {
        Some(Some(Err(error))) => Some(format!("their build failed: {error}")),
        Some(None) => {
            Some("their build took too long; give more --time, or run `slalom build` first".into())
        }
        _ => None,
    };
    let missing = missing.filter(|_| session.signal().is_none());
    warnings.extend(
        missing.map(|why| format!("the unit tests were chosen without mutants, since {why}")),
    );
    // These go on after the run's deadline, since without them it would have no unit tests.
    let open = |binary: &Path, program: &Program, role| {
        let (sandbox, memory) = (options.program.sandbox, options.limits.memory);
        let mode = if options.executor == Mode::Spawn { Mode::Fork } else { options.executor };
        Target::start(
            binary,
            program,
            &Options { role, mode, sandbox, memory, ..Options::default() },
        )
    };
    let (mutants, replay) =
        (mutants.flatten().and_then(Result::ok), builds.binary(Variant::REPLAY)?);
    let mut executor = match &mutants {
        Some(binary) => open(binary, program, Role::Mutants)?,
        None => open(replay, program, Role::Replay)?,
    };
    let mut checker = match builds.sanitized().unwrap_or_default().first() {
        Some(binary) => open(binary, &program.with_reads_alone(), Role::Sanitized)?,
        None => open(replay, program, Role::Replay)?,
    };

    let earlier = if plan.resumes() { read(extras, warnings)? } else { Vec::new() };
    let setup = Setup {
        program,
        library,
        executor: &mut executor,
        has_mutants: mutants.is_some(),
        checker: &mut checker,
        vectors,
        limits: options.limits,
        seed: options.seed,
        host: &mut budget,
    };
    let suite = slalom_units::choose(setup, inputs, earlier)?;
    let lost: Vec<_> = suite
        .stored
        .iter()
        .map(Stored::name)
        .filter(|&name| suite.tests.iter().all(|it| it.name != name))
        .collect();
    warnings.extend(lost.first().map(|name| {
        format!(
            "{} can no longer be run to the end, and will not be exported, such as {name}",
            counted(lost.len(), "earlier unit test")
        )
    }));
    let json =
        serde_json::to_vec(&suite.stored).map_err(|error| Error::fault("write JSON", error))?;
    match extras.write(STORED, &json) {
        Err(OutputError::Foreign(path)) => warnings.push(format!(
            "{} has been changed, so it is kept, and lacks this run's new unit tests",
            path.display()
        )),
        result => drop(result?),
    }
    Ok(Some(Chosen { suite, time: start.elapsed() }))
}

/// The id and the notes of each finding. Those that are `unchecked` are run for that.
pub fn notes_of_findings(
    plan: &Plan<'_>,
    builds: &Builds<'_>,
    cases: &[Case],
    unchecked: &[(String, Vec<u8>)],
) -> Result<Vec<(String, Vec<Event>)>, Error> {
    let mut all = Vec::from_iter(cases.iter().map(|it| (it.bug.id.clone(), it.notes.clone())));
    let (sandbox, limits) = (plan.options.program.sandbox, plan.options.limits);
    let options = replay_options(sandbox, limits.memory, Default::default());
    for (id, literals) in unchecked {
        let mut batch = Batch::new(Limits { trace: 0, input_bytes: u32::MAX, ..limits });
        (batch.past_trace, batch.encoding) = (true, Encoding::Literals);
        batch.push(literals, Tail::Stop);
        let mut target =
            Target::start(builds.binary(Variant::REPLAY)?, builds.program(), &options)?;
        target.run(&batch, &mut |_, run| {
            all.push((id.clone(), run.notes.to_vec()));
            ControlFlow::Continue(())
        })?;
    }
    Ok(all)
}

fn read(extras: &Extras, warnings: &mut Vec<String>) -> Result<Vec<Stored>, Error> {
    let Some(bytes) = extras.read(STORED)? else { return Ok(Vec::new()) };
    let why = match serde_json::from_str::<Vec<Stored>>(&slalom_output::decode(&bytes)) {
        Ok(all) if all.iter().all(Stored::is_sound) => return Ok(all),
        Ok(_) => "a test's name is no C name that starts with test_".to_owned(),
        Err(error) => error.to_string(),
    };
    let path = extras.dir().join(STORED);
    warnings.push(format!(
        "{} cannot be read ({why}), so the unit tests are chosen anew",
        path.display()
    ));
    Ok(Vec::new())
}

impl Chosen {
    pub fn summary(&self, program: &Program) -> UnitTests {
        let fates = &self.suite.fates;
        let count = |wanted| fates.iter().filter(|&&fate| fate == wanted).count();
        let alive = program
            .mutants
            .iter()
            .zip(fates)
            .filter(|it| matches!(it.1, Fate::Survived | Fate::Unreached));
        let survivors = alive.map(|(mutant, &fate)| Survivor {
            file: program.files.get(mutant.location.file as usize).cloned().unwrap_or_default(),
            line: mutant.location.line,
            column: mutant.location.column,
            change: mutant.change.clone(),
            reached: fate == Fate::Survived,
        });
        let (caught, untried, survivors) =
            (count(Fate::Caught), count(Fate::Untried), survivors.collect());
        let mutants = (!fates.is_empty()).then_some(Mutants {
            total: fates.len(),
            caught,
            untried,
            survivors,
        });
        UnitTests { tests: self.suite.tests.len(), seconds: seconds(self.time), mutants }
    }

    /// What `slalom export` needs of the tests, and of the findings with these ids and notes.
    pub fn export(self, harness: &Generated, findings: Vec<(String, Vec<Event>)>) -> Units {
        let (mut units, mut support) = (harness.units(), self.suite.support);
        units.tests = self.suite.tests;
        for ((name, notes), library) in
            findings.into_iter().zip(harness.unit_library().iter().cycle())
        {
            let transcript = Transcript::read(&notes);
            if !transcript.has_escaped {
                let recording = library.record(&transcript);
                let lines = recording.listing().into_iter().map(Statement::Plain);
                let statements = [Statement::Plain(Statement::UNCHECKED.into())]
                    .into_iter()
                    .chain(lines)
                    .collect();
                units.findings.push(UnitTest { name, statements });
                support.extend(recording.support);
            }
        }
        for text in support {
            units.support.extend((!units.support.contains(&text)).then_some(text));
        }
        units
    }
}
