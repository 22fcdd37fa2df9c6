//! Gives the sanitizer build a share of the search, since an overflow often adds no coverage.

mod extremes;
mod mending;

use std::rc::Rc;

use rand::Rng;
use rand::seq::IndexedRandom;
use slalom_model::Batch;

use super::mutation::mutants;
use super::{Context, Stage};
use crate::Verdict;
use crate::full::pool::Entry;
use crate::probe::{Probe, Stop};

/// The steps of one turn. It starts a process, so it is longer than those of other stages.
const TURN_STEPS: usize = 2_500_000;
/// What a run and each of its steps are likely to cost in that build.
const RUN_STEPS: usize = 1_000;
const SLOWDOWN: usize = 8;
/// How many kept inputs one turn starts from.
const MODELS: usize = 4;
/// How many mended inputs are kept to start from.
const MAX_MENDED: usize = 64;

#[derive(Default)]
pub(super) struct Inspection {
    /// Unusual inputs that get past checksums. They bring no coverage, so the corpus has none.
    mended: Vec<Entry>,
}

impl Stage for Inspection {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        let models: Vec<_> = (0..MODELS).filter_map(|_| self.model(probe)).collect();
        if models.is_empty() {
            return Ok(());
        }
        probe.activate(context.part, None, |probe| {
            let mut inputs = Batch::new(probe.limits());
            let mends = probe.rng.random_ratio(1, 3);
            for model in &models {
                let count = TURN_STEPS / MODELS / (RUN_STEPS + SLOWDOWN * model.steps) + 2;
                let batch = match probe.rng.random() {
                    true => extremes::variants(probe, model, count)?,
                    false => mutants(probe, model, count)?,
                };
                if mends {
                    for entry in mending::mend_some(probe, model, &batch)? {
                        inputs.push(&entry.input.bytes, probe.fill());
                        self.keep(probe, entry);
                    }
                }
                inputs.limits.trace = inputs.limits.trace.max(batch.limits.trace);
                for request in (0..batch.len()).map(|index| batch.get(index)) {
                    inputs.push(request.bytes, request.tail);
                }
            }
            screen(probe, inputs).map(|()| Verdict::Finished)
        })?;
        Ok(())
    }
}

impl Inspection {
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
    let allowance = 4 * TURN_STEPS as u64;
    let screened = inspector.screen(&inputs, allowance)?;
    probe.executions += screened.runs as u64;
    // The stage is not to wait for long because it has found something to minimise.
    probe.steps += screened.steps.min(4 * allowance);
    Ok(())
}
