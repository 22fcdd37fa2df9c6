//! Keeps inputs that run changed code in new ways: with new hit counts around it, and with operands
//! of new sizes in its comparisons.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};
use slalom_model::{Program, Termination};

use super::observer::{Observation, Observer};
use crate::feature::{Domain, Find, Finds};

/// Sites are numbered in the order of the source, so this many on each side of a change are near it.
const NEAR_SITES: usize = 24;
/// The most features that are told apart.
const MAX_FEATURES: usize = 1 << 16;

pub(super) struct Changes {
    /// By outcome.
    is_changed: Vec<bool>,
    /// By site.
    is_near: Vec<bool>,
    seen: FxHashSet<u64>,
}

impl Changes {
    pub fn new(program: &Program) -> Self {
        let (mut is_changed, mut is_near) =
            (vec![false; program.outcomes()], vec![false; program.sites.len()]);
        for outcome in &program.changed {
            let site = outcome.site() as usize;
            is_changed[outcome.index()] = true;
            is_near[site.saturating_sub(NEAR_SITES)..program.sites.len().min(site + NEAR_SITES)]
                .fill(true);
        }
        Self { is_changed, is_near, seen: FxHashSet::default() }
    }
}

impl Observer for Changes {
    fn observe(&mut self, seen: &Observation<'_>, finds: &mut Finds) {
        let (run, touched) = (seen.run, seen.coverage.touched());
        let termination = run.ending.termination;
        if self.seen.len() >= MAX_FEATURES
            || termination.is_crash()
            || matches!(termination, Termination::Limit(_))
            || !touched.iter().any(|outcome| self.is_changed[outcome.index()])
        {
            return;
        }
        let counts = touched.iter().zip(seen.coverage.classes());
        let counts = counts.filter(|(outcome, _)| self.is_near[outcome.site() as usize]);
        let counts = counts.map(|(outcome, class)| FxBuildHasher.hash_one((outcome, class)));
        let events = run.events.iter().filter(|event| self.is_changed[event.outcome.index()]);
        let sizes = events.map(|event| {
            FxBuildHasher.hash_one((
                event.outcome,
                event.left.abs_diff(event.right).leading_zeros(),
                0,
            ))
        });
        let new = counts.chain(sizes).filter(|&number| self.seen.insert(number)).min();
        finds.bids.extend(
            new.map(|number| Find::whole(Domain::Changed.feature(number), run.events.len())),
        );
    }
}
