//! Runs inputs on the replay build, says what they show, and counts what that costs.
//!
//! Sanitizers make a program slower and its frames larger, and change what uninitialised memory
//! holds. So the binary without them has the last word on hangs and full stacks, and a crash that
//! only it shows is a bug too.

use std::path::{Path, PathBuf};
use std::time::Duration;

use slalom_exec::Role;
use slalom_model::{
    Batch, Cause, Cost, Detail, Encoding, Event, ExecError, Fuel, Limits, Program, Repair, Request,
    Tail, Value,
};

use crate::bug::BRIEF_STEPS;
use crate::replayer::{Outcome, Replayer};
use crate::settings::{Context, Settings};
use crate::{Bug, Frame};

/// The limit on time of a run that is not meant to confirm a hang.
const SHORT_TIME: Duration = Duration::from_millis(100);
/// That of a run which is expected to block at a known call.
const BLOCKING_TIME: Duration = Duration::from_millis(4);
/// The time that a step may take on top of those limits.
const NANOSECONDS_A_STEP: u64 = 200;
/// The steps of a run that only its time ends.
const ENDLESS: Fuel = Fuel(1 << 60);
/// The steps that the sanitizers get of a run that hangs, and at least of any other.
const SPARE_STEPS: Fuel = Fuel(2_000_000);
/// The most inputs that are screened between two looks at the allowance.
const MAX_ROUND: usize = 256;
/// The index of the binary without sanitizers.
const PLAIN: usize = 0;

/// One input's runs, each in a fresh process.
#[derive(Clone, Debug, Default)]
pub struct Trial {
    /// The values that the program read.
    pub values: Vec<Value>,
    /// What a harness of call sequences says of its calls.
    pub notes: Vec<Event>,
    /// What went wrong, in order.
    pub bugs: Vec<Bug>,
}

/// The binaries of the replay build.
pub struct Reproducer {
    /// The one without sanitizers, and then the others.
    builds: Vec<Replayer>,
    context: Context,
    spent: Cost,
}

impl Reproducer {
    /// Takes the replay build of `program`: the `plain` binary, and those that are `sanitized`.
    pub fn open(
        program: &Program,
        plain: &Path,
        sanitized: &[PathBuf],
        settings: Settings,
    ) -> Result<Self, ExecError> {
        let mut builds = vec![Replayer::new(plain, program, Role::Replay, &settings)];
        for binary in sanitized {
            let mut build = Replayer::new(binary, program, Role::Sanitized, &settings);
            build.start()?;
            builds.push(build);
        }
        let context = Context { settings, kind: program.kind, entry: entry_of(program) };
        Ok(Self { builds, context, spent: Cost(0) })
    }

    /// The work so far. It depends on the inputs alone.
    pub fn spent(&self) -> Cost {
        self.spent
    }

    /// What a fresh process costs in the binary that has shown a bug.
    pub(crate) fn process_cost(&self, bug: &Bug) -> Cost {
        self.builds[bug.build].process_cost()
    }

    /// Runs an input for as long as it takes to tell whether it hangs.
    pub fn confirm(&mut self, bytes: &[u8], encoding: Encoding) -> Result<Trial, ExecError> {
        let limits =
            Limits { steps: BRIEF_STEPS, input_bytes: u32::MAX, ..self.context.settings.limits };
        let mut batch = thorough(Request { bytes, tail: Tail::Stop }, limits);
        batch.encoding = encoding;
        let before = self.spent;
        let mut plain = self.examine(PLAIN, &batch)?;
        if plain.bugs.iter().any(|bug| bug.report.cause == Cause::Steps) {
            batch.limits.steps = ENDLESS;
            plain = self.examine(PLAIN, &batch)?;
        }
        let Limits { steps, time, .. } = &mut batch.limits;
        (*steps, *time) = match plain.bugs.iter().any(Bug::is_hang) {
            true => (SPARE_STEPS, SHORT_TIME.min(*time)),
            false => (SPARE_STEPS + Fuel((self.spent - before).0) * 4, time.saturating_mul(4)),
        };
        self.add_sanitizers(plain, &batch)
    }

    /// Runs an input briefly. A hang in the result is only where it was when it was ended.
    pub(crate) fn run_briefly(
        &mut self,
        request: Request<'_>,
        steps: Fuel,
    ) -> Result<Trial, ExecError> {
        let batch = thorough(request, self.brief_limits(steps, request.tail != Tail::Stop));
        let plain = self.examine(PLAIN, &batch)?;
        self.add_sanitizers(plain, &batch)
    }

    /// Like [`Self::run_briefly`], on the one binary that has shown `bug`.
    pub(crate) fn retry(
        &mut self,
        bug: &Bug,
        request: Request<'_>,
        steps: Fuel,
        repair: Repair,
    ) -> Result<Trial, ExecError> {
        let mut limits = self.brief_limits(steps, false);
        if bug.report.cause == Cause::Time && bug.report.position == (0, 0) {
            limits.time = BLOCKING_TIME.min(limits.time);
        }
        let mut batch = thorough(request, limits);
        batch.repair = repair;
        self.examine(bug.build, &batch)
    }

    /// Whether the sanitizers see anything go wrong in an input. This takes no fresh process.
    pub(crate) fn is_faulty(&mut self, bytes: &[u8]) -> Result<bool, ExecError> {
        let mut batch = Batch::new(self.brief_limits(SPARE_STEPS, false));
        (batch.detail, batch.past_trace) = (Detail::Sampled, true);
        batch.push(bytes, Tail::Stop);
        let mut outcomes = Vec::new();
        for build in &mut self.builds[1..] {
            outcomes.extend(build.run(&batch, false)?);
        }
        outcomes.iter().for_each(|outcome| self.spent += outcome.cost);
        Ok(outcomes.iter().any(|outcome| outcome.is_faulty))
    }

    fn examine(&mut self, build: usize, batch: &Batch) -> Result<Trial, ExecError> {
        let replayer = &mut self.builds[build];
        let Some(mut outcome) = replayer.run(batch, true)?.pop() else {
            return Ok(Trial::default());
        };
        self.spent += outcome.cost + replayer.process_cost();
        if build == PLAIN {
            outcome.explain_ending();
        }
        let mut bugs = self.bugs_of(build, &outcome)?;
        bugs.iter_mut()
            .for_each(|bug| bug.exit_status = outcome.exit_status.filter(|_| build == PLAIN));
        Ok(Trial { values: outcome.values, notes: outcome.notes, bugs: Bug::distinct(bugs) })
    }

    fn bugs_of(&mut self, build: usize, outcome: &Outcome) -> Result<Vec<Bug>, ExecError> {
        let is_plains = |cause| matches!(cause, Cause::Steps | Cause::Time | Cause::FullStack);
        let mut bugs = Vec::new();
        for fault in outcome.faults.iter().filter(|fault| build == PLAIN || !is_plains(fault.cause))
        {
            bugs.extend(Bug::of(fault, build, self.builds[build].symbols()?, &self.context));
        }
        Ok(bugs)
    }

    /// Adds what the sanitizers see in an input to what the plain binary has shown.
    fn add_sanitizers(&mut self, plain: Trial, batch: &Batch) -> Result<Trial, ExecError> {
        let (mut values, mut notes, mut bugs) = (plain.values, plain.notes, Vec::new());
        for build in 1..self.builds.len() {
            let trial = self.examine(build, batch)?;
            if trial.values.len() >= values.len() {
                (values, notes) = (trial.values, trial.notes);
            }
            bugs.extend(trial.bugs);
        }
        let exit_status = plain.bugs.first().and_then(|bug| bug.exit_status);
        bugs.iter_mut().for_each(|bug| bug.exit_status = exit_status);
        // After a memory error, a plain build can end anywhere and in any way.
        let is_explained = bugs.iter().any(Bug::damages_memory);
        let is_own = |bug: &Bug| !is_explained || bug.report.cause == Cause::ChangedInput;
        bugs.extend(plain.bugs.into_iter().filter(is_own));
        Ok(Trial { values, notes, bugs: Bug::distinct(bugs) })
    }

    /// Runs many inputs to a process, under the sanitizers, until about `allowance` steps are spent.
    /// Gives how many were run, and some of the bugs that they seem to show, each with its input's
    /// index.
    pub(crate) fn screen(
        &mut self,
        batch: &Batch,
        allowance: Cost,
    ) -> Result<(usize, Vec<(usize, Bug)>), ExecError> {
        let is_endless = (0..batch.len()).any(|index| batch.get(index).tail != Tail::Stop);
        let mut round =
            Batch::new(self.brief_limits(batch.step_limit().0.min(ENDLESS) * 2, is_endless));
        (round.detail, round.past_trace) = (Detail::Sampled, true);
        round.warm_up.clone_from(&batch.warm_up);
        let (before, mut runs, mut reports) = (self.spent, 0, Vec::new());
        while runs < batch.len() && (runs == 0 || self.spent - before < allowance) {
            // A target runs ahead, and what it has seen decides what it reports later. So it gets
            // only what is to be run in any case.
            let spent = self.spent - before;
            let fitting = (allowance - spent).count_of(spent / runs.max(1) as u64);
            let count = fitting.clamp(1, MAX_ROUND.min(4 * runs + 4));
            round.clear();
            for request in (runs..batch.len()).take(count).map(|index| batch.get(index)) {
                round.push(request.bytes, without_domains(request.tail));
            }
            for build in 1..self.builds.len() {
                for (index, outcome) in (runs..).zip(self.builds[build].run(&round, false)?) {
                    self.spent += outcome.cost;
                    // Only a thorough run can tell which follow from others, so each stands alone.
                    reports
                        .extend(self.bugs_of(build, &outcome)?.into_iter().map(|bug| (index, bug)));
                }
            }
            runs += round.len();
        }
        Ok((runs, reports))
    }

    fn brief_limits(&self, steps: Fuel, is_endless: bool) -> Limits {
        let full = self.context.settings.limits;
        let steps = steps.min(full.steps);
        let working = Duration::from_nanos(steps.0.saturating_mul(NANOSECONDS_A_STEP));
        Limits {
            trace: 0,
            steps,
            time: SHORT_TIME.saturating_add(working).min(full.time),
            input_bytes: if is_endless { full.input_bytes } else { u32::MAX },
            ..full
        }
    }
}

fn thorough(request: Request<'_>, limits: Limits) -> Batch {
    // Each byte of a stream is a step, and a run that ends while they are read shows nothing.
    let steps = limits.steps.max(Fuel::of_events(2 * request.bytes.len()));
    let mut batch = Batch::new(Limits { trace: 0, steps, ..limits });
    (batch.detail, batch.past_trace) = (Detail::Thorough, true);
    batch.push(request.bytes, without_domains(request.tail));
    batch
}

/// A sanitized binary has no numbers for its readers, and so cannot draw values.
fn without_domains(tail: Tail) -> Tail {
    match tail {
        Tail::Draw(seed) => Tail::Fill([0, 1, (seed >> 8) as u8][seed as usize % 3]),
        other => other,
    }
}

fn entry_of(program: &Program) -> Option<Frame> {
    let is_entry = |name: &str| ["main", "LLVMFuzzerTestOneInput"].contains(&name);
    let entry = program.functions.iter().find(|one| one.entry.is_some() && is_entry(&one.name))?;
    let (file, line) =
        (program.files.get(entry.location.file as usize)?.clone(), entry.location.line);
    Some(Frame { file, line, column: 1, function: entry.name.clone() })
}
