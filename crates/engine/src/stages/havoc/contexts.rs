//! Havoc's order of work on the comparisons that have gone only one way in some calling context.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;
use slalom_model::Outcome;

use crate::corpus::Entry;
use crate::feature::{CONTEXT_SLOTS, Domain, Feature};
use crate::knobs::CONTEXT_CLOSEST;
use crate::runner::Runner;

/// How much more a turn counts where the operands have never been seen to move.
const IDLE_FACTOR: u64 = 16;

/// Its keys are the places of [`Feature::context`].
#[derive(Default)]
pub(super) struct ContextQueue {
    spent: FxHashMap<u64, u64>,
    /// By what was spent on them, and the latest first. An item is stale if that has changed.
    queue: BinaryHeap<(Reverse<u64>, u64, u64)>,
    tickets: u64,
    cursor: usize,
}

impl ContextQueue {
    /// An input of the place that has had the least. One that few runs come to gets more turns.
    pub fn next(&mut self, runner: &Runner<'_>) -> Option<Entry> {
        let (corpus, rng) = (runner.corpus(), &mut runner.rng());
        for place in
            corpus.changes(Domain::Context, &mut self.cursor).iter().map(|it| it / CONTEXT_SLOTS)
        {
            let spent = self.spent.entry(place).or_default();
            (*spent, self.tickets) = (*spent / 2, self.tickets + 1);
            self.queue.push((Reverse(*spent), self.tickets, place));
        }
        loop {
            let (Reverse(spent), ticket, place) = self.queue.pop()?;
            let outcome = Outcome((place >> 32) as u32);
            if self.spent[&place] != spent || runner.distance_to_goal(outcome.opposite()).is_none()
            {
                continue;
            }
            let entries: Vec<_> = (0..CONTEXT_SLOTS)
                .filter_map(|slot| corpus.get(Feature::context(place, slot)))
                .collect();
            let Some(&closest) = entries.first() else { continue };
            let factor = if entries.len() > 1 { 1 } else { IDLE_FACTOR };
            let spent = spent + factor * (1 + runner.runs_with(outcome).isqrt());
            self.spent.insert(place, spent);
            self.queue.push((Reverse(spent), ticket, place));
            let other = entries.choose(rng).filter(|_| !CONTEXT_CLOSEST.hits(rng));
            return Some(other.map_or(closest, |other| other).clone());
        }
    }
}
