//! The features of one domain, and their inputs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use slalom_model::Cost;

use super::entry::Entry;
use crate::feature::{Find, Rules};

/// Each event of an entry counts as this much work that it has had, so that short ones come first.
const LENGTH_HANDICAP: u64 = 64;

pub(super) struct Table {
    rules: Rules,
    /// Each feature's entry, and its price.
    entries: FxHashMap<u64, (Entry, u32)>,
    /// The work that an entry has had, its place in the order of arrival, and its feature. The
    /// least served comes first, and of those the latest.
    queue: BinaryHeap<(Reverse<Cost>, u64, u64)>,
    log: Vec<u64>,
    added: u64,
}

impl Table {
    pub fn new(rules: Rules) -> Self {
        let (entries, queue, log, added) = Default::default();
        Self { rules, entries, queue, log, added }
    }

    pub fn wants(&self, find: &Find) -> bool {
        match self.entries.get(&find.feature.number) {
            Some(&(_, price)) => self.rules.keeps_latest || find.price < price,
            None => self.rules.is_queued || self.entries.len() < self.rules.capacity,
        }
    }

    /// Gives a feature to an entry. Returns whether it had none.
    pub fn insert(&mut self, number: u64, entry: Entry, price: u32) -> bool {
        let rules = self.rules;
        self.added += 1;
        if rules.is_queued {
            if self.queue.len() >= rules.capacity {
                self.halve_queue();
            }
            let handicap = Cost::of_events(entry.length) * LENGTH_HANDICAP;
            self.queue.push((Reverse(handicap), self.added, number));
        }
        let input = Rc::as_ptr(&entry.input);
        let old = self.entries.insert(number, (entry, price));
        if rules.is_logged && old.as_ref().is_none_or(|(old, _)| Rc::as_ptr(&old.input) != input) {
            self.log.push(number);
        }
        old.is_none()
    }

    pub fn shorten(&mut self, find: &Find, entry: Entry) {
        let Some((own, price)) = self.entries.get_mut(&find.feature.number) else { return };
        if find.price <= *price && entry.input.bytes.len() < own.input.bytes.len() {
            *own = entry;
        }
    }

    pub fn get(&self, number: u64) -> Option<(&Entry, u32)> {
        self.entries.get(&number).map(|(entry, price)| (entry, *price))
    }

    pub fn remove(&mut self, number: u64) -> Option<Entry> {
        self.entries.remove(&number).map(|(entry, _)| entry)
    }

    pub fn numbers(&self) -> impl Iterator<Item = u64> {
        self.entries.keys().copied()
    }

    pub fn added(&self) -> u64 {
        self.added
    }

    pub fn log(&self) -> &[u64] {
        &self.log
    }

    /// The entry whose turn it is. `cost` says how much work it is about to get.
    pub fn next(&mut self, cost: impl FnOnce(&Entry) -> Cost) -> Option<Entry> {
        loop {
            let (Reverse(spent), arrival, number) = self.queue.pop()?;
            if let Some((entry, _)) = self.entries.get(&number) {
                self.queue.push((Reverse(spent + cost(entry)), arrival, number));
                return Some(entry.clone());
            }
        }
    }

    /// Some entry of the queue, whatever it has had.
    pub fn any(&self, random: u32) -> Option<&Entry> {
        let (.., number) =
            self.queue.as_slice()[(random as usize).checked_rem(self.queue.len())?];
        self.get(number).map(|(entry, _)| entry)
    }

    /// Drops half of the inputs, if the rules allow that.
    pub fn evict(&mut self) {
        match (self.rules.is_evictable, self.rules.is_queued) {
            (true, true) => self.halve_queue(),
            (true, false) => self.entries.retain(|number, _| number % 2 == 0),
            (false, _) => {}
        }
    }

    /// Drops the half that is the longest or has had the most work.
    fn halve_queue(&mut self) {
        let mut dropped = std::mem::take(&mut self.queue).into_sorted_vec();
        self.queue = dropped.split_off(dropped.len() / 2).into();
        let kept = self.queue.iter().filter_map(|&(.., number)| self.entries.remove_entry(&number));
        self.entries = kept.collect();
    }
}
