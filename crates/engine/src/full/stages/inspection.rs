//! Gives the sanitizer build a share of the search, since an overflow often adds no coverage.

mod dues;
mod extremes;
mod mending;
mod sweep;

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::rc::Rc;

use rand::Rng;
use rand::seq::IndexedRandom;
use slalom_model::{Batch, Limit, Termination};

use self::dues::Dues;
use super::mutation::mutants;
use super::{Context, Stage};
use crate::Verdict;
use crate::full::bytes::Diet;
use crate::full::pool::Entry;
use crate::probe::{Probe, Stop, unseen_steps};

/// The steps of one turn. It starts a process, so it is longer than those of other stages.
const TURN_STEPS: usize = 2_500_000;
/// What a run and each of its steps are likely to cost in that build.
const RUN_STEPS: usize = 1_000;
const SLOWDOWN: usize = 8;
/// How many kept inputs a full turn starts from at least, and what it costs to take one up.
const MODELS: usize = 4;
const MODEL_STEPS: usize = 10_000;
/// How many variants of one input are mended: in half of the batches, and in a sweep of typed
/// values and of bytes.
const MENDS: usize = 3;
const SWEEP_MENDS: usize = 96;
const BYTE_SWEEP_MENDS: usize = 4;
/// How many mended inputs are kept to start from.
const MAX_MENDED: usize = 64;
/// The most bytes in unfinished sweeps before a new one has to wait.
const MAX_UNFINISHED_BYTES: usize = 32 << 20;

#[derive(Default)]
pub(super) struct Inspection {
    /// Unusual inputs that get past checksums. They bring no coverage, so the corpus has none.
    mended: Vec<Entry>,
    /// The rest of each sweep that did not fit in its turn. A costly one so holds up no other.
    unfinished: VecDeque<Batch>,
    dues: Dues,
    /// How many findings its inputs have shown.
    found: u64,
    /// The work beside events, such as a fork, in each of its latest runs of the fast build.
    unseen: usize,
}

impl Stage for Inspection {
    fn is_owed(&mut self, probe: &Probe<'_>) -> bool {
        self.dues.update(probe);
        self.has_sweep(probe) || self.dues.is_behind()
    }

    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        let (sweeps, steps, found) = (self.has_sweep(probe), probe.steps, self.found);
        if !sweeps && self.model(probe).is_none() {
            self.dues.forgo(TURN_STEPS as u64);
            return Ok(());
        }
        let start = probe.begin(context.part);
        let result = if sweeps { self.sweep(probe) } else { self.mutate(probe, context) };
        let mut spent = probe.since(start);
        match sweeps {
            true => self.dues.book_sweep(probe.steps - steps, spent.executions),
            false => self.dues.book_mutants(probe.steps - steps),
        }
        // A finding is worth as much as a test.
        spent.finds += self.found - found;
        probe.known.corpus.worth += (self.found - found) as f64;
        let verdict = if result.is_ok() { Verdict::Finished } else { Verdict::Interrupted };
        probe.book(context.part, None, spent, verdict)?;
        result
    }
}

impl Inspection {
    fn has_sweep(&self, probe: &Probe<'_>) -> bool {
        let is_waiting = !probe.known.keeper.suspects.fresh.is_empty();
        (is_waiting || !self.unfinished.is_empty()) && self.dues.allow_sweep(probe)
    }

    /// Starts the sweep of a fresh test, or else goes on with an earlier one.
    fn sweep(&mut self, probe: &mut Probe<'_>) -> Result<(), Stop> {
        let has_room =
            self.unfinished.iter().map(Batch::size).sum::<usize>() < MAX_UNFINISHED_BYTES;
        let fresh = if has_room { probe.known.keeper.suspects.fresh.pop() } else { None };
        let inputs = match fresh {
            Some(input) => self.sweep_of(probe, &input)?,
            None => self.unfinished.pop_front().unwrap_or_default(),
        };
        let runs = self.screen(probe, &inputs, TURN_STEPS)?;
        if (1..inputs.len()).contains(&runs) {
            self.unfinished.push_back(select(&inputs, runs..inputs.len()));
        }
        Ok(())
    }

    /// The variants of a test that are worth a run on the sanitizer build.
    fn sweep_of(&mut self, probe: &mut Probe<'_>, input: &[u8]) -> Result<Batch, Stop> {
        let mut inputs = Batch::new(probe.limits());
        inputs.push(input, probe.fill());
        if self.survivors(probe, &inputs)?.is_empty() {
            return Ok(Batch::default());
        }
        inputs.clear();
        let trace = probe.trace(input, probe.limits())?;
        let model = Entry { input: Rc::new(trace.input), event: 0, steps: trace.events.len() };
        if !model.fields().is_empty() {
            let batch = sweep::variants(probe, &model, TURN_STEPS / self.cost_of(&model) + 16)?;
            let has_bytes_only = probe.known.corpus.bytes.diet == Diet::Bytes;
            let mends = if has_bytes_only { BYTE_SWEEP_MENDS } else { SWEEP_MENDS };
            self.add(probe, &mut inputs, &model, &batch, mends)?;
        }
        self.survivors(probe, &inputs)
    }

    /// Runs random variants of a few kept inputs.
    fn mutate(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        let mut inputs = Batch::new(probe.limits());
        // The first turns are short, since most inputs are still to be found.
        let planned = (context.spent as usize / 8 + TURN_STEPS / 8).min(TURN_STEPS);
        let mut left = planned;
        while left > 0 {
            let before = probe.steps;
            let steps = self.add_variants(probe, &mut inputs, left.min(planned / MODELS))?;
            left = left.saturating_sub(steps + (probe.steps - before) as usize + MODEL_STEPS);
        }
        let inputs = self.survivors(probe, &inputs)?;
        self.screen(probe, &inputs, 3 * planned).map(drop)
    }

    /// Adds variants of one input, for about `steps` or less. Returns what they are likely to cost.
    fn add_variants(
        &mut self,
        probe: &mut Probe<'_>,
        inputs: &mut Batch,
        steps: usize,
    ) -> Result<usize, Stop> {
        let model = self.model(probe).unwrap_or_default();
        let count = steps / self.cost_of(&model) + 2;
        let (batch, mends) = match probe.rng.random_range(0..5) {
            _ if model.fields().is_empty() => return Ok(0),
            choice @ (0 | 1) => (extremes::variants(probe, &model, count)?, MENDS * choice),
            choice @ (2 | 3) => (mutants(probe, &model, count)?, MENDS * (choice - 2)),
            _ => (sweep::variants(probe, &model, count)?, MENDS),
        };
        self.add(probe, inputs, &model, &batch, mends)?;
        Ok(batch.len() * self.cost_of(&model))
    }

    /// Adds a `batch` of variants of `model` to `inputs`, and mended copies of up to `mends`.
    fn add(
        &mut self,
        probe: &mut Probe<'_>,
        inputs: &mut Batch,
        model: &Entry,
        batch: &Batch,
        mends: usize,
    ) -> Result<(), Stop> {
        for entry in mending::mend_some(probe, model, batch, mends)? {
            inputs.push(&entry.input.bytes, probe.fill());
            self.keep(probe, entry);
        }
        inputs.limits.trace = inputs.limits.trace.max(batch.limits.trace);
        for request in (0..batch.len()).map(|index| batch.get(index)) {
            inputs.push(request.bytes, request.tail);
        }
        Ok(())
    }

    /// Runs inputs on the sanitizer build, as far as `steps` and the budget of executions go.
    /// Returns how many were run.
    fn screen(
        &mut self,
        probe: &mut Probe<'_>,
        inputs: &Batch,
        steps: usize,
    ) -> Result<usize, Stop> {
        probe.check()?;
        let most = probe.config.max_executions.unwrap_or(u64::MAX);
        let count = most.saturating_sub(probe.executions).min(inputs.len() as u64) as usize;
        let Some(inspector) = probe.aids.inspector.as_mut().filter(|_| count > 0) else {
            return Ok(0);
        };
        let screened = inspector.screen(&select(inputs, 0..count), steps as u64)?;
        probe.executions += screened.runs as u64;
        probe.steps += screened.steps;
        self.found += screened.findings as u64;
        Ok(screened.runs)
    }

    /// What a run of a variant is likely to cost in the sanitizer build.
    fn cost_of(&self, model: &Entry) -> usize {
        RUN_STEPS + SLOWDOWN * model.steps + self.unseen
    }

    /// The inputs that neither crash nor hang in the fast build. The others are suspects already,
    /// and each would cost the sanitizer build as much as hundreds of these.
    fn survivors(&mut self, probe: &mut Probe<'_>, inputs: &Batch) -> Result<Batch, Stop> {
        let (mut kept, mut cut) = (Vec::new(), Vec::new());
        let mut unseen = 0;
        probe.run(inputs, &[], |index, run, _| {
            unseen += unseen_steps(run) as usize;
            match run.ending.termination {
                Termination::Limit(Limit::Time) => {}
                Termination::Limit(Limit::Trace | Limit::Steps) => cut.push(index),
                termination if termination.is_crash() || run.ending.is_faulty => {}
                _ => kept.push(index),
            }
            ControlFlow::Continue(())
        })?;
        self.unseen = unseen / inputs.len().max(1);
        // Some programs go on for as long as there is input.
        if cut.len() > kept.len() {
            kept.append(&mut cut);
        }
        Ok(select(inputs, kept))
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

fn select(inputs: &Batch, indices: impl IntoIterator<Item = usize>) -> Batch {
    let mut chosen = Batch::new(inputs.limits);
    for request in indices.into_iter().map(|index| inputs.get(index)) {
        chosen.push(request.bytes, request.tail);
    }
    chosen
}
