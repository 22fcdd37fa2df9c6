//! What is known of the decisions that have gone only one way, for the report.

use rustc_hash::FxHashMap;
use slalom_model::{Event, Obstacle, Outcome, Program, SiteId};

use crate::distance::Gauge;

#[derive(Default)]
pub(crate) struct Obstacles {
    /// For each outcome that was seen, the rank and the operands of its closest event.
    closest: FxHashMap<Outcome, (u16, u64, u64)>,
    /// Whether a site's operands were ever found to depend on input.
    dependence: FxHashMap<SiteId, bool>,
}

impl Obstacles {
    /// Takes note of an event that may be its outcome's closest.
    pub fn see(&mut self, program: &Program, event: &Event) {
        let site = program.site(event.outcome);
        if site.is_decision() {
            let seen = (Gauge::of(site).rank(event), event.left, event.right);
            let closest = self.closest.entry(event.outcome).or_insert(seen);
            if seen.0 < closest.0 {
                *closest = seen;
            }
        }
    }

    /// Takes note of whether one visit of a site depends on input.
    pub fn note_dependence(&mut self, site: SiteId, depends: bool) {
        *self.dependence.entry(site).or_default() |= depends;
    }

    /// One obstacle for each outcome that `is_missing` and whose opposite was seen.
    pub fn list(&self, is_missing: impl Fn(Outcome) -> bool) -> Vec<Obstacle> {
        let one_sided = self.closest.iter().filter(|(seen, _)| is_missing(seen.opposite()));
        let mut obstacles: Vec<_> = one_sided
            .map(|(seen, &(_, left, right))| Obstacle {
                outcome: seen.opposite(),
                closest: (left, right),
                depends_on_input: self.dependence.get(&seen.site()).copied(),
            })
            .collect();
        obstacles.sort_unstable_by_key(|obstacle| obstacle.outcome);
        obstacles
    }
}
