//! Distances for each calling context. A check in a shared function is soon covered both ways,
//! though the call that matters has never got past it.

use rustc_hash::FxHashMap;
use slalom_model::{Event, Metric, Outcome, Program, Site, SiteKind};

use super::observer::{Observation, Observer};
use crate::feature::{CONTEXT_SLOTS, Feature, Find, Finds};

/// The most pairs of an outcome and a context that are known, and the longest input that is kept.
const MAX_PLACES: usize = 1 << 16;
const MAX_BYTES: usize = 1 << 13;

/// The lowest rank of one outcome's operands in one context, and a bit for each size of distance
/// that was seen. Each size keeps an input, since the closest may be a dead end.
#[derive(Clone, Copy)]
struct Known {
    rank: u16,
    sizes: u32,
}

/// Nothing is new in a context that has had both directions.
const COVERED: Known = Known { rank: 0, sizes: u32::MAX };

pub(super) struct Contexts {
    /// For each site that compares, how its events are measured.
    metrics: Vec<Option<Metric>>,
    places: FxHashMap<u64, Known>,
}

impl Contexts {
    pub fn new(program: &Program) -> Self {
        let metric =
            |site: &Site| matches!(site.kind, SiteKind::Compare(_)).then(|| Metric::of(site));
        Self { metrics: program.sites.iter().map(metric).collect(), places: FxHashMap::default() }
    }

    #[cold]
    fn keep(&mut self, event: &Event, rank: u16, size: u32, length: usize, finds: &mut Finds) {
        let [own, other] = [event.outcome, event.outcome.opposite()].map(|it| place(it, event));
        if let Some(known) = self.places.get_mut(&other) {
            *known = COVERED;
            self.places.insert(own, COVERED);
            let all = (0..CONTEXT_SLOTS).map(|slot| Feature::context(other, slot));
            finds.bids.retain(|find| !all.clone().any(|feature| feature == find.feature));
            finds.obsolete.extend(all);
            return;
        }
        let known = self.places.entry(own).or_insert(Known { rank: u16::MAX, sizes: 1 << size });
        if rank < known.rank {
            known.rank = rank;
            finds.bids.push(Find::whole(Feature::context(own, 0), length).priced(rank.into()));
        }
        if known.sizes & 1 << size == 0 {
            known.sizes |= 1 << size;
            finds.bids.push(Find::whole(Feature::context(own, u64::from(size) + 1), length));
        }
    }
}

impl Observer for Contexts {
    fn observe(&mut self, seen: &Observation<'_>, finds: &mut Finds) {
        let events = if seen.coverage.bytes_read() <= MAX_BYTES { seen.run.events } else { &[] };
        for event in events {
            let Some(metric) = self.metrics[event.outcome.site() as usize] else { continue };
            // A rank is the top of a float, whose exponent gives the size.
            let rank = metric.rank(event);
            let size = u32::from(rank >> 4).saturating_sub(126).min(31);
            let is_new = match self.places.get(&place(event.outcome, event)) {
                Some(known) => rank < known.rank || known.sizes & 1 << size == 0,
                None => self.places.len() < MAX_PLACES,
            };
            if is_new {
                self.keep(event, rank, size, events.len(), finds);
            }
        }
    }

    fn is_costly(&self) -> bool {
        true
    }
}

fn place(outcome: Outcome, event: &Event) -> u64 {
    u64::from(outcome.0) << 32 | u64::from(event.context)
}
