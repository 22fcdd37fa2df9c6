//! What the two ways of finding a comparison's dependencies have cost: guessing, and the tracer.

use rustc_hash::FxHashMap;
use slalom_model::{Cost, SiteId};

/// What a traced run and each of its events are thought to cost until one was seen.
const TRACE: Cost = Cost(300_000);
const TRACED_EVENT: Cost = Cost(100);

#[derive(Default)]
pub(crate) struct TaintCosts {
    /// For each site, the last guess and the last trace.
    sites: FxHashMap<SiteId, (Cost, Option<Cost>)>,
    /// What tracing would have saved so far, had the tracer been built.
    missed: Cost,
}

impl TaintCosts {
    /// Whether to trace a run up to the `event` at a site. The tracer's `setup` is paid for once
    /// guessing has lost as much.
    pub fn prefers_tracing(&mut self, site: SiteId, event: usize, setup: Cost) -> bool {
        let (guess, trace) = self.sites.get(&site).copied().unwrap_or_default();
        let saving = guess - trace.unwrap_or(TRACE + TRACED_EVENT * event as u64);
        let is_paid = self.missed >= setup;
        self.missed += if is_paid { Cost(0) } else { saving };
        is_paid && saving > Cost(0)
    }

    pub fn note_guess(&mut self, site: SiteId, cost: Cost) {
        self.sites.entry(site).or_default().0 = cost;
    }

    pub fn note_trace(&mut self, site: SiteId, cost: Cost) {
        self.sites.entry(site).or_default().1 = Some(cost);
    }
}
