//! For each target and each test vector, a reservoir sample of the kept inputs that reach it.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use slalom_model::{Program, SiteKind};

use super::observer::{Observation, Observer};
use crate::feature::{ALTERNATIVES, Domain, Feature, Find, Finds};
use crate::knobs::OFFER_ALTERNATIVE;

/// The sample stays open to new inputs, as if no more than this many had been offered.
const MAX_OFFERS: u8 = 8 * ALTERNATIVES as u8;

pub(super) struct Alternatives {
    /// For each outcome, how many inputs it was offered as a target.
    offers: Vec<u8>,
    rng: SmallRng,
}

impl Alternatives {
    pub fn new(program: &Program, seed: u64) -> Self {
        Self { offers: vec![0; program.outcomes()], rng: SmallRng::seed_from_u64(!seed) }
    }
}

impl Observer for Alternatives {
    fn observe(&mut self, seen: &Observation<'_>, finds: &mut Finds) {
        let is_new = |find: &Find| matches!(find.feature.domain, Domain::Outcome | Domain::Vector);
        let has_outcome = finds.bids.iter().any(is_new);
        if finds.bids.is_empty() || !(has_outcome || OFFER_ALTERNATIVE.hits(&mut self.rng)) {
            return;
        }
        let length = finds.kept_length(seen.run.events.len());
        for wanted in seen.coverage.touched().iter().map(|outcome| outcome.opposite()) {
            let site = seen.program.site(wanted);
            if seen.coverage.has_seen(wanted)
                || !(site.is_decision()
                    || matches!(site.kind, SiteKind::Library | SiteKind::Vector { .. }))
            {
                continue;
            }
            let offers = &mut self.offers[wanted.index()];
            *offers = (*offers + 1).min(MAX_OFFERS);
            let offers = u64::from(*offers);
            let slot =
                if offers <= ALTERNATIVES { offers - 1 } else { self.rng.random_range(0..offers) };
            if slot < ALTERNATIVES {
                finds.bids.push(Find::whole(Feature::alternative(wanted, slot), length));
            }
        }
    }
}
