//! Walks: replays the start of a kept input, and lets the target draw the rest from the learned
//! domains. From a new state, this explores what follows it.

use rand::Rng;
use slalom_model::Tail;

use super::{Context, Stage, run_in_bulk};
use crate::full::batch_for;
use crate::probe::{Probe, Stop};

/// The steps of one turn, if its runs go to their limit.
const TURN_STEPS: usize = 60_000;
/// The shortest walk, in steps, and how often that can be doubled.
const SHORTEST: usize = 100;
const DOUBLINGS: u32 = 13;

#[derive(Default)]
pub(super) struct Walks;

impl Stage for Walks {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        let corpus = &mut probe.known.corpus;
        if corpus.readers.reached.is_empty() {
            return Ok(());
        }
        let entry = corpus
            .next([2, 1, 6, 3], |entry| (TURN_STEPS + 8 * entry.steps) as u64)
            .unwrap_or_default();
        let fields = entry.fields();
        let kept = match probe.rng.random_range(0..16) {
            0 => 0,
            1 | 2 => probe.rng.random_range(0..=fields.len()),
            3 => fields.len().saturating_sub(1),
            _ => entry.focus(),
        };
        let start = fields.get(kept).map_or(entry.steps, |field| field.event as usize);
        // Each doubling is a little more than half as likely, so that all lengths get their time.
        let doublings = (0..DOUBLINGS).take_while(|_| probe.rng.random_ratio(11, 20)).count();
        let per_value = (start / (kept + 1)).min(10_000);
        let steps = start.max(entry.steps) + start / 2 + ((SHORTEST + 2 * per_value) << doublings);
        let domains = corpus.readers.table(probe.steps, Some(&entry), &mut probe.rng);
        let mut batch = batch_for(probe, steps);
        batch.domains = domains;
        let least = if doublings > 5 { 1 } else { 6 };
        for _ in 0..(TURN_STEPS / steps).max(least) {
            batch.push(entry.prefix(kept), Tail::Draw(probe.rng.random()));
        }
        run_in_bulk(probe, context, None, &batch, TURN_STEPS)
    }
}
