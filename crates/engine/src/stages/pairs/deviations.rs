//! Where the evaluations of a decision in a run leave the steps that are wanted.

use rustc_hash::FxHashMap;
use slalom_model::Trace;
use slalom_model::mcdc::{Decision, Step};

/// The first unwanted step of one evaluation.
#[derive(Clone, Copy)]
pub(super) struct Deviation {
    /// How many steps come before it.
    pub agreeing: usize,
    /// The index of its condition's event.
    pub event: usize,
}

/// The deviations that come after a read, in the order in which their evaluations end.
pub(super) fn deviations(trace: &Trace, decision: &Decision, wanted: &[Step]) -> Vec<Deviation> {
    let mut positions = FxHashMap::default();
    for (position, step) in wanted.iter().enumerate() {
        let sites = &decision.conditions[step.condition].sites;
        positions.extend(sites.iter().map(|&site| (site, position)));
    }
    let start = trace.input.fields.first().map_or(usize::MAX, |field| field.event as usize);
    // Each calling context has its own latest events, since a condition can call its own function.
    let (mut latest, mut agreements) = (FxHashMap::default(), FxHashMap::default());
    let mut found = Vec::new();
    for (index, event) in trace.events.iter().enumerate().skip(start) {
        let site = event.outcome.site();
        if let Some(&position) = positions.get(&site) {
            latest.insert((event.context, position), index);
        } else if decision.vectors.contains(&site) {
            let agreeing = *agreements.entry(site).or_insert_with(|| {
                decision.steps(site).iter().zip(wanted).take_while(|(a, b)| a == b).count()
            });
            let own = latest.remove(&(event.context, agreeing));
            found.extend(own.map(|event| Deviation { agreeing, event }));
        }
    }
    found
}
