//! Decides when suspects go to triage, so that findings take little from the search.
//!
//! These runs are not charged to the budget and teach the search nothing: without sanitizers, it
//! goes just as it would with no triage.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashSet;
use slalom_model::search::Config;
use slalom_model::{
    Batch, Clock, Cost, ExecError, Executor, Fuel, Kind, Limit, Limits, Program, Run, Tail,
    Termination, Test, WarmUp, bytes_of,
};

use super::interface::{Screened, Triage, Urgency};
use super::suspects::{MAX_BYTES, Suspect, Suspects};
use crate::budget::hidden_cost;

/// The share of the search's work that suspects may take, in percent: without and with sanitizers.
const SHARE: [u64; 2] = [3, 9];
/// What [`Urgency::Soon`] gets on top of that, once the search has had as much.
const HEAD_START: Cost = Cost(250_000_000);
/// The work between two looks at the queues.
const INTERVAL: Cost = Cost(4_000_000);
/// A run that ends by itself with this much fuel, and in this time, is no hang.
const TRIAL_FUEL: Fuel = Fuel(2_000_000);
const TRIAL_TIME: Duration = Duration::from_millis(100);
/// What a trial costs beside its events.
const TRIAL_COST: Cost = Cost(4_000);
/// The most tests that wait for a sweep, and the most values in one.
const MAX_UNSWEPT: usize = 4200;

pub(crate) struct TriageQueue<'a> {
    program: &'a Program,
    triage: &'a mut dyn Triage,
    sanitizes: bool,
    /// An empty batch for runs that only show how they end.
    trial: Batch,
    suspects: Suspects,
    /// Inputs that did something new, which the sanitizers have yet to see.
    novel: Batch,
    /// Tests and seeds that the sanitizer stage has not started from.
    unswept: Vec<Vec<u8>>,
    /// What suspects have cost, and when the queues are next looked at.
    spent: Cost,
    due: Clock,
}

impl<'a> TriageQueue<'a> {
    pub fn new(program: &'a Program, config: &Config, triage: &'a mut dyn Triage) -> Self {
        let (limits, sanitizes) = (config.limits, triage.sanitizes());
        let steps = TRIAL_FUEL.min(limits.steps);
        let time = Limits { time: TRIAL_TIME.min(limits.time), ..limits }.time_for(steps);
        let mut trial =
            Batch::new(Limits { trace: 1, steps, input_bytes: u32::MAX, time, ..limits });
        trial.past_trace = true;
        let (novel, suspects) = (trial.clone(), Suspects::new(program, sanitizes));
        let (unswept, spent, due) = Default::default();
        Self { program, triage, sanitizes, trial, suspects, novel, unswept, spent, due }
    }

    pub fn sanitizes(&self) -> bool {
        self.sanitizes
    }

    pub fn is_ready(&self) -> bool {
        self.triage.is_ready()
    }

    pub fn unswept(&mut self) -> &mut Vec<Vec<u8>> {
        &mut self.unswept
    }

    /// Has the runs that only look for suspects start from this warm-up.
    pub fn set_warm_up(&mut self, warm_up: &Arc<WarmUp>) {
        self.trial.warm_up = Some(warm_up.clone());
        self.novel.warm_up = Some(warm_up.clone());
    }

    /// Takes a seed, or a test that is kept.
    pub fn see_test(&mut self, test: &Test) {
        let input = || bytes_of(test.values.iter().copied());
        if self.sanitizes {
            self.novel.push(&input(), Tail::Stop);
            if self.unswept.len() < MAX_UNSWEPT && (1..MAX_UNSWEPT).contains(&test.values.len()) {
                self.unswept.push(input());
            }
        }
        // The abort that ends a task's `reach_error` is the search's goal, and is reported as that.
        let is_goal = self.program.kind == Kind::Task && test.reaches_error;
        if !(is_goal && test.termination == Termination::Aborted) {
            self.suspects.add(test.termination, true, input);
        }
    }

    /// Takes a run of the events build.
    #[inline]
    pub fn see_run(&mut self, run: &Run<'_>, is_novel: bool) {
        if is_novel && self.sanitizes {
            self.novel.push(&bytes_of(run.values(self.program)), Tail::Stop);
        }
        self.suspects.see_run(self.program, run);
    }

    /// Takes an input that another search says shows a bug.
    pub fn see_suspect(&mut self, input: &[u8]) {
        self.suspects.add(Termination::Aborted, true, || input.to_vec());
    }

    /// See [`Triage::is_misuse`].
    pub fn is_misuse(&mut self, input: &[u8]) -> Result<bool, ExecError> {
        if self.sanitizes { self.triage.is_misuse(input) } else { Ok(false) }
    }

    /// See [`Triage::screen`].
    pub fn screen(&mut self, batch: &Batch, allowance: Cost) -> Result<Screened, ExecError> {
        self.triage.screen(batch, allowance)
    }

    /// Gives triage the inputs whose time has come. `executor` runs the events build.
    #[inline]
    pub fn serve_due(&mut self, executor: &mut dyn Executor, now: Clock) -> Result<(), ExecError> {
        if !self.suspects.take_alert() && now < self.due && self.novel.size() <= MAX_BYTES {
            return Ok(());
        }
        self.due = now + INTERVAL;
        if !self.is_ready() && self.novel.size() <= MAX_BYTES {
            return Ok(());
        }
        self.serve(executor, now, false)
    }

    /// Gives triage what is waiting when the search is over, and nothing else needs the time.
    pub fn finish(&mut self, executor: &mut dyn Executor, now: Clock) -> Result<(), ExecError> {
        let result = self.serve(executor, now, true);
        let is_missed = |suspect: &&Suspect| {
            suspect.is_likely && self.triage.urgency(suspect.termination) == Urgency::Now
        };
        let missed = self.suspects.queues().iter().flatten().filter(is_missed);
        let count = missed.map(|suspect| &suspect.input).collect::<FxHashSet<_>>().len();
        self.triage.leave_unconfirmed(count);
        result
    }

    fn serve(
        &mut self,
        executor: &mut dyn Executor,
        now: Clock,
        is_over: bool,
    ) -> Result<(), ExecError> {
        let novel = std::mem::replace(&mut self.novel, self.trial.clone());
        if !novel.is_empty() {
            self.triage.screen(&novel, Cost(u64::MAX))?;
        }
        let share = now.age() / 100 * SHARE[usize::from(self.sanitizes)];
        for queue in 0..self.suspects.queues().len() {
            while let Some(suspect) = self.suspects.queues()[queue].front() {
                let urgency = self.triage.urgency(suspect.termination);
                let allowed = match urgency {
                    Urgency::Now => Cost(u64::MAX),
                    _ if is_over => share + HEAD_START * 2,
                    Urgency::Soon => share + HEAD_START.min(now.age()),
                    Urgency::Idle => share,
                };
                // A program that may hang by accident is worth a start, whatever that costs.
                let is_worth_a_start = urgency == Urgency::Soon && !suspect.termination.is_crash();
                let setup = if is_worth_a_start { Cost(0) } else { self.triage.setup_cost() };
                if self.spent + setup > allowed {
                    break;
                }
                let (mut cost, is_suspect) = try_for_longer(suspect, &self.trial, executor)?;
                if is_suspect {
                    cost += self.triage.inspect(&suspect.input)?;
                }
                self.spent += if urgency == Urgency::Now { Cost(0) } else { cost };
                self.suspects.pop(queue);
            }
        }
        Ok(())
    }
}

/// Runs a suspect that hit a limit with higher ones. Returns what that cost, and whether it is
/// still a suspect.
fn try_for_longer(
    suspect: &Suspect,
    trial: &Batch,
    executor: &mut dyn Executor,
) -> Result<(Cost, bool), ExecError> {
    let mut result = (Cost(0), true);
    if !suspect.termination.is_crash() {
        let mut batch = trial.clone();
        batch.push(&suspect.input, Tail::Stop);
        executor.run(&batch, &mut |_, run| {
            let ends_badly = match run.ending.termination {
                Termination::Limit(limit) => limit != Limit::InputBytes,
                termination => termination.is_crash(),
            };
            result = (
                TRIAL_COST + run.steps.into() + hidden_cost(run),
                ends_badly || run.ending.is_faulty,
            );
            ControlFlow::Continue(())
        })?;
    }
    Ok(result)
}
