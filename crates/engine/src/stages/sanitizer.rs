//! Gives the sanitizer build a share of the search, since an overflow often adds no coverage.

mod extremes;
mod repair;
mod share;
mod sweep;
mod text;

use std::collections::VecDeque;
use std::rc::Rc;

use rand::Rng;
use slalom_model::search::Stop;
use slalom_model::{Batch, Cost, Limit, Termination};

use self::share::Share;
use super::mutation::mutants;
use crate::budget::hidden_cost;
use crate::corpus::Entry;
use crate::feature::Domain;
use crate::knobs::{FROM_REPAIRED, Variants};
use crate::runner::Runner;
use crate::stage::Stage;
use crate::values::InputKind;

/// The cost of one turn. It starts a process, so it is longer than those of other stages.
const TURN_COST: Cost = Cost(2_500_000);
/// What a run and each of its events are likely to cost in that build.
const RUN_COST: Cost = Cost(1_000);
const SLOWDOWN: u64 = 8;
/// How many kept inputs a full turn starts from at least, and what it costs to take one up.
const MODELS: u64 = 4;
const MODEL_COST: Cost = Cost(10_000);
/// How many variants of one input are repaired: in half of the batches, and in a sweep of typed
/// values and of bytes.
const REPAIRS: usize = 3;
const SWEEP_REPAIRS: usize = 96;
const BYTE_SWEEP_REPAIRS: usize = 4;
/// How many repaired inputs are kept to start from.
const MAX_REPAIRED: u64 = 64;
/// The most bytes in unfinished sweeps before a new one has to wait.
const MAX_UNFINISHED_BYTES: usize = 32 << 20;

#[derive(Default)]
pub(super) struct Sanitizer {
    /// The rest of each sweep that did not fit in its turn. A costly one so holds up no other.
    unfinished: VecDeque<Batch>,
    share: Share,
    /// The work beside events, such as a fork, in each of its latest runs of the events build.
    hidden: Cost,
}

impl Stage for Sanitizer {
    fn suits(&self, runner: &Runner<'_>) -> bool {
        runner.has_sanitizers()
    }

    fn is_urgent(&mut self, runner: &mut Runner<'_>) -> bool {
        self.share.update(runner);
        !runner.awaits_sanitizers() && (self.has_sweep(runner) || self.share.is_behind())
    }

    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let (start, executions) = (runner.now(), runner.executions());
        if runner.awaits_sanitizers() {
            return Ok(());
        }
        if self.has_sweep(runner) {
            self.sweep(runner)?;
            self.share.book_sweep(runner.now() - start, runner.executions() - executions);
        } else if !self.share.is_ahead() && model(runner).is_some() {
            self.mutate(runner)?;
            self.share.book_mutants(runner.now() - start);
        } else {
            self.share.forgo(TURN_COST);
        }
        Ok(())
    }
}

impl Sanitizer {
    fn has_sweep(&self, runner: &mut Runner<'_>) -> bool {
        let is_waiting = runner.unswept().is_some_and(|inputs| !inputs.is_empty());
        (is_waiting || !self.unfinished.is_empty()) && self.share.allows_sweep(runner)
    }

    /// Starts the sweep of a fresh test, or else goes on with an earlier one.
    fn sweep(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let has_room =
            self.unfinished.iter().map(Batch::size).sum::<usize>() < MAX_UNFINISHED_BYTES;
        let fresh = runner.unswept().filter(|_| has_room).and_then(Vec::pop);
        let inputs = match fresh {
            Some(input) => self.sweep_of(runner, &input)?,
            None => self.unfinished.pop_front().unwrap_or_default(),
        };
        let runs = runner.sanitize(&inputs, TURN_COST)?;
        if (1..inputs.len()).contains(&runs) {
            self.unfinished.push_back(inputs.select(runs..inputs.len()));
        }
        Ok(())
    }

    /// The variants of a test that are worth a run on the sanitizer build.
    fn sweep_of(&mut self, runner: &mut Runner<'_>, input: &[u8]) -> Result<Batch, Stop> {
        let mut inputs = runner.batch(runner.trace_limit());
        inputs.push(input, runner.fill());
        if self.survivors(runner, &inputs)?.is_empty() {
            return Ok(Batch::default());
        }
        inputs.clear();
        let trace = runner.trace(input, runner.trace_limit())?;
        let model = Entry { input: Rc::new(trace.input), event: 0, length: trace.events.len() };
        if !model.fields().is_empty() {
            let batch =
                sweep::variants(runner, &model, TURN_COST.count_of(self.cost_of(&model)) + 16)?;
            let has_bytes_only = runner.input_kind() == InputKind::Bytes;
            let repairs = if has_bytes_only { BYTE_SWEEP_REPAIRS } else { SWEEP_REPAIRS };
            add(runner, &mut inputs, &model, &batch, repairs)?;
        }
        self.survivors(runner, &inputs)
    }

    /// Runs random variants of a few kept inputs.
    fn mutate(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let mut inputs = runner.batch(runner.trace_limit());
        // The first turns are short, since most inputs are still to be found.
        let planned = ((runner.stage_cost() + TURN_COST) / 8).min(TURN_COST);
        let mut left = planned;
        while left > Cost(0) {
            let start = runner.now();
            let cost = self.add_variants(runner, &mut inputs, left.min(planned / MODELS))?;
            left = left - (cost + (runner.now() - start) + MODEL_COST);
        }
        let inputs = self.survivors(runner, &inputs)?;
        runner.sanitize(&inputs, planned * 3).map(drop)
    }

    /// Adds variants of one input, for about this `cost` or less. Returns what they are likely to cost.
    fn add_variants(
        &self,
        runner: &mut Runner<'_>,
        inputs: &mut Batch,
        cost: Cost,
    ) -> Result<Cost, Stop> {
        let Some(model) = model(runner).filter(|model| !model.fields().is_empty()) else {
            return Ok(Cost(0));
        };
        let (count, rng) = (cost.count_of(self.cost_of(&model)) + 2, &mut runner.rng());
        let some = if rng.random() { REPAIRS } else { 0 };
        let (batch, repairs) = match Variants::pick(rng) {
            Variants::Extremes => (extremes::variants(runner, &model, count)?, some),
            Variants::Mutants => (mutants(runner, &model, count)?, some),
            Variants::Sweep => (sweep::variants(runner, &model, count)?, REPAIRS),
        };
        add(runner, inputs, &model, &batch, repairs)?;
        Ok(self.cost_of(&model) * batch.len() as u64)
    }

    /// What a run of a variant is likely to cost in the sanitizer build.
    fn cost_of(&self, model: &Entry) -> Cost {
        RUN_COST + Cost::of_events(model.length) * SLOWDOWN + self.hidden
    }

    /// The inputs that neither crash nor hang in the events build. The others are suspects already,
    /// and each would cost the sanitizer build as much as hundreds of these.
    fn survivors(&mut self, runner: &mut Runner<'_>, inputs: &Batch) -> Result<Batch, Stop> {
        let (mut kept, mut cut) = (Vec::new(), Vec::new());
        let mut hidden = Cost(0);
        runner.run(inputs, |index, run| {
            hidden += hidden_cost(run);
            match run.ending.termination {
                Termination::Limit(Limit::Time) => {}
                Termination::Limit(Limit::Trace | Limit::Steps) => cut.push(index),
                termination if termination.is_crash() || run.ending.is_faulty => {}
                _ => kept.push(index),
            }
        })?;
        self.hidden = hidden / inputs.len().max(1) as u64;
        // Some programs go on for as long as there is input.
        if cut.len() > kept.len() {
            kept.append(&mut cut);
        }
        Ok(inputs.select(kept))
    }
}

/// Adds a `batch` of variants of `model` to `inputs`, and repaired copies of up to `repairs`.
fn add(
    runner: &mut Runner<'_>,
    inputs: &mut Batch,
    model: &Entry,
    batch: &Batch,
    repairs: usize,
) -> Result<(), Stop> {
    for entry in repair::repair_some(runner, model, batch, repairs)? {
        inputs.push(&entry.input.bytes, runner.fill());
        let slot = runner.corpus().added(Domain::Repaired) % MAX_REPAIRED;
        runner.corpus_mut().insert(Domain::Repaired.feature(slot), entry);
    }
    inputs.limits.trace = inputs.limits.trace.max(batch.limits.trace);
    for request in batch.iter() {
        inputs.push(request.bytes, request.tail);
    }
    Ok(())
}

/// A kept input, with all of its values.
fn model(runner: &mut Runner<'_>) -> Option<Entry> {
    let near = runner.has_reached_change().then(|| runner.next_near_change()).flatten();
    let near = near.as_ref().filter(|entry| !entry.input.fields.is_empty());
    let (corpus, rng) = (runner.corpus(), &mut runner.rng());
    let slot = rng.random_range(0..corpus.added(Domain::Repaired).clamp(1, MAX_REPAIRED));
    let repaired = corpus.get(Domain::Repaired.feature(slot)).filter(|_| FROM_REPAIRED.hits(rng));
    let entry = near.or(repaired).or_else(|| corpus.any(rng))?;
    let length = entry.length.max(entry.input.fields.last()?.event as usize + 1);
    Some(Entry { length, ..entry.clone() })
}
