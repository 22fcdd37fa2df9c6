//! The input that mutants are made from, and runs of those in which checksums are put right.

use std::ops::ControlFlow;

use rand::Rng;
use rand::rngs::SmallRng;
use slalom_model::search::Stop;
use slalom_model::{Batch, Event, Input, Run, Trace};

use crate::metadata::Checksum;
use crate::runner::Runner;

/// How many checksums are fixed in one input, one after the other.
const FIXES: usize = 6;
/// The events that any run is allowed, and those that each new byte adds.
const LEAST_EVENTS: usize = 40_000;
const EVENTS_PER_BYTE: usize = 64;

/// An input with bytes, and its run.
pub(crate) struct Parent {
    pub input: Input,
    pub events: Vec<Event>,
    /// The checksums that the run gets past, which its mutants should too.
    pub checksums: Vec<Checksum>,
}

impl Parent {
    /// Runs an input whose run has about this `length`. `None` if it reads no bytes.
    pub fn trace(
        runner: &mut Runner<'_>,
        input: &[u8],
        length: usize,
    ) -> Result<Option<Self>, Stop> {
        let Trace { input, events, .. } = runner.trace(input, room(length, input.len()))?;
        let checksums = runner.checksums_mut().kept_by(&events);
        Ok((!input.spans.is_empty()).then_some(Self { input, events, checksums }))
    }

    /// One of the spans that are read before an event. Long ones are chosen more often.
    pub fn choose_span(&self, before: usize, rng: &mut SmallRng) -> Option<usize> {
        let spans = &self.input.spans;
        let count = spans.partition_point(|span| span.next_event <= before);
        let [first, second] = [(); 2].map(|()| rng.random_range(0..count.max(1)));
        let longer = spans[second].range.len() > spans[first].range.len();
        (count > 0).then(|| if longer && rng.random() { second } else { first })
    }

    /// An empty batch in which variants with up to `growth` more bytes can run to their end.
    pub fn batch(&self, runner: &Runner<'_>, growth: usize) -> Batch {
        runner.batch(room(self.events.len(), growth))
    }

    /// The same variants, with the checksums that they break fixed. That takes runs, if there are any.
    pub fn fix_checksums(&self, runner: &mut Runner<'_>, batch: Batch) -> Result<Batch, Stop> {
        if self.checksums.is_empty() {
            return Ok(batch);
        }
        let mut fixed = batch.clone();
        fixed.clear();
        run_with_checksums(runner, &batch, &self.checksums, |index, input, _| {
            fixed.push(input, batch.get(index).tail);
            ControlFlow::Continue(())
        })?;
        Ok(fixed)
    }
}

/// The events to allow an input like one whose run has this `length`, with `growth` more bytes.
fn room(length: usize, growth: usize) -> usize {
    LEAST_EVENTS + 4 * length + EVENTS_PER_BYTE * growth
}

/// Runs a batch. An input that breaks one of the `checksums` is fixed and run again. `each` is shown
/// every input's index, last bytes and last run, in no certain order.
pub(crate) fn run_with_checksums(
    runner: &mut Runner<'_>,
    batch: &Batch,
    checksums: &[Checksum],
    mut each: impl FnMut(usize, &[u8], &Run<'_>) -> ControlFlow<()>,
) -> Result<(), Stop> {
    let (program, mut ended) = (runner.program(), false);
    let mut last: Option<(Batch, Vec<usize>)> = None;
    for round in 0..=FIXES {
        let current = last.as_ref().map_or(batch, |(fixed, _)| fixed);
        let (mut next, mut origins) = (Batch::new(batch.limits), Vec::new());
        (next.past_trace, next.domains) = (batch.past_trace, batch.domains.clone());
        runner.run_until(current, &[], |index, run, _| {
            let origin = last.as_ref().map_or(index, |(_, origins)| origins[index]);
            let request = current.get(index);
            if let Some(fixed) = Checksum::fix(program, checksums, run).filter(|_| round < FIXES) {
                next.push(&fixed, request.tail);
                origins.push(origin);
                return ControlFlow::Continue(());
            }
            let flow = each(origin, request.bytes, run);
            ended = flow.is_break();
            flow
        })?;
        if ended || next.is_empty() {
            break;
        }
        last = Some((next, origins));
    }
    Ok(())
}
