//! Runs inputs on the counters build, and on the events build only if they can teach something.

use std::ops::ControlFlow;

use slalom_model::search::{Part, Stop};
use slalom_model::{Batch, Clock, Cost, Limit, Run, SLOW_RUN, Termination};

use super::Runner;
use crate::feedback::Feedback;

/// One of this many other inputs is traced too. That tells how rare each feature is, and shows the
/// feedback some of what counters cannot.
const SAMPLE: u32 = 128;
/// A round of a loop has several events, so a run can go this much further on the counters build.
const EVENTS_PER_ROUND: usize = 4;

/// The inputs that wait for a trace, and the most events that their batches allowed.
#[derive(Default)]
struct Chosen {
    novel: Batch,
    sample: Batch,
    room: usize,
}

impl Chosen {
    fn len(&self) -> u64 {
        (self.novel.len() + self.sample.len()) as u64
    }
}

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
    pub fn run_filtered(
        &mut self,
        allowance: Cost,
        mut next_batch: impl FnMut(&Self) -> Batch,
    ) -> Result<(), Stop> {
        self.check()?;
        let (end, mut chosen) = (self.now() + allowance, Chosen::default());
        while self.now() < end && self.budget.executions_left() > chosen.len() {
            let batch = next_batch(self);
            if batch.is_empty() {
                break;
            }
            self.filter(&batch, end, &mut chosen, |_, _| {})?;
        }
        self.trace_chosen(chosen)
    }

    /// Runs a batch on the counters build, and shows `each` every input's index and run.
    pub fn run_on_counters(
        &mut self,
        batch: &Batch,
        each: impl FnMut(usize, &Run<'_>),
    ) -> Result<(), Stop> {
        self.check()?;
        let mut chosen = Chosen::default();
        self.filter(batch, self.now() + Cost(u64::MAX), &mut chosen, each)?;
        self.trace_chosen(chosen)
    }

    /// Adds the inputs that are worth a trace to the `chosen`. Each input counts as one execution,
    /// even if both builds run it. A run out of time, or a slow one after the `end`, drops the rest of
    /// the batch.
    fn filter(
        &mut self,
        batch: &Batch,
        end: Clock,
        chosen: &mut Chosen,
        mut each: impl FnMut(usize, &Run<'_>),
    ) -> Result<(), Stop> {
        chosen.room = chosen.room.max(batch.step_limit().0.events());
        self.budget.charge_batch(batch);
        let Some(filter) = self.services.filter.as_mut() else { return Ok(()) };
        filter.run(batch, &mut |index, run| {
            let (ending, request) = (run.ending, batch.get(index));
            let is_suspect = ending.is_faulty
                || ending.termination.is_crash()
                || matches!(ending.termination, Termination::Limit(Limit::Time | Limit::Steps));
            self.filtered = (self.filtered + 1) % SAMPLE;
            match (ending.is_novel || is_suspect, self.filtered) {
                (true, _) => _ = chosen.novel.push(request.bytes, request.tail),
                (false, 0) => _ = chosen.sample.push(request.bytes, request.tail),
                (false, _) => self.budget.charge(1, Cost(0)),
            }
            self.budget.charge_work(run);
            each(index, run);
            let is_over = self.budget.executions_left() <= chosen.len()
                || ending.termination == Termination::Limit(Limit::Time)
                || ending.extra_cost >= SLOW_RUN && self.budget.now() >= end;
            if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(())
    }

    fn trace_chosen(&mut self, Chosen { novel, sample, room }: Chosen) -> Result<(), Stop> {
        self.trace_all(novel, EVENTS_PER_ROUND.saturating_mul(room), 1)?;
        self.trace_all(sample, room, SAMPLE)
    }

    /// Runs inputs with room for this many `events`. Each stands for `weight` runs.
    fn trace_all(&mut self, mut inputs: Batch, events: usize, weight: u32) -> Result<(), Stop> {
        let Batch { limits, past_trace, warm_up, .. } = self.batch(events);
        (inputs.limits, inputs.past_trace, inputs.warm_up) = (limits, past_trace, warm_up);
        self.feedback.iter_mut().for_each(|feedback| feedback.set_weight(weight));
        let result = self.run(&inputs, |_, _| {});
        self.feedback.iter_mut().for_each(|feedback| feedback.set_weight(1));
        result
    }
}
