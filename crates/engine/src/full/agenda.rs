//! One stage's order of work on the targets: the one that it has spent the least on comes first,
//! so it backs off from those that keep failing and starves none.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::Rng;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;
use slalom_model::Outcome;

use super::pool::Entry;
use super::relevance::Relevance;
use crate::probe::Probe;
use crate::{Aim, Share};

/// Another search's target counts as having had these steps already, and each of its own this many
/// times. So it still gets some, in case that search is slow or gone.
const FOREIGN_STEPS: u64 = 1_000_000;
const FOREIGN_FACTOR: u64 = 6;

/// Each edge between a target and the error counts as this many steps spent, so that a thousand
/// far ones do not all come before a near one.
const EDGE_STEPS: u64 = 20_000;

/// A turn at one target.
pub(crate) struct Turn {
    /// The outcome that is missing.
    pub wanted: Outcome,
    /// An input that reaches its site.
    pub entry: Entry,
    /// How many turns the stage has had at this target.
    pub tries: u32,
}

#[derive(Clone, Copy, Default)]
struct Record {
    spent: u64,
    tries: u32,
    /// How far it is from the error, in a search for that.
    edges: u32,
    /// Whether the closest input has changed since the last turn.
    closer: bool,
    /// Which of the target's places in the queue is the valid one.
    ticket: u64,
}

/// The targets, as one stage sees them.
#[derive(Default)]
pub(crate) struct Agenda {
    queue: BinaryHeap<(Reverse<u64>, u64, Outcome)>,
    records: FxHashMap<Outcome, Record>,
    updates_seen: usize,
    tickets: u64,
    share: Share,
    /// The target of the last turn, its handicap, and what the stage had spent by then.
    current: Option<(Outcome, u64, u64)>,
}

impl Agenda {
    /// The next turn. `spent` is the stage's own clock, by which the last turn is charged.
    /// Targets that do not `suit` the stage are dropped.
    pub fn next(
        &mut self,
        probe: &mut Probe<'_>,
        relevance: &Relevance,
        spent: u64,
        suit: impl Fn(Outcome) -> bool,
    ) -> Option<Turn> {
        let corpus = &probe.known.corpus;
        if corpus.readers.reached.is_empty() {
            return None;
        }
        if std::mem::replace(&mut self.share, probe.share()) != self.share {
            self.queue.clear();
            let targets: Vec<_> = self.records.keys().copied().collect();
            targets.into_iter().for_each(|wanted| self.enqueue(wanted, |_| {}));
        }
        if let Some((wanted, handicap, start)) = self.current.take() {
            self.enqueue(wanted, |record| record.spent += handicap * (spent - start + 1));
        }
        for &wanted in
            &corpus.updates[std::mem::replace(&mut self.updates_seen, corpus.updates.len())..]
        {
            if suit(wanted) {
                let is_aimed = probe.config.aim == Aim::Error;
                let edges = relevance.distance(wanted).filter(|_| is_aimed).unwrap_or(0);
                self.enqueue(wanted, |record| {
                    (record.spent, record.closer) = (record.spent / 2, true);
                    record.edges = edges;
                });
            }
        }
        loop {
            let (_, ticket, wanted) = self.queue.pop()?;
            let Some(record) =
                self.records.get_mut(&wanted).filter(|record| record.ticket == ticket)
            else {
                continue;
            };
            let (Some(target), Some(distance)) =
                (corpus.targets.get(&wanted), relevance.distance(wanted))
            else {
                self.records.remove(&wanted);
                continue;
            };
            let use_closest = std::mem::take(&mut record.closer) || probe.rng.random_ratio(1, 3);
            let entry = target
                .others
                .choose(&mut probe.rng)
                .filter(|_| !use_closest)
                .unwrap_or(&target.closest);
            let cheapest = target.cheapest.as_ref().filter(|_| probe.rng.random_ratio(2, 5));
            let entry = cheapest.map_or(entry, |(cheapest, _)| cheapest);
            record.tries += 1;
            self.current = Some((wanted, 1 + u64::from((distance + 1).ilog2()), spent));
            return Some(Turn { wanted, entry: entry.clone(), tries: record.tries - 1 });
        }
    }

    fn enqueue(&mut self, wanted: Outcome, change: impl FnOnce(&mut Record)) {
        let record = self.records.entry(wanted).or_default();
        change(record);
        self.tickets += 1;
        record.ticket = self.tickets;
        let own = record.spent + EDGE_STEPS * u64::from(record.edges);
        let is_own = self.share.has(wanted.site());
        let place = if is_own { own } else { FOREIGN_STEPS + FOREIGN_FACTOR * own };
        self.queue.push((Reverse(place), self.tickets, wanted));
    }
}
