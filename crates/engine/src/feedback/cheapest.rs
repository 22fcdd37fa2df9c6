//! For each outcome and class of its hit count: how many runs have had it, and the lowest price of
//! one. Replacing inputs by cheaper ones is what keeps the inputs that havoc mutates short.

use std::ops::Range;

use slalom_model::{Program, Termination};

use super::observer::{Observation, Observer};
use crate::feature::{CLASSES, Domain, Feature, Find, Finds};
use crate::values::BYTE_EVENTS;

/// A call that fails hides what it has done on its way, so a run with one has this many times the price.
/// The counters build has a twin.
const FAILURE_FACTOR: u64 = 16;

#[derive(Clone, Copy, Default)]
struct Slot {
    /// A run must be cheaper than this to take the feature over. 0 if no run has had it.
    bar: u32,
    runs: u32,
}

pub(super) struct Cheapest(Vec<Slot>);

impl Cheapest {
    pub fn new(program: &Program) -> Self {
        Self(vec![Slot::default(); program.outcomes() * CLASSES as usize])
    }

    pub fn runs(&self, numbers: Range<u64>) -> u64 {
        numbers.map(|number| u64::from(self.0[number as usize].runs)).sum()
    }
}

impl Observer for Cheapest {
    #[inline]
    fn observe(&mut self, seen: &Observation<'_>, finds: &mut Finds) {
        let (run, coverage) = (seen.run, seen.coverage);
        let work = (run.ending.extra_cost + run.steps.into()).0;
        let price = match run.ending.termination {
            // A run that did not end well gives way to any that does.
            Termination::Limit(_) | Termination::Signal(_) | Termination::Aborted => u32::MAX,
            Termination::Declined => u32::MAX,
            _ => {
                let price = work.saturating_add((BYTE_EVENTS * coverage.bytes_read()) as u64);
                let factor = if run.ending.has_failed_call { FAILURE_FACTOR } else { 1 };
                price.saturating_mul(factor).clamp(1, 1 << 30) as u32
            }
        };
        for (&outcome, &class) in coverage.touched().iter().zip(coverage.classes()) {
            let feature = Feature::counted(Domain::Cheapest, outcome, class.into());
            let slot = &mut self.0[feature.number as usize];
            slot.runs = slot.runs.saturating_add(seen.weight);
            if price <= slot.bar.wrapping_sub(1) {
                slot.bar = price - price / 16;
                finds.bids.push(Find::whole(feature, run.events.len()).priced(price));
            }
        }
    }
}
