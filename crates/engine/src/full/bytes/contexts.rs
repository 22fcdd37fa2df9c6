//! Closeness for each calling context. A check in a shared function is soon covered both ways,
//! though the call that matters has never got past it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;
use slalom_model::{Outcome, Program, Run, Site, SiteKind};

use crate::distance::Gauge;

/// The most pairs of an outcome and a context that are known, and the longest input that is kept.
const MAX_PLACES: usize = 1 << 16;
const MAX_BYTES: usize = 1 << 13;
/// How much more a turn counts at a place whose operands have never been seen to move.
const IDLE_COST: u64 = 16;

type Place = (Outcome, u32);
/// An input, and its steps.
type Model = (Rc<[u8]>, usize);

/// What is known of one outcome in one context.
#[derive(Default)]
struct Known {
    /// The lowest rank of its operands, and a bit for each size of distance that was seen.
    rank: u16,
    sizes: u32,
    /// Until the context has had both directions: the input with that rank, and then one for each
    /// size, since the closest may be a dead end.
    models: Vec<Model>,
    spent: u64,
}

/// The comparisons that have gone only one way in some context.
#[derive(Default)]
pub(crate) struct Contexts {
    /// For each site that compares, how its events are measured.
    gauges: Vec<Option<Gauge>>,
    places: FxHashMap<Place, Known>,
    /// By what was spent on them, and the latest first. An entry is stale if that has changed.
    queue: BinaryHeap<(Reverse<u64>, u64, Place)>,
    tickets: u64,
}

impl Contexts {
    /// Keeps an input for each context in which its run comes closer, or to a new distance.
    pub fn observe(&mut self, program: &Program, input: &[u8], run: &Run<'_>) {
        if self.gauges.is_empty() {
            let gauge =
                |site: &Site| matches!(site.kind, SiteKind::Compare(_)).then(|| Gauge::of(site));
            self.gauges = program.sites.iter().map(gauge).collect();
        }
        let mut kept: Option<Rc<[u8]>> = None;
        for event in if input.len() <= MAX_BYTES { run.events } else { &[] } {
            let Some(gauge) = self.gauges[event.outcome.site() as usize] else { continue };
            let (place, rank) = ((event.outcome, event.context), gauge.rank(event));
            // A rank is the top of a float, whose exponent gives the size.
            let size = 1 << (rank >> 4).saturating_sub(126).min(31);
            let is_news = match self.places.get(&place) {
                Some(known) => rank < known.rank || known.sizes & size == 0,
                None => self.places.len() < MAX_PLACES,
            };
            if is_news {
                let input = kept.get_or_insert_with(|| input.into()).clone();
                self.keep(place, (rank, size), (input, run.steps as usize));
            }
        }
    }

    #[cold]
    fn keep(&mut self, place: Place, (rank, size): (u16, u32), model: Model) {
        let settled = || Known { sizes: u32::MAX, ..Known::default() };
        if let Some(other) = self.places.get_mut(&(place.0.opposite(), place.1)) {
            *other = settled();
            self.places.insert(place, settled());
            return;
        }
        let first = || Known { rank, sizes: size, models: vec![model.clone()], spent: 0 };
        let known = self.places.entry(place).or_insert_with(first);
        if rank < known.rank {
            (known.rank, known.models[0]) = (rank, model.clone());
        }
        if known.sizes & size == 0 {
            known.sizes |= size;
            known.models.push(model);
        }
        known.spent /= 2;
        self.tickets += 1;
        self.queue.push((Reverse(known.spent), self.tickets, place));
    }

    /// An input of the place that has had the least. `cost` says what a turn counts at an outcome,
    /// or `None` if its other direction is of no use.
    pub fn next(
        &mut self,
        cost: impl Fn(Outcome) -> Option<u64>,
        rng: &mut SmallRng,
    ) -> Option<Model> {
        loop {
            let (Reverse(spent), ticket, place) = self.queue.pop()?;
            if let Some(known) = self.places.get_mut(&place)
                && known.spent == spent
                && !known.models.is_empty()
                && let Some(cost) = cost(place.0)
            {
                known.spent += if known.models.len() > 1 { cost } else { IDLE_COST * cost };
                self.queue.push((Reverse(known.spent), ticket, place));
                let models =
                    if rng.random_ratio(1, 3) { &known.models[..1] } else { &known.models };
                return models.choose(rng).cloned();
            }
        }
    }
}
