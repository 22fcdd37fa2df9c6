//! Replacement: finds the comparisons that each byte of a kept input has a part in, and writes
//! what they ask for, whether or not they have gone both ways before. This is also where keywords
//! and checksums are learned.

use rand::Rng;

use super::{Context, Stage};
use crate::Verdict;
use crate::full::bytes::{Influence, Replacements, Specimen, some_positions};
use crate::probe::{Probe, Stop};

/// The steps for measuring one input, and for the attempts that come of it.
const MEASURING_STEPS: usize = 400_000;
const ATTEMPT_STEPS: usize = 600_000;

#[derive(Default)]
pub(super) struct Replacement;

impl Stage for Replacement {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        let samples = &mut probe.known.corpus.bytes.samples;
        let Some(sample) = samples.next_unstudied().or_else(|| samples.next(&mut probe.rng)) else {
            return Ok(());
        };
        probe.activate(context.part, None, |probe| {
            if let Some(specimen) = Specimen::trace(probe, &sample.bytes, sample.steps)? {
                study(probe, &specimen)?;
            }
            Ok(Verdict::Finished)
        })?;
        Ok(())
    }
}

fn study(probe: &mut Probe<'_>, specimen: &Specimen) -> Result<(), Stop> {
    let span = specimen.choose_span(usize::MAX, &mut probe.rng).unwrap_or(0);
    let (content, steps) = (specimen.sample.content(span), specimen.events.len() + 100);
    let positions =
        some_positions(content.len(), (MEASURING_STEPS / steps).max(16), &mut probe.rng);
    let influence = Influence::measure(probe, specimen, span, &positions)?;
    let known = &mut probe.known.corpus.bytes;
    for stretch in influence.matched.chunk_by(|a, b| a + 1 == *b) {
        known.tokens.learn_phrase(&content[stretch[0]..][..stretch.len()], &mut probe.rng);
    }
    // What is rare comes first, since there may not be time for all.
    let mut events: Vec<_> = influence.by_event().collect();
    events.sort_by_cached_key(|changes| {
        let runs = known.samples.runs(specimen.events[changes[0].index].outcome.opposite());
        (runs + 1) << probe.rng.random_range(0..8)
    });
    let mut replacements = Replacements::new(probe.program, specimen, span, &influence);
    for changes in events {
        replacements.aim_at(changes);
        if replacements.count() > (ATTEMPT_STEPS / steps).max(16) {
            break;
        }
    }
    replacements.run(probe)
}
