//! Havoc: random edits of the bytes of kept inputs, in bulk.

mod contexts;

use slalom_model::Cost;
use slalom_model::search::Stop;

use self::contexts::ContextQueue;
use crate::bytes::{Parent, byte_mutants, run_mutants};
use crate::corpus::Entry;
use crate::knobs::{HAVOC_ENTRY, HAVOC_FIXES_CHECKSUMS, HAVOC_WATCHES_CONTEXTS, HavocSource};
use crate::runner::Runner;
use crate::stage::Stage;
use crate::targets::TargetQueue;

/// What a turn counts for in a queue, beside its input's length.
const TURN_EVENTS: usize = 100_000;

#[derive(Default)]
pub(super) struct ByteMutation {
    targets: TargetQueue,
    spent_on_targets: Cost,
    contexts: ContextQueue,
}

impl Stage for ByteMutation {
    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let rng = &mut runner.rng();
        let source = HavocSource::pick(rng);
        let cost = |entry: &Entry| Cost::of_events(TURN_EVENTS + 16 * entry.length);
        let entry = match source {
            HavocSource::Context if let Some(near) = runner.next_near_change() => Some(near),
            HavocSource::Target => {
                let target = self.targets.next_of(runner, self.spent_on_targets, |_| true);
                target
                    .map(|target| target.entry)
                    .inspect(|entry| self.spent_on_targets += cost(entry))
            }
            // The input that first had an outcome has more in it than the cheapest one.
            HavocSource::Queue => runner.next_entry(&HAVOC_ENTRY, cost),
            HavocSource::Context => self.contexts.next(runner),
            HavocSource::Rare => None,
        };
        let Some(entry) = entry.or_else(|| runner.next_rare()) else { return Ok(()) };
        let Some(mut parent) = Parent::trace(runner, &entry.input.bytes, entry.length)? else {
            return Ok(());
        };
        if source == HavocSource::Context || HAVOC_WATCHES_CONTEXTS.hits(rng) {
            runner.observe_thoroughly();
        }
        if !HAVOC_FIXES_CHECKSUMS.hits(rng) {
            parent.checksums.clear();
        }
        run_mutants(runner, &parent, |runner, count| byte_mutants(runner, &parent, count))
    }
}
