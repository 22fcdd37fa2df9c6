//! A bounded set of kept inputs that shares the search's time fairly among them.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::rc::Rc;

use crate::input::{Field, Input};

/// A kept input, and the place in its run that it was kept for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entry {
    pub input: Rc<Input>,
    /// The index of the event that was news.
    pub event: usize,
    /// How many of the run's events are of interest.
    pub steps: usize,
}

impl Entry {
    /// The values that are read within the events of interest.
    pub fn fields(&self) -> &[Field] {
        self.input.fields_before(self.steps)
    }

    /// The bytes of the first `count` values.
    pub fn prefix(&self, count: usize) -> &[u8] {
        let end = self
            .input
            .fields
            .get(count)
            .map_or(self.input.bytes.len(), |field| field.offset as usize);
        &self.input.bytes[..end]
    }

    /// How many values are read before the news.
    pub fn focus(&self) -> usize {
        self.input.fields_before(self.event).len()
    }
}

struct Waiting {
    /// The steps spent on it, and a handicap for its length.
    spent: u64,
    /// Its number in the order of arrival.
    number: u64,
    entry: Entry,
}

impl Ord for Waiting {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.spent, self.number).cmp(&(self.spent, other.number))
    }
}

impl PartialOrd for Waiting {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Waiting {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

impl Eq for Waiting {}

/// Entries, the one that has had the least time first.
pub(crate) struct Pool {
    waiting: BinaryHeap<Waiting>,
    capacity: usize,
    /// How many entries it was ever given.
    pub added: u64,
}

impl Pool {
    pub fn new(capacity: usize) -> Self {
        Self { waiting: BinaryHeap::new(), capacity, added: 0 }
    }

    pub fn add(&mut self, entry: Entry) {
        if self.waiting.len() >= self.capacity {
            self.halve();
        }
        self.added += 1;
        self.waiting.push(Waiting { spent: 64 * entry.steps as u64, number: self.added, entry });
    }

    /// The entry whose turn it is. `cost` says how many steps will be spent on it.
    pub fn next(&mut self, cost: impl FnOnce(&Entry) -> u64) -> Option<Entry> {
        let mut first = self.waiting.peek_mut()?;
        first.spent += cost(&first.entry);
        Some(first.entry.clone())
    }

    /// Some entry, whatever it has had.
    pub fn any(&self, random: usize) -> Option<&Entry> {
        let all = self.waiting.as_slice();
        all.get(random.checked_rem(all.len())?).map(|waiting| &waiting.entry)
    }

    /// Drops the half that is the longest or has had the most time.
    pub fn halve(&mut self) {
        let mut all = std::mem::take(&mut self.waiting).into_sorted_vec();
        self.waiting = all.split_off(all.len() / 2).into();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_and_new_entries_come_first_and_none_starves() {
        let mut pool = Pool::new(8);
        for (event, steps) in [(0, 10), (1, 1), (2, 1)] {
            pool.add(Entry { event, steps, ..Entry::default() });
        }
        let turns = [(); 5].map(|()| pool.next(|_| 400).unwrap().event);
        assert_eq!(turns, [2, 1, 2, 1, 0]);
    }

    #[test]
    fn a_pool_stays_within_its_capacity() {
        let mut pool = Pool::new(8);
        (0..100).for_each(|steps| pool.add(Entry { steps, ..Entry::default() }));
        assert!(pool.waiting.len() <= 8);
        assert_eq!(pool.next(|_| 0).unwrap().steps, 0);
    }
}
