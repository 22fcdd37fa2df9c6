//! Replacement: finds the comparisons that each byte of a kept input has a part in, and writes
//! what they ask for, whether or not they have gone both ways before. This is also where keywords
//! and checksums are learned.

use rand::Rng;
use slalom_model::search::Stop;

use crate::bytes::{Parent, Replacements, Taint, some_positions};
use crate::runner::Runner;
use crate::stage::Stage;

/// The events for measuring one input, and for the attempts that come of it.
const MEASURING_EVENTS: usize = 400_000;
const ATTEMPT_EVENTS: usize = 600_000;

#[derive(Default)]
pub(super) struct Replacement;

impl Stage for Replacement {
    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let entry = runner.corpus_mut().next_unvisited().or_else(|| runner.next_rare());
        let Some(entry) = entry else { return Ok(()) };
        let parent = Parent::trace(runner, &entry.input.bytes, entry.length)?;
        parent.map_or(Ok(()), |parent| replace_operands(runner, &parent))
    }
}

fn replace_operands(runner: &mut Runner<'_>, parent: &Parent) -> Result<(), Stop> {
    let span = parent.choose_span(usize::MAX, &mut runner.rng()).unwrap_or(0);
    let (content, length) = (parent.input.content(span), parent.events.len() + 100);
    let window = parent.window(span);
    let least = if window.len() < content.len() { window.len() } else { 16 };
    let most = (MEASURING_EVENTS / length).max(least);
    let mut positions = some_positions(window.len(), most, &mut runner.rng());
    positions.iter_mut().for_each(|position| *position += window.start);
    let taint = Taint::measure(runner, parent, span, &positions)?;
    let rng = &mut runner.rng();
    for stretch in taint.matched.chunk_by(|a, b| a + 1 == *b) {
        runner.dictionary_mut().learn_phrase(&content[stretch[0]..][..stretch.len()], rng);
    }
    // What is rare comes first, since there may not be time for all.
    let mut events: Vec<_> = taint.by_event().collect();
    events.sort_by_cached_key(|changes| {
        let runs = runner.runs_with(parent.events[changes[0].index].outcome.opposite());
        (runs + 1) << rng.random_range(0..8)
    });
    let mut replacements = Replacements::new(runner.program(), parent, span, &taint);
    for changes in events {
        replacements.aim_at(changes);
        if replacements.count() > (ATTEMPT_EVENTS / length).max(16) {
            break;
        }
    }
    replacements.run(runner)
}
