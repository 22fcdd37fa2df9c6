//! Havoc: random edits of the bytes of kept inputs, in bulk.

mod contexts;

use std::ops::ControlFlow;

use slalom_model::Cost;
use slalom_model::search::Stop;

use self::contexts::ContextQueue;
use crate::budget::hidden_cost;
use crate::bytes::{Parent, byte_mutants, run_with_checksums};
use crate::corpus::Entry;
use crate::knobs::{
    HAVOC_ENTRY, HAVOC_FIXES_CHECKSUMS, HAVOC_WATCHES_CONTEXTS, HavocSource, STATE_ENTRY,
};
use crate::runner::Runner;
use crate::stage::Stage;
use crate::targets::TargetQueue;

/// The events of one turn, if its runs are as long as their parent's.
const TURN_EVENTS: usize = 100_000;
/// What a turn on the counters build costs.
const FILTERED_TURN: Cost = Cost(1_000_000);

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
            HavocSource::Target => {
                let target = self.targets.next_of(runner, self.spent_on_targets, |_| true);
                target
                    .map(|target| target.entry)
                    .inspect(|entry| self.spent_on_targets += cost(entry))
            }
            // The input that first had an outcome has more in it than the cheapest one.
            HavocSource::Queue => runner.next_entry(&HAVOC_ENTRY, cost),
            HavocSource::State => runner.next_entry(&STATE_ENTRY, cost),
            HavocSource::Context => self.contexts.next(runner),
            HavocSource::Rare => None,
        };
        let Some(entry) = entry.or_else(|| runner.next_rare()) else { return Ok(()) };
        let Some(parent) = Parent::trace(runner, &entry.input.bytes, entry.length)? else {
            return Ok(());
        };
        let count = (TURN_EVENTS / (parent.events.len() + 100)).max(8);
        let is_thorough = source == HavocSource::Context || HAVOC_WATCHES_CONTEXTS.hits(rng);
        let checksums =
            if HAVOC_FIXES_CHECKSUMS.hits(rng) { parent.checksums.as_slice() } else { &[] };
        // Calling contexts and broken checksums show only in events.
        if is_thorough {
            runner.observe_thoroughly();
        } else if checksums.is_empty() && runner.has_filter()? {
            return runner
                .run_filtered(FILTERED_TURN, |runner| byte_mutants(runner, &parent, count));
        }
        let batch = byte_mutants(runner, &parent, count);
        // Slow runs end the turn early.
        let mut allowance = Cost::of_events(4 * (TURN_EVENTS + 8 * parent.events.len()));
        run_with_checksums(runner, &batch, checksums, |_, _, run| {
            allowance = allowance - run.steps.into() - hidden_cost(run);
            if allowance == Cost(0) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    }
}
