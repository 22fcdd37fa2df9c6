//! How often a run has each outcome, for stages that ask what a change does to a run as a whole.

use rustc_hash::FxHashMap;
use slalom_model::{Event, Outcome, Program};

/// The hit counts of a run's decisions.
#[derive(Default)]
pub(crate) struct Hits(FxHashMap<Outcome, usize>);

impl Hits {
    pub fn of(program: &Program, events: &[Event]) -> Self {
        let mut hits = Self::default();
        for event in events.iter().filter(|event| program.site(event.outcome).is_decision()) {
            *hits.0.entry(event.outcome).or_default() += 1;
        }
        hits
    }

    pub fn count(&self, outcome: Outcome) -> usize {
        self.0.get(&outcome).copied().unwrap_or(0)
    }

    /// The outcomes that this run has had at least `more` times more than another, in order.
    pub fn beyond(&self, other: &Self, more: usize) -> Vec<Outcome> {
        let grown =
            self.0.iter().filter(|&(&outcome, &count)| count >= other.count(outcome) + more);
        let mut outcomes: Vec<_> = grown.map(|(&outcome, _)| outcome).collect();
        outcomes.sort_unstable();
        outcomes
    }
}
