//! Steers a search to the code that has changed.

use slalom_model::{Cost, Outcome};

use super::Runner;
use crate::corpus::Entry;
use crate::feature::Domain;
use crate::knobs::{FROM_CHANGE, TOWARDS_CHANGE, Weighted};
use crate::values::log_uniform;

/// How many of the nearest outcomes are started from, as a power of two.
const NEAREST_BITS: u32 = 5;
/// What a turn counts for in the queue, beside its input's length.
const TURN_EVENTS: usize = 20_000;

impl Runner<'_> {
    /// What a target is held back by for its distance from changed code, if there is any. There are
    /// many more far ones than near ones, so it grows as the square.
    pub fn handicap_from_change(&self, outcome: Outcome) -> u32 {
        self.distances.to_change(outcome).pow(2)
    }

    /// Whether some run has come to changed code.
    pub fn has_reached_change(&self) -> bool {
        self.corpus.added(Domain::Changed) > 0
    }

    /// Most of the time, an input that runs changed code or comes near it, if there is such code.
    pub fn next_near_change(&mut self) -> Option<Entry> {
        if self.program.changed.is_empty() {
            return None;
        }
        let (rng, approaches) = (&mut self.rng(), self.distances.approaches());
        if !FROM_CHANGE.hits(rng) {
            return None;
        }
        if approaches.is_empty() || self.has_reached_change() && !TOWARDS_CHANGE.hits(rng) {
            let cost = |entry: &Entry| Cost::of_events(TURN_EVENTS + 64 * entry.length);
            return self.corpus.next(&Weighted(&[(Domain::Changed, 1)]), cost, rng);
        }
        let outcome = approaches[log_uniform(NEAREST_BITS, rng) as usize % approaches.len()];
        let first = || self.corpus.get(Domain::Outcome.feature(outcome.0.into()));
        self.corpus.cheapest(outcome).or_else(first).cloned()
    }
}
