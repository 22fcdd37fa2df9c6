//! Feedback from how long runs are.

use rustc_hash::FxHashSet;
use slalom_model::{Outcome, Termination};

use super::observer::{Observation, Observer};
use crate::feature::{Domain, Find, Finds};

/// Runs that a limit has ended, which may get further with a higher one.
pub(super) struct Overruns;

impl Observer for Overruns {
    fn observe(&mut self, seen: &Observation<'_>, finds: &mut Finds) {
        if let Some(site) = seen.batch.overrun(seen.run, seen.limits) {
            let length = seen.run.events.len().min(seen.limits.trace as usize);
            finds.bids.push(Find::whole(Domain::Overrun.feature(site.into()), length));
        }
    }
}

/// New outcomes that come after the end of the longest trace.
#[derive(Default)]
pub(super) struct PastTrace(FxHashSet<Outcome>);

impl Observer for PastTrace {
    fn observe(&mut self, seen: &Observation<'_>, finds: &mut Finds) {
        let later = seen.run.later_outcomes.iter().map(|&(outcome, _)| outcome);
        let new =
            later.filter(|&outcome| !seen.coverage.has_seen(outcome) && self.0.insert(outcome));
        if let Some(outcome) = new.last() {
            // A trace that has the outcome takes the feature over.
            let find =
                Find::whole(Domain::Outcome.feature(outcome.0.into()), seen.run.events.len());
            finds.bids.push(find.priced(1));
        }
    }
}

/// The run that has got furthest, which is where a chain of guards is best taken up.
pub(super) struct Longest;

impl Observer for Longest {
    fn observe(&mut self, seen: &Observation<'_>, finds: &mut Finds) {
        if seen.is_longest {
            let feature = Domain::Longest.feature(0);
            match seen.run.ending.termination {
                Termination::Limit(_) => finds.obsolete.push(feature),
                _ => finds.bids.push(Find::whole(feature, seen.run.events.len())),
            }
        }
    }
}
