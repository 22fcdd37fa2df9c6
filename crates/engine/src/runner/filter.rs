//! Runs inputs on the counters build, and on the events build only if they can teach something.

use std::ops::ControlFlow;

use slalom_model::search::{Part, Stop};
use slalom_model::{Batch, Cost, Limit, SLOW_RUN, Termination};

use super::Runner;
use crate::feedback::Feedback;

/// One of this many other inputs is traced too. That tells how rare each feature is, and shows the
/// feedback some of what counters cannot.
const SAMPLE: u32 = 128;
/// A round of a loop has several events, so a run can go this much further on the counters build.
const EVENTS_PER_ROUND: usize = 4;

impl Runner<'_> {
    /// Whether the counters build is there, and this turn's feedback can do without events.
    pub fn has_filter(&mut self) -> Result<bool, Stop> {
        let is_thorough = self.feedback.as_ref().is_some_and(Feedback::is_thorough);
        match self
            .services
            .filter
            .as_mut()
            .filter(|_| self.config.has(Part::Filter) && !is_thorough)
        {
            Some(filter) => Ok(filter.is_ready(self.budget.now())?),
            None => Ok(false),
        }
    }

    /// Runs batches for their feedback alone, until one is empty or they have cost the `allowance`.
    /// Each input counts as one execution, even if both builds run it.
    pub fn run_filtered(
        &mut self,
        allowance: Cost,
        mut next_batch: impl FnMut(&Self) -> Batch,
    ) -> Result<(), Stop> {
        self.check()?;
        let (end, mut left) = (self.now() + allowance, self.budget.executions_left());
        let (mut novel, mut sample, mut room) = (Batch::default(), Batch::default(), 0);
        while self.now() < end && left > 0 {
            let batch = next_batch(self);
            let Some(filter) = self.services.filter.as_mut().filter(|_| !batch.is_empty()) else {
                break;
            };
            room = room.max(batch.step_limit().0.events());
            self.budget.charge_batch(&batch);
            filter.run(&batch, &mut |index, run| {
                let (ending, request) = (run.ending, batch.get(index));
                let is_suspect = ending.is_faulty
                    || ending.termination.is_crash()
                    || matches!(ending.termination, Termination::Limit(Limit::Time | Limit::Steps));
                self.filtered = (self.filtered + 1) % SAMPLE;
                match (ending.is_novel || is_suspect, self.filtered) {
                    (true, _) => _ = novel.push(request.bytes, request.tail),
                    (false, 0) => _ = sample.push(request.bytes, request.tail),
                    (false, _) => self.budget.charge(1, Cost(0)),
                }
                self.budget.charge_work(run);
                left -= 1;
                let is_over =
                    left == 0 || ending.extra_cost >= SLOW_RUN && self.budget.now() >= end;
                if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
        }
        self.trace_all(novel, EVENTS_PER_ROUND.saturating_mul(room), 1)?;
        self.trace_all(sample, room, SAMPLE)
    }

    /// Runs inputs with room for this many `events`. Each stands for `weight` runs.
    fn trace_all(&mut self, mut inputs: Batch, events: usize, weight: u32) -> Result<(), Stop> {
        let Batch { limits, past_trace, .. } = self.batch(events);
        (inputs.limits, inputs.past_trace) = (limits, past_trace);
        self.feedback.iter_mut().for_each(|feedback| feedback.set_weight(weight));
        let result = self.run(&inputs, |_, _| {});
        self.feedback.iter_mut().for_each(|feedback| feedback.set_weight(1));
        result
    }
}
