//! Gives the sanitizer build a share of the search, since an overflow often adds no coverage.

mod extremes;
mod mending;
mod sweep;

use std::rc::Rc;

use rand::Rng;
use rand::seq::IndexedRandom;
use slalom_model::Batch;

use super::mutation::mutants;
use super::{Context, Stage};
use crate::Verdict;
use crate::full::bytes::Diet;
use crate::full::pool::Entry;
use crate::probe::{Probe, Stop};

/// The steps of one turn. It starts a process, so it is longer than those of other stages.
const TURN_STEPS: usize = 2_500_000;
/// What a run and each of its steps are likely to cost in that build.
const RUN_STEPS: usize = 1_000;
const SLOWDOWN: usize = 8;
/// How many kept inputs a full turn starts from at least, and what it costs to take one up.
const MODELS: usize = 4;
const MODEL_STEPS: usize = 10_000;
/// How many variants of one input are mended: in half of the batches, and in a typed sweep.
const MENDS: usize = 3;
const SWEEP_MENDS: usize = 96;
/// How many mended inputs are kept to start from.
const MAX_MENDED: usize = 64;

#[derive(Default)]
pub(super) struct Inspection {
    /// Unusual inputs that get past checksums. They bring no coverage, so the corpus has none.
    mended: Vec<Entry>,
}

impl Stage for Inspection {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        if self.model(probe).is_none() {
            return Ok(());
        }
        probe.activate(context.part, None, |probe| {
            let mut inputs = Batch::new(probe.limits());
            // The first turns are short, since most inputs are still to be found.
            let mut left = (context.spent as usize / 4 + TURN_STEPS / 8).min(TURN_STEPS);
            while left > 0 {
                let before = probe.steps;
                let steps = self.add_variants(probe, &mut inputs, left)?;
                left = left.saturating_sub(steps + (probe.steps - before) as usize + MODEL_STEPS);
            }
            screen(probe, inputs).map(|()| Verdict::Finished)
        })?;
        Ok(())
    }
}

impl Inspection {
    /// Adds variants of one input, for about `steps` or less. Returns what they are likely to cost.
    fn add_variants(
        &mut self,
        probe: &mut Probe<'_>,
        inputs: &mut Batch,
        steps: usize,
    ) -> Result<usize, Stop> {
        let sweeps = probe.rng.random_ratio(3, 4);
        let fresh = if sweeps { probe.known.keeper.suspects.fresh.pop() } else { None };
        let model = match &fresh {
            Some(input) => {
                let trace = probe.trace(input, probe.limits())?;
                Entry { input: Rc::new(trace.input), event: 0, steps: trace.events.len() }
            }
            None => self.model(probe).unwrap_or_default(),
        };
        let each = RUN_STEPS + SLOWDOWN * model.steps;
        let count = steps.min(TURN_STEPS / MODELS) / each + 2;
        let (batch, mends) = match probe.rng.random_range(0..4) {
            _ if model.fields().is_empty() => return Ok(0),
            _ if fresh.is_some() => {
                let batch = sweep::variants(probe, &model, TURN_STEPS / each + 16)?;
                (batch, if probe.known.corpus.bytes.diet == Diet::Bytes { 0 } else { SWEEP_MENDS })
            }
            choice @ (0 | 1) => (extremes::variants(probe, &model, count)?, MENDS * choice),
            choice => (mutants(probe, &model, count)?, MENDS * (choice - 2)),
        };
        for entry in mending::mend_some(probe, &model, &batch, mends)? {
            inputs.push(&entry.input.bytes, probe.fill());
            self.keep(probe, entry);
        }
        inputs.limits.trace = inputs.limits.trace.max(batch.limits.trace);
        for request in (0..batch.len()).map(|index| batch.get(index)) {
            inputs.push(request.bytes, request.tail);
        }
        Ok(batch.len() * each)
    }

    /// A kept input, with all of its values.
    fn model(&self, probe: &mut Probe<'_>) -> Option<Entry> {
        let own = self.mended.choose(&mut probe.rng).filter(|_| probe.rng.random_ratio(1, 4));
        let entry = own.or_else(|| probe.known.corpus.any(&mut probe.rng))?;
        let steps = entry.steps.max(entry.input.fields.last()?.event as usize + 1);
        Some(Entry { input: Rc::clone(&entry.input), event: entry.event, steps })
    }

    fn keep(&mut self, probe: &mut Probe<'_>, entry: Entry) {
        if self.mended.len() == MAX_MENDED {
            self.mended.swap_remove(probe.rng.random_range(0..MAX_MENDED));
        }
        self.mended.push(entry);
    }
}

/// Runs inputs on the sanitizer build, as far as the budget of executions goes.
fn screen(probe: &mut Probe<'_>, mut inputs: Batch) -> Result<(), Stop> {
    probe.check()?;
    let left = probe.config.max_executions.map_or(u64::MAX, |most| most - probe.executions);
    if left < inputs.len() as u64 {
        let all = inputs.clone();
        inputs.clear();
        for request in (0..left as usize).map(|index| all.get(index)) {
            inputs.push(request.bytes, request.tail);
        }
    }
    let Some(inspector) = &mut probe.aids.inspector else { return Ok(()) };
    let screened = inspector.screen(&inputs, 4 * TURN_STEPS as u64)?;
    probe.executions += screened.runs as u64;
    probe.steps += screened.steps;
    Ok(())
}
