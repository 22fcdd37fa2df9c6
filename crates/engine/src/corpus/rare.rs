//! The order in which inputs with bytes are mutated: those with rare features first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;

use super::entry::Entry;
use super::table::Table;
use crate::feature::CLASSES;
use crate::knobs::RareAmong;
use crate::values::{BYTE_EVENTS, log_uniform};

/// How many features compete for one turn, and how many if they are among the latest.
const RIVALS: usize = 6;
const LATEST_RIVALS: usize = 2;
/// How many outcomes count as the latest, as a power of two.
const LATEST_BITS: u32 = 7;

/// The features of the domain `Cheapest`, by their numbers.
#[derive(Default)]
pub(super) struct Rare {
    /// All of them in the order found, and those that were the first of their outcomes.
    all: Vec<u64>,
    firsts: Vec<u64>,
    turns: FxHashMap<u64, u32>,
    /// One for each run that had new ones, the most promising first.
    unvisited: BinaryHeap<(Reverse<u32>, usize)>,
    best_of_run: Option<(Reverse<u32>, usize)>,
}

impl Rare {
    pub fn add(&mut self, number: u64, price: u32) {
        let is_first = !siblings(number).any(|other| self.turns.contains_key(&other));
        self.firsts.extend(is_first.then_some(number));
        let rank = if is_first { price / 16 } else { price };
        self.best_of_run = self.best_of_run.max(Some((Reverse(rank), self.all.len())));
        self.all.push(number);
        self.turns.insert(number, 0);
    }

    /// Says that all of a run's features were added.
    pub fn end_run(&mut self) {
        self.unvisited.extend(self.best_of_run.take());
    }

    pub fn next_unvisited(&mut self) -> Option<u64> {
        self.unvisited.pop().map(|(_, index)| self.all[index])
    }

    #[inline]
    pub fn any(&self, rng: &mut SmallRng) -> Option<u64> {
        if rng.random() { &self.firsts } else { &self.all }.choose(rng).copied()
    }

    /// The winner of a tournament among a few features.
    pub fn next<'t>(
        &mut self,
        table: &'t Table,
        runs: impl Fn(Range<u64>) -> u64,
        rng: &mut SmallRng,
    ) -> Option<&'t Entry> {
        let among = RareAmong::pick(rng);
        let rivals = if among == RareAmong::LatestOutcomes { LATEST_RIVALS } else { RIVALS };
        let rivals = (0..rivals).filter_map(|_| {
            let number = self.draw(among, rng)?;
            Some((number, table.get(number)?.0))
        });
        let (number, entry) = rivals.min_by_key(|&(number, entry)| {
            let runs = runs(if among == RareAmong::Features {
                number..number + 1
            } else {
                siblings(number)
            });
            let cost = (entry.length + BYTE_EVENTS * entry.input.bytes.len() + 100) as f32;
            ((self.turns[&number] + 1) as f32 * (runs as f32).powf(0.75) * cost.sqrt()).to_bits()
        })?;
        *self.turns.entry(number).or_default() += 1;
        Some(entry)
    }

    fn draw(&self, among: RareAmong, rng: &mut SmallRng) -> Option<u64> {
        let first = *match among {
            RareAmong::Features => return self.all.choose(rng).copied(),
            RareAmong::LatestOutcomes => {
                let back = log_uniform(self.firsts.len().max(1).ilog2().min(LATEST_BITS), rng);
                self.firsts.iter().rev().nth(back as usize)?
            }
            RareAmong::Outcomes => self.firsts.choose(rng)?,
        };
        let mut seen = siblings(first).filter(|number| self.turns.contains_key(number));
        Some(seen.nth(log_uniform(4, rng) as usize).unwrap_or(first))
    }
}

/// The features of the same outcome.
fn siblings(number: u64) -> Range<u64> {
    let start = number - number % CLASSES;
    start..start + CLASSES
}
