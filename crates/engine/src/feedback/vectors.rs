//! Feedback from the MC/DC test vectors that a run has.

use slalom_model::{Outcome, Program};

use super::observer::{Observation, Observer};
use crate::feature::{Feature, Find, Finds};

pub(super) struct Vectors {
    /// For each site, whether it is a vector that has no input.
    is_missing: Vec<bool>,
}

impl Vectors {
    pub fn new(program: &Program) -> Self {
        let sites = 0..program.sites.len() as u32;
        Self { is_missing: sites.map(|site| program.decision_of(site).is_some()).collect() }
    }
}

impl Observer for Vectors {
    fn observe(&mut self, seen: &Observation<'_>, finds: &mut Finds) {
        // The corpus does not take a sequence of calls that crashes.
        if !seen.program.calls.is_empty() && seen.run.ending.termination.is_crash() {
            return;
        }
        let events = seen.run.events;
        for vector in seen.coverage.touched().iter().map(|outcome| outcome.site()) {
            if std::mem::take(&mut self.is_missing[vector as usize]) {
                let first = events.iter().position(|it| it.outcome == Outcome::new(vector, false));
                let find = |event| Find::around(Feature::vector(vector), event, events.len());
                finds.bids.extend(first.map(find));
            }
        }
    }
}
