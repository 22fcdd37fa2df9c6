//! Closeness for each calling context. A check in a shared function is soon covered both ways,
//! though the call that matters has never got past it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use slalom_model::{Outcome, Program, Run, Site, SiteKind};

use crate::distance::Gauge;

/// The most pairs of an outcome and a context that are known, and the longest input that is kept.
const MAX_PLACES: usize = 1 << 16;
const MAX_BYTES: usize = 1 << 13;
/// How much more a turn counts at a place where no run has ever come closer.
const IDLE_COST: u32 = 8;

type Place = (Outcome, u32);

/// The best that is known of one outcome in one context.
struct Best {
    /// The lowest rank of its operands, or 0 once the context has had both directions.
    rank: u16,
    /// While only this direction is known: the input with that rank, and its steps.
    closest: Option<(Rc<[u8]>, usize)>,
    has_moved: bool,
    turns: u32,
}

/// The comparisons that have gone only one way in some context.
#[derive(Default)]
pub(crate) struct Contexts {
    /// For each site that compares, how its events are measured.
    gauges: Vec<Option<Gauge>>,
    places: FxHashMap<Place, Best>,
    /// By their turns, and the latest first. An entry is stale if its place has other turns.
    queue: BinaryHeap<(Reverse<u32>, u64, Place)>,
    tickets: u64,
}

impl Contexts {
    /// Keeps an input for each context in which its run comes closer than any before.
    pub fn observe(&mut self, program: &Program, input: &[u8], run: &Run<'_>) {
        if self.gauges.is_empty() {
            let gauge =
                |site: &Site| matches!(site.kind, SiteKind::Compare(_)).then(|| Gauge::of(site));
            self.gauges = program.sites.iter().map(gauge).collect();
        }
        let mut kept: Option<Rc<[u8]>> = None;
        for event in if input.len() <= MAX_BYTES { run.events } else { &[] } {
            let Some(gauge) = self.gauges[event.outcome.site() as usize] else { continue };
            let place = (event.outcome, event.context);
            let known = self.places.get(&place).map(|best| best.rank);
            let is_full = self.places.len() >= MAX_PLACES;
            if known.map_or(is_full, |rank| rank == 0 || gauge.rank(event) >= rank) {
                continue;
            }
            let mut best = Best { rank: 0, closest: None, has_moved: known.is_some(), turns: 0 };
            if let Some(other) = self.places.get_mut(&(event.outcome.opposite(), event.context)) {
                (other.rank, other.closest) = (0, None);
            } else {
                let input = kept.get_or_insert_with(|| input.into()).clone();
                (best.rank, best.closest) = (gauge.rank(event), Some((input, run.steps as usize)));
                self.tickets += 1;
                self.queue.push((Reverse(0), self.tickets, place));
            }
            self.places.insert(place, best);
        }
    }

    /// The closest input of the place that has had the fewest turns since it last came closer, and
    /// its steps. Only outcomes that are `wanted` count.
    pub fn next(&mut self, wanted: impl Fn(Outcome) -> bool) -> Option<(Rc<[u8]>, usize)> {
        loop {
            let (Reverse(turns), ticket, place) = self.queue.pop()?;
            if let Some(best) = self.places.get_mut(&place)
                && best.turns == turns
                && best.closest.is_some()
                && wanted(place.0.opposite())
            {
                best.turns += if best.has_moved { 1 } else { IDLE_COST };
                self.queue.push((Reverse(best.turns), ticket, place));
                return best.closest.clone();
            }
        }
    }
}
