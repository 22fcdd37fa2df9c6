//! Runs inputs on the events build, and learns from every run.

use std::ops::ControlFlow;
use std::rc::Rc;
use std::time::Duration;

use slalom_model::search::{Part, Stop};
use slalom_model::{
    Batch, Difference, Event, ExecError, Fuel, Input, Limit, Limits, Run, Termination, Trace,
    bytes_of,
};

use super::Runner;
use crate::feature::{Domain, Find};
use crate::sequence::split;

/// The longest trace that a stage gets. Longer runs report only what they reach.
const MAX_TRACE: u32 = 1 << 20;
/// The most input bytes that a raised limit allows.
const MAX_INPUT_BYTES: u32 = 18_000_000;
/// The least to which the limit on time shrinks.
const SHORTEST_TIME: Duration = Duration::from_millis(10);

/// Why the executor has stopped running a part of a batch.
#[derive(PartialEq, Eq)]
enum PartEnding {
    /// No input is left, or the stage wants no more.
    Done,
    OutOfExecutions,
    /// A hang has shortened the limit on time, before the batch's input `next`.
    Hang {
        next: usize,
    },
}

impl Runner<'_> {
    /// The length of an ordinary run's trace.
    pub fn trace_limit(&self) -> usize {
        self.limits.trace as usize
    }

    /// An empty batch whose runs are ended after this many events. With raised limits turned on,
    /// that may be past the limit on the trace, and those on input and stack then rise with it.
    pub fn batch(&self, events: usize) -> Batch {
        let mut batch = self.batch_with_room(events);
        batch.warm_up.clone_from(&self.warm_up);
        batch
    }

    fn batch_with_room(&self, events: usize) -> Batch {
        let limits = self.limits;
        if !self.config.has(Part::RaisedLimits) || events <= self.trace_limit() {
            return Batch::new(Limits { trace: events.min(self.trace_limit()) as u32, ..limits });
        }
        let steps = Fuel::of_events(events).min(limits.steps);
        let most = u32::try_from(steps.0).unwrap_or(u32::MAX);
        let trace = most.min(MAX_TRACE.max(limits.trace));
        let mut batch = Batch::new(Limits {
            trace,
            steps: if most > trace { steps } else { limits.steps },
            input_bytes: limits.input_bytes.max(most.saturating_mul(8).min(MAX_INPUT_BYTES)),
            stack_depth: limits.stack_depth.max(most),
            time: limits.time_for(steps),
            ..limits
        });
        batch.past_trace = most > trace;
        batch
    }

    /// A batch of one input, whose run ends with its trace.
    pub(super) fn batch_of_one(&self, bytes: &[u8], events: usize) -> Batch {
        let mut batch = self.batch(events);
        batch.past_trace = false;
        batch.push(bytes, self.fill());
        batch
    }

    /// Runs a batch, and shows `each` every input's index and run.
    pub fn run(
        &mut self,
        batch: &Batch,
        mut each: impl FnMut(usize, &Run<'_>),
    ) -> Result<(), Stop> {
        self.run_until(batch, &[], |index, run, _| {
            each(index, run);
            ControlFlow::Continue(())
        })
    }

    /// Runs one input for up to this many events, and keeps its trace.
    pub fn trace(&mut self, bytes: &[u8], events: usize) -> Result<Trace, Stop> {
        let batch = self.batch_of_one(bytes, events);
        let (program, mut trace) = (self.program, None);
        self.run(&batch, |_, run| trace = Some(Trace::of(program, run)))?;
        trace.ok_or_else(|| ExecError::Fault("the executor gave no result".into()).into())
    }

    /// Runs a batch until `each` breaks. That is also shown how a run differs from `reference`,
    /// which must be the events of an earlier run, or empty.
    pub fn run_until(
        &mut self,
        batch: &Batch,
        reference: &[Event],
        mut each: impl FnMut(usize, &Run<'_>, &Difference) -> ControlFlow<()>,
    ) -> Result<(), Stop> {
        self.check()?;
        if batch.is_empty() {
            return Ok(());
        }
        self.verifier.renew(self.budget.executions());
        self.budget.charge_batch(batch);
        let time_for_steps = batch.limits.time.saturating_sub(self.limits.time);
        let mut ending = self.run_part(batch, 0, reference, &mut each)?;
        // After a hang the other inputs are likely to hang too, so they get the shorter time at once.
        while let PartEnding::Hang { next } = ending {
            let mut rest = batch.skip(next);
            rest.limits.time = self.limits.time + time_for_steps;
            ending = self.run_part(&rest, next, reference, &mut each)?;
        }
        self.confirm_candidates()?;
        if let Some(triage) = &mut self.triage {
            triage.serve_due(*self.executor.borrow_mut(), self.budget.now())?;
        }
        if ending == PartEnding::OutOfExecutions { self.check() } else { Ok(()) }
    }

    /// Runs the `part` of a batch that starts at its input `first`.
    fn run_part(
        &mut self,
        part: &Batch,
        first: usize,
        reference: &[Event],
        each: &mut impl FnMut(usize, &Run<'_>, &Difference) -> ControlFlow<()>,
    ) -> Result<PartEnding, Stop> {
        let (time, mut ending) = (self.limits.time, PartEnding::Done);
        Rc::clone(&self.executor).borrow_mut().run(part, &mut |index, run| {
            self.budget.charge_run(run);
            self.difference.compute(run.events, reference);
            // The feedback needs runs whole.
            if !part.skims {
                self.learn_from(part, run);
            }
            self.note_limits(part, run);
            each(first + index, run, &self.difference)?;
            let has_more = index + 1 < part.len();
            ending = if has_more && self.budget.executions_left() == 0 {
                PartEnding::OutOfExecutions
            } else if has_more && self.limits.time < time {
                PartEnding::Hang { next: first + index + 1 }
            } else {
                return ControlFlow::Continue(());
            };
            ControlFlow::Break(())
        })?;
        Ok(ending)
    }

    /// Shows a run to the feedback, the verifier, the corpus and triage.
    #[inline]
    fn learn_from(&mut self, batch: &Batch, run: &Run<'_>) {
        let (program, verifier) = (self.program, &mut self.verifier);
        let (is_novel, is_candidate) = match &mut self.feedback {
            Some(feedback) => (
                feedback.observe(batch, &self.limits, run, &mut self.finds),
                verifier.observe(run, feedback.last_outcomes().iter().copied()),
            ),
            None => {
                let unshared = run.events[self.difference.shared..].iter();
                (false, verifier.observe(run, unshared.map(|event| event.outcome)))
            }
        };
        if is_candidate {
            self.obstacles.survey(program, run.events, |other| verifier.lacks(other));
        }
        // Nearly every sequence that crashes is a misuse, and so would its mutants be.
        if !program.calls.is_empty() && run.ending.termination.is_crash() {
            let is_new = self.finds.bids.iter().any(|find| find.feature.domain == Domain::Outcome);
            if is_new && self.config.has(Part::Calls) {
                self.crashed_sequences.push(split(program, &Input::read_by(program, run.events)));
            }
            self.finds.bids.retain(|find| find.feature.domain == Domain::Distance);
        }
        if !self.finds.bids.is_empty() || !self.finds.obsolete.is_empty() {
            self.keep_finds(run);
        }
        self.triage.iter_mut().for_each(|triage| triage.see_run(run, is_novel));
        self.read_input =
            self.read_input || !run.ending.ignores_input && run.values(program).next().is_some();
    }

    fn keep_finds(&mut self, run: &Run<'_>) {
        let (program, rng) = (self.program, self.rng.get_mut());
        self.rewards += self.corpus.add(program, run, &mut self.finds);
        for &Find { feature, event, .. } in &self.finds.bids {
            match (feature.domain, run.events.get(event), self.corpus.get(feature)) {
                (Domain::Distance, Some(event), _) => self.obstacles.see(program, event),
                (Domain::Outcome, Some(_), Some(entry)) => {
                    self.readers.learn_from(program, feature, entry, run.events, rng);
                }
                _ => {}
            }
        }
    }

    #[inline]
    fn note_limits(&mut self, batch: &Batch, run: &Run<'_>) {
        if let Some(limit) = limit_hit(batch, &self.limits, run) {
            *self.limits_hit.entry(limit).or_default() += 1;
        }
        self.has_returned |= run.ending.termination == Termination::Returned;
        let is_long = run.ending.termination == Termination::Limit(Limit::Trace)
            && batch.limits.trace >= self.limits.trace;
        if is_long && self.program.has_cxx && self.long_input.is_none() {
            self.long_input = Some(bytes_of(run.values(self.program)));
        }
        if run.ending.termination == Termination::Limit(Limit::Time) {
            // Runs that hang come in numbers, and waiting for each would take all of the time.
            self.limits.time = (self.limits.time / 32).max(SHORTEST_TIME).min(self.limits.time);
            self.verifier.limit_time(4 * self.limits.time);
        }
    }
}

/// The limit that a run has hit, unless its batch had a lower one than the `ordinary`.
#[inline]
fn limit_hit(batch: &Batch, ordinary: &Limits, run: &Run<'_>) -> Option<Limit> {
    match run.ending.termination {
        _ if run.ending.memory_refused => Some(Limit::Memory),
        Termination::Limit(Limit::Trace) if batch.limits.trace < ordinary.trace => None,
        Termination::Limit(Limit::Steps) if batch.limits.steps < ordinary.steps => None,
        Termination::Limit(limit) => Some(limit),
        _ => None,
    }
}
