//! Decides when suspects go to the inspector, so that findings take little from the search.
//!
//! These runs have a clock of their own and teach the search nothing: without sanitizers, it
//! goes just as it would with no inspector.

use std::ops::ControlFlow;
use std::time::Duration;

use rustc_hash::FxHashSet;
use slalom_model::{Batch, ExecError, Limit, Limits, Tail, Termination};

use super::suspects::Suspect;
use super::{Inspector, Urgency};
use crate::knowledge::time_for;
use crate::probe::{Probe, Stop, unseen_steps};

/// The share of the search's steps that suspects may take, in percent.
const SHARE: u64 = 3;
/// What [`Urgency::Soon`] gets on top of that, once the search has had as much.
const HEAD_START: u64 = 250_000_000;
/// The steps between two looks at the queues.
const INTERVAL: u64 = 4_000_000;
/// A run that ends by itself within this many steps, and this time, is no hang.
const TRIAL_STEPS: u64 = 2_000_000;
const TRIAL_TIME: Duration = Duration::from_millis(100);
/// What a trial costs beside its events.
const TRIAL_OVERHEAD: u64 = 4_000;

impl Probe<'_> {
    /// Lets runs be offered to the inspector, if there is one.
    pub(crate) fn watch_for_findings(&mut self) {
        if let Some(inspector) = &self.aids.inspector {
            self.known.keeper.suspects.watch(self.program, inspector.sanitizes());
        }
    }

    /// Gives the inspector the inputs whose time has come.
    #[inline]
    pub(crate) fn inspect_due(&mut self) -> Result<(), Stop> {
        if self.steps < self.known.keeper.suspects.due {
            return Ok(());
        }
        self.known.keeper.suspects.due = self.steps + INTERVAL;
        Ok(self.inspect_waiting(false)?)
    }

    /// Gives the inspector what is waiting. When the search is over, nothing has to wait for it.
    pub(crate) fn inspect_waiting(&mut self, is_over: bool) -> Result<(), ExecError> {
        let Some(inspector) = self.aids.inspector.take() else { return Ok(()) };
        let result = self.screen_promising(inspector).and_then(|()| self.serve(inspector, is_over));
        if is_over {
            let waiting = self.known.keeper.suspects.queues.iter().flatten();
            let missed = waiting.filter(|suspect| {
                suspect.is_likely && inspector.urgency(suspect.termination) == Urgency::Now
            });
            let inputs: FxHashSet<_> = missed.map(|suspect| &suspect.input).collect();
            inspector.leave_unconfirmed(inputs.len());
        }
        self.aids.inspector = Some(inspector);
        result
    }

    fn screen_promising(&mut self, inspector: &mut dyn Inspector) -> Result<(), ExecError> {
        let inputs = self.known.keeper.suspects.take_promising();
        let mut batch = self.trial_batch();
        let mut rest = inputs.as_slice();
        while !rest.is_empty() {
            batch.clear();
            for input in rest.iter().take(256) {
                batch.push(input, Tail::Stop);
            }
            rest = &rest[inspector.screen(&batch, u64::MAX)?.runs.clamp(1, batch.len())..];
        }
        Ok(())
    }

    fn serve(&mut self, inspector: &mut dyn Inspector, is_over: bool) -> Result<(), ExecError> {
        let share = self.steps / 100 * SHARE * if inspector.sanitizes() { 3 } else { 1 };
        for queue in 0..self.known.keeper.suspects.queues.len() {
            while let Some(suspect) = self.known.keeper.suspects.queues[queue].front() {
                let (urgency, is_crash) =
                    (inspector.urgency(suspect.termination), suspect.termination.is_crash());
                let allowed = match urgency {
                    Urgency::Now => u64::MAX,
                    _ if is_over => share + 2 * HEAD_START,
                    Urgency::Soon => share + HEAD_START.min(self.steps),
                    Urgency::Idle => share,
                };
                let suspects = &mut self.known.keeper.suspects;
                // A program that may hang by accident is worth a start, whatever that costs.
                let is_worth_a_start = urgency == Urgency::Soon && !is_crash;
                let setup = if is_worth_a_start { 0 } else { inspector.setup_steps() };
                if suspects.spent.saturating_add(setup) > allowed {
                    break;
                }
                let Some(suspect) = suspects.queues[queue].pop_front() else { break };
                let steps = self.pursue(&suspect, inspector).inspect_err(|_| {
                    self.known.keeper.suspects.queues[queue].push_front(suspect);
                })?;
                self.known.keeper.suspects.spent += if urgency == Urgency::Now { 0 } else { steps };
            }
        }
        Ok(())
    }

    /// Inspects a suspect, unless it only needed a little longer. Returns the steps that took.
    fn pursue(
        &mut self,
        suspect: &Suspect,
        inspector: &mut dyn Inspector,
    ) -> Result<u64, ExecError> {
        let (mut steps, mut termination) = (0, suspect.termination);
        if !termination.is_crash() {
            let mut batch = self.trial_batch();
            batch.push(&suspect.input, Tail::Stop);
            self.executor.run(&batch, &mut |_, run| {
                steps = TRIAL_OVERHEAD + run.steps + unseen_steps(run);
                let is_faulty = run.ending.is_faulty;
                termination = if is_faulty { Termination::Aborted } else { run.ending.termination };
                ControlFlow::Continue(())
            })?;
        }
        match termination {
            Termination::Limit(Limit::InputBytes) => Ok(steps),
            Termination::Limit(_) | Termination::Signal(_) | Termination::Aborted => {
                Ok(steps + inspector.inspect(&suspect.input)?)
            }
            _ => Ok(steps),
        }
    }

    fn trial_batch(&self) -> Batch {
        let limits = self.config.limits;
        let steps = TRIAL_STEPS.min(limits.steps);
        let time = time_for(steps, TRIAL_TIME.min(limits.time));
        let mut batch =
            Batch::new(Limits { trace: 1, steps, input_bytes: u32::MAX, time, ..limits });
        batch.past_trace = true;
        batch
    }
}
