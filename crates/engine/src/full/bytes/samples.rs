//! The inputs that bytes are mutated from: for each outcome and class of its hit count, the
//! cheapest one that has it. Replacing them by cheaper ones is what keeps inputs short.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use slalom_model::{Outcome, Program, Run, Termination};

use super::sample::Sample;
use crate::full::novelty::Novelty;
use crate::full::values::log_uniform;
use crate::input::Input;

/// The classes of hit counts.
const CLASSES: usize = 16;
/// One input byte costs as much as this many steps.
const BYTE_COST: usize = 16;
/// How many features compete for one turn.
const RIVALS: usize = 6;
/// How many of the latest outcomes are the frontier, as a power of two.
const FRONTIER_BITS: u32 = 7;

/// One outcome with one class of hit counts.
#[derive(Clone, Copy, Default)]
struct Slot {
    /// A run must cost less than this to take the feature over. 0 if no run has had it.
    bar: u32,
    /// How many runs have had it.
    runs: u32,
}

struct Feature {
    slot: usize,
    owner: Rc<Sample>,
    turns: u32,
}

/// The cheapest input for each feature.
pub(crate) struct Samples {
    slots: Vec<Slot>,
    /// For each slot, its place in `features`.
    places: Vec<u32>,
    features: Vec<Feature>,
    /// The features that were the first of their outcomes.
    firsts: Vec<u32>,
    /// Features whose inputs' comparisons have not been looked at, the most promising first.
    unstudied: BinaryHeap<(Reverse<u32>, u32)>,
    won: Vec<usize>,
}

impl Samples {
    pub fn new(outcomes: usize) -> Self {
        Self {
            slots: vec![Slot::default(); outcomes * CLASSES],
            places: vec![0; outcomes * CLASSES],
            features: Vec::new(),
            firsts: Vec::new(),
            unstudied: BinaryHeap::new(),
            won: Vec::new(),
        }
    }

    /// Counts the features of the run that `novelty` has just scanned, and keeps its input for
    /// those that are new or that it has cheaper. Returns the input and its cost, if it was kept.
    #[inline]
    pub fn observe(
        &mut self,
        program: &Program,
        run: &Run<'_>,
        novelty: &Novelty,
    ) -> Option<(Input, u32)> {
        let whole = !matches!(run.ending.termination, Termination::Limit(_))
            && !run.ending.termination.is_crash();
        let steps = run.steps.saturating_add(run.ending.extra_steps);
        let cost = steps.saturating_add((BYTE_COST * novelty.bytes_read) as u64);
        // A run that did not end well gives way to any that does.
        let cost = if whole { cost.clamp(1, 1 << 30) as u32 } else { u32::MAX };
        for (outcome, &class) in novelty.touched().iter().zip(novelty.classes()) {
            let index = outcome.index() * CLASSES + usize::from(class);
            let slot = &mut self.slots[index];
            slot.runs = slot.runs.saturating_add(1);
            if cost <= slot.bar.wrapping_sub(1) {
                self.won.push(index);
            }
        }
        (!self.won.is_empty()).then(|| (self.keep(program, run, cost), cost))
    }

    #[cold]
    fn keep(&mut self, program: &Program, run: &Run<'_>, cost: u32) -> Input {
        let input = Input::read_by(program, run.events);
        let owner = Rc::new(Sample::new(program, &input, run.steps as usize));
        let mut news = None;
        for slot in std::mem::take(&mut self.won) {
            if self.slots[slot].bar == 0 {
                let siblings = &self.slots[slot - slot % CLASSES..][..CLASSES];
                let (place, is_first) =
                    (self.features.len() as u32, siblings.iter().all(|sibling| sibling.bar == 0));
                self.firsts.extend(is_first.then_some(place));
                let rank = if is_first { cost / 16 } else { cost };
                news = news.max(Some((Reverse(rank), place)));
                self.places[slot] = place;
                self.features.push(Feature { slot, owner: owner.clone(), turns: 0 });
            }
            self.features[self.places[slot] as usize].owner = owner.clone();
            self.slots[slot].bar = cost - cost / 16;
        }
        self.unstudied.extend(news);
        input
    }

    /// How many runs have had an outcome.
    pub fn runs(&self, outcome: Outcome) -> u64 {
        self.runs_around(outcome.index() * CLASSES)
    }

    fn runs_around(&self, slot: usize) -> u64 {
        self.slots[slot - slot % CLASSES..][..CLASSES].iter().map(|slot| u64::from(slot.runs)).sum()
    }

    /// An input to mutate: mostly a cheap one with a feature that is rare and has had few turns.
    pub fn next(&mut self, rng: &mut SmallRng) -> Option<Rc<Sample>> {
        let style = rng.random_range(0..5);
        let mut rival = || {
            let first = match style {
                0 => return rng.random::<u32>().checked_rem(self.features.len() as u32),
                1 | 2 => {
                    let back =
                        log_uniform(self.firsts.len().max(1).ilog2().min(FRONTIER_BITS), rng);
                    self.firsts.iter().rev().nth(back as usize)?
                }
                _ => self.firsts.choose(rng)?,
            };
            let start = self.features[*first as usize].slot / CLASSES * CLASSES;
            let mut seen = (start..start + CLASSES).filter(|&slot| self.slots[slot].bar > 0);
            Some(seen.nth(log_uniform(4, rng) as usize).map_or(*first, |slot| self.places[slot]))
        };
        let score = |&place: &u32| {
            let Feature { slot, turns, ref owner } = self.features[place as usize];
            let runs =
                if style == 0 { self.slots[slot].runs.into() } else { self.runs_around(slot) };
            let cost = (owner.steps + BYTE_COST * owner.bytes.len() + 100) as f32;
            ((turns + 1) as f32 * (runs as f32).powf(0.75) * cost.sqrt()).to_bits()
        };
        let rivals = if matches!(style, 1 | 2) { 2 } else { RIVALS };
        let place = (0..rivals).filter_map(|_| rival()).min_by_key(score)?;
        let feature = &mut self.features[place as usize];
        feature.turns += 1;
        Some(feature.owner.clone())
    }

    /// An input whose comparisons have not been looked at.
    pub fn next_unstudied(&mut self) -> Option<Rc<Sample>> {
        self.unstudied.pop().map(|(_, place)| self.features[place as usize].owner.clone())
    }

    /// A random input, to take bytes from.
    #[inline]
    pub fn any(&self, rng: &mut SmallRng) -> Option<&Sample> {
        let feature = match self.firsts.choose(rng) {
            Some(&first) if rng.random() => self.features.get(first as usize),
            _ => self.features.choose(rng),
        };
        feature.map(|feature| &*feature.owner)
    }
}
