//! A traced input, and runs of its variants in which stored checksums and lengths are put right.

use std::ops::ControlFlow;

use rand::Rng;
use rand::rngs::SmallRng;
use slalom_model::{Batch, Event, Run};

use super::sample::Sample;
use super::seals::Seal;
use crate::full::batch_for;
use crate::probe::{Probe, Stop};

/// How many seals are mended in one input, one after the other.
const MENDS: usize = 6;
/// The steps that any run is allowed, and those that each new byte adds.
const LEAST_STEPS: usize = 40_000;
const STEPS_PER_BYTE: usize = 64;

/// An input with bytes, and its run.
pub(crate) struct Specimen {
    pub sample: Sample,
    pub events: Vec<Event>,
    /// The seals that the run gets past, which its variants should too.
    pub seals: Vec<Seal>,
}

impl Specimen {
    /// Runs an input that is known to take about this many `steps`. `None` if it reads no bytes.
    pub fn trace(probe: &mut Probe<'_>, input: &[u8], steps: usize) -> Result<Option<Self>, Stop> {
        let trace = probe.trace(input, roomy_batch(probe, steps, input.len()).limits)?;
        let sample = Sample::new(probe.program, &trace.input, trace.events.len());
        let seals = probe.known.corpus.bytes.seals.kept_by(&trace.events);
        Ok((!sample.spans.is_empty()).then_some(Self { sample, events: trace.events, seals }))
    }

    /// One of the spans that are read before an event. Long ones are chosen more often.
    pub fn choose_span(&self, before: usize, rng: &mut SmallRng) -> Option<usize> {
        let spans = &self.sample.spans;
        let count = spans.partition_point(|span| span.next_event <= before);
        let [first, second] = [(); 2].map(|()| rng.random_range(0..count.max(1)));
        let longer = spans[second].range.len() > spans[first].range.len();
        (count > 0).then(|| if longer && rng.random() { second } else { first })
    }

    /// An empty batch in which variants with up to `growth` more bytes can run to their end.
    pub fn batch(&self, probe: &Probe<'_>, growth: usize) -> Batch {
        roomy_batch(probe, self.events.len(), growth)
    }

    /// The same variants, with the seals that they break mended. That takes runs, if there are any.
    pub fn mend_all(&self, probe: &mut Probe<'_>, batch: Batch) -> Result<Batch, Stop> {
        if self.seals.is_empty() {
            return Ok(batch);
        }
        let mut mended = batch.clone();
        mended.clear();
        run_sealed(probe, &batch, &self.seals, |index, input, _| {
            mended.push(input, batch.get(index).tail);
            ControlFlow::Continue(())
        })?;
        Ok(mended)
    }
}

/// An empty batch for inputs like one that took these `steps`, with up to `growth` more bytes.
pub(crate) fn roomy_batch(probe: &Probe<'_>, steps: usize, growth: usize) -> Batch {
    batch_for(probe, LEAST_STEPS + 4 * steps + STEPS_PER_BYTE * growth)
}

/// Runs a batch. An input that breaks one of the `seals` is mended and run again. `each` is shown
/// every input's index, last bytes and last run, in no certain order.
pub(crate) fn run_sealed(
    probe: &mut Probe<'_>,
    batch: &Batch,
    seals: &[Seal],
    mut each: impl FnMut(usize, &[u8], &Run<'_>) -> ControlFlow<()>,
) -> Result<(), Stop> {
    let (program, mut ended) = (probe.program, false);
    let mut last: Option<(Batch, Vec<usize>)> = None;
    for round in 0..=MENDS {
        let current = last.as_ref().map_or(batch, |(mended, _)| mended);
        let (mut next, mut origins) = (Batch::new(batch.limits), Vec::new());
        (next.past_trace, next.domains) = (batch.past_trace, batch.domains.clone());
        probe.run(current, &[], |index, run, _| {
            let origin = last.as_ref().map_or(index, |(_, origins)| origins[index]);
            let request = current.get(index);
            if let Some(mended) = Seal::mend(program, seals, run).filter(|_| round < MENDS) {
                next.push(&mended, request.tail);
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
