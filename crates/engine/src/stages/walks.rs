//! Walks: replays the start of a kept input, and lets the target draw the rest from the learned
//! domains. From a new state, this explores what follows it.

use rand::Rng;
use slalom_model::search::Stop;
use slalom_model::{Cost, Tail};

use crate::corpus::Entry;
use crate::knobs::{WALK_DOUBLES, WALK_ENTRY, WalkStart};
use crate::runner::Runner;
use crate::stage::{Stage, run_in_bulk};

/// The events of one turn, if its runs go to their limit.
const TURN_EVENTS: usize = 60_000;
/// The shortest walk, in events, and how often that can be doubled.
const SHORTEST: usize = 100;
const DOUBLINGS: u32 = 13;

#[derive(Default)]
pub(super) struct Walks;

impl Stage for Walks {
    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        if runner.readers().reached().is_empty() {
            return Ok(());
        }
        let cost = |entry: &Entry| Cost::of_events(TURN_EVENTS + 8 * entry.length);
        let (entry, rng) =
            (runner.next_entry(&WALK_ENTRY, cost).unwrap_or_default(), &mut runner.rng());
        let fields = entry.fields();
        let kept = match WalkStart::pick(rng) {
            WalkStart::Nothing => 0,
            WalkStart::Anywhere => rng.random_range(0..=fields.len()),
            WalkStart::AllButLast => fields.len().saturating_sub(1),
            WalkStart::UpToFeature => entry.focus(),
        };
        let start = fields.get(kept).map_or(entry.length, |field| field.event as usize);
        let doublings = WALK_DOUBLES.streak(DOUBLINGS, rng);
        let per_value = (start / (kept + 1)).min(10_000);
        let events =
            start.max(entry.length) + start / 2 + ((SHORTEST + 2 * per_value) << doublings);
        let mut batch = runner.batch(events);
        batch.domains = runner.domains(&entry);
        let least = if doublings > 5 { 1 } else { 6 };
        for _ in 0..(TURN_EVENTS / events).max(least) {
            batch.push(entry.prefix(kept), Tail::Draw(rng.random()));
        }
        run_in_bulk(runner, &batch, TURN_EVENTS)
    }
}
