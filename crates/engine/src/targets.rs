//! One stage's order of work on the targets: the one that it has spent the least on comes first,
//! so it backs off from those that keep failing and starves none.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::seq::IteratorRandom;
use rustc_hash::FxHashMap;
use slalom_model::search::Aim;
use slalom_model::{Cost, Outcome};

use crate::corpus::Entry;
use crate::feature::{ALTERNATIVES, Domain, Feature};
use crate::knobs::{TARGET_CHEAPEST, TARGET_CLOSEST};
use crate::runner::Runner;
use crate::team::Share;

/// Another search's target counts as having cost this much already, and what it does cost counts
/// this many times. So it still gets some work, in case that search is slow or gone.
const FOREIGN_COST: Cost = Cost(1_000_000);
const FOREIGN_FACTOR: u64 = 6;
/// Each edge between a target and the error counts as this much, so that a thousand far targets do
/// not all come before a near one.
const EDGE_COST: Cost = Cost(20_000);

/// An outcome that no run has had, at a site that one has reached.
pub(crate) struct Target {
    pub wanted: Outcome,
    /// An input that reaches its site.
    pub entry: Entry,
    /// How many turns the stage has had at it.
    pub tries: u32,
}

#[derive(Clone, Copy, Default)]
struct Record {
    spent: Cost,
    tries: u32,
    /// How far it is from the error or from changed code, in a search for those.
    edges: u32,
    /// Whether the closest input has changed since the last turn.
    is_closer: bool,
    /// Which of the target's places in the queue is the valid one.
    ticket: u64,
}

/// The targets, as one stage sees them.
#[derive(Default)]
pub(crate) struct TargetQueue {
    queue: BinaryHeap<(Reverse<Cost>, u64, Outcome)>,
    records: FxHashMap<Outcome, Record>,
    cursor: usize,
    tickets: u64,
    share: Share,
    /// The target of the last turn, its handicap, and what had been spent by then.
    current: Option<(Outcome, u64, Cost)>,
}

impl TargetQueue {
    /// The target of this turn, for a stage that spends all of its turns on targets.
    pub fn next(&mut self, runner: &mut Runner<'_>) -> Option<Target> {
        self.next_of(runner, runner.stage_cost(), |_| true)
    }

    /// The next of the targets that `suit` a stage. `spent` is what it has spent on targets so
    /// far, from which the last one's cost follows.
    pub fn next_of(
        &mut self,
        runner: &mut Runner<'_>,
        spent: Cost,
        suit: impl Fn(Outcome) -> bool,
    ) -> Option<Target> {
        runner.readers().reached().first()?;
        self.catch_up(runner, spent, suit);
        let (corpus, rng) = (runner.corpus(), &mut runner.rng());
        loop {
            let (_, ticket, wanted) = self.queue.pop()?;
            let record = self.records.get_mut(&wanted).filter(|record| record.ticket == ticket);
            let Some(record) = record else { continue };
            let Some((closest, distance)) =
                corpus.get(Feature::distance(wanted)).zip(runner.distance_to_goal(wanted))
            else {
                self.records.remove(&wanted);
                continue;
            };
            let use_closest = std::mem::take(&mut record.is_closer) || TARGET_CLOSEST.hits(rng);
            let others =
                (0..ALTERNATIVES).filter_map(|slot| corpus.get(Feature::alternative(wanted, slot)));
            let other = others.choose(rng).filter(|_| !use_closest);
            let cheapest = corpus.cheapest(wanted.opposite()).filter(|_| TARGET_CHEAPEST.hits(rng));
            let entry = cheapest.or(other).unwrap_or(closest).clone();
            record.tries += 1;
            let handicap = 1 + (distance + 1).ilog2() + runner.handicap_from_change(wanted);
            self.current = Some((wanted, handicap.into(), spent));
            runner.work_on(wanted.site(), Some(wanted));
            return Some(Target { wanted, entry, tries: record.tries - 1 });
        }
    }

    /// Charges the last target, and takes in those that are new or have come closer.
    fn catch_up(&mut self, runner: &Runner<'_>, spent: Cost, suit: impl Fn(Outcome) -> bool) {
        if std::mem::replace(&mut self.share, runner.share()) != self.share {
            self.queue.clear();
            let targets: Vec<_> = self.records.keys().copied().collect();
            targets.into_iter().for_each(|wanted| self.enqueue(wanted, |_| {}));
        }
        if let Some((wanted, handicap, start)) = self.current.take() {
            self.enqueue(wanted, |record| record.spent += (spent - start + Cost(1)) * handicap);
        }
        let changes = runner.corpus().changes(Domain::Distance, &mut self.cursor);
        for wanted in changes.iter().map(|&number| Outcome(number as u32)).filter(|&it| suit(it)) {
            let edges =
                runner.distance_to_goal(wanted).filter(|_| runner.config().aim == Aim::Error);
            self.enqueue(wanted, |record| {
                (record.spent, record.is_closer) = (record.spent / 2, true);
                record.edges = edges.unwrap_or(runner.handicap_from_change(wanted));
            });
        }
    }

    fn enqueue(&mut self, wanted: Outcome, change: impl FnOnce(&mut Record)) {
        let record = self.records.entry(wanted).or_default();
        change(record);
        self.tickets += 1;
        record.ticket = self.tickets;
        let own = record.spent + EDGE_COST * u64::from(record.edges);
        let is_own = self.share.has(wanted.site());
        let place = if is_own { own } else { FOREIGN_COST + own * FOREIGN_FACTOR };
        self.queue.push((Reverse(place), self.tickets, wanted));
    }
}
