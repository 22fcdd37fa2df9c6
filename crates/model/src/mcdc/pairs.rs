//! The independence pairs among a growing set of test vectors.

use std::collections::BTreeMap;

use super::Step;
use crate::{Program, SiteId};

/// What some test vectors show of a program's decisions.
#[derive(Clone, Debug)]
pub struct Pairs {
    /// The first vector with each half, by decision.
    halves: BTreeMap<(usize, Step), SiteId>,
    /// For each condition of each decision, the first pair.
    pairs: Vec<Vec<Option<[SiteId; 2]>>>,
    /// For each decision that is measured, how many of its conditions still need a pair.
    open: Vec<usize>,
    open_in_all: usize,
}

impl Pairs {
    /// What no vectors show.
    pub fn new(program: &Program) -> Self {
        let decisions = program.decisions.iter();
        let open: Vec<_> = (decisions.clone())
            .map(|it| if it.vectors.is_empty() { 0 } else { it.counted().count() })
            .collect();
        Self {
            halves: BTreeMap::new(),
            pairs: decisions.map(|it| vec![None; it.conditions.len()]).collect(),
            open_in_all: open.iter().sum(),
            open,
        }
    }

    /// Whether a vector has a half that no other has, for a condition that has no pair. One that
    /// does not help now never will.
    pub fn is_helped_by(&self, program: &Program, vector: SiteId) -> bool {
        program.decision_of(vector).is_some_and(|decision| {
            let halves = program.decisions[decision].halves(vector);
            halves.into_iter().any(|half| self.lacks(decision, half))
        })
    }

    /// Adds a vector. Any other site changes nothing.
    pub fn add(&mut self, program: &Program, vector: SiteId) {
        let Some(decision) = program.decision_of(vector) else { return };
        for half in program.decisions[decision].halves(vector) {
            if !self.lacks(decision, half) {
                continue;
            }
            self.halves.insert((decision, half), vector);
            if let Some(&other) = self.halves.get(&(decision, half.flipped())) {
                let pair = if half.value { [other, vector] } else { [vector, other] };
                self.pairs[decision][half.condition] = Some(pair);
                self.open[decision] -= 1;
                self.open_in_all -= 1;
            }
        }
    }

    /// Whether no vector has this half, and its condition has no pair.
    pub fn lacks(&self, decision: usize, half: Step) -> bool {
        self.of(decision, half.condition).is_none() && !self.halves.contains_key(&(decision, half))
    }

    /// A condition's pair: the vector in which it is false, and the one in which it is true.
    pub fn of(&self, decision: usize, condition: usize) -> Option<[SiteId; 2]> {
        self.pairs[decision][condition]
    }

    /// The vectors of all pairs, with repeats.
    pub fn vectors(&self) -> impl Iterator<Item = SiteId> {
        self.pairs.iter().flatten().flatten().flatten().copied()
    }

    /// Whether a decision is measured, and has a condition that still needs a pair.
    pub fn is_open(&self, decision: usize) -> bool {
        self.open[decision] > 0
    }

    /// How many conditions of the measured decisions still need a pair.
    pub fn open(&self) -> usize {
        self.open_in_all
    }
}
