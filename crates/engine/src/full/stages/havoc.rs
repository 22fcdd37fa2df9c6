//! Mutation of the bytes of kept inputs, in bulk.

use std::ops::ControlFlow;

use rand::Rng;
use slalom_model::{Batch, Outcome};

use super::{Context, Stage};
use crate::full::agenda::Agenda;
use crate::full::bytes::{Contexts, Havoc, Operand, Specimen, run_sealed};
use crate::probe::{Probe, Stop, unseen_steps};
use crate::{Part, Verdict};

/// The steps of one turn, if its runs are as long as their model.
const TURN_STEPS: usize = 100_000;
/// The bytes that a mutant may gain in any turn. Each doubling of that is less likely.
const GROWTH: usize = 16;
/// The input bytes of one batch.
const MAX_BATCH_BYTES: usize = 8 << 20;

#[derive(Default)]
pub(super) struct ByteMutation {
    /// For climbing: mutating the inputs that come closest to the targets.
    agenda: Agenda,
    climbed: u64,
    contexts: Contexts,
}

impl Stage for ByteMutation {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        let (mut site, corpus) = (None, &mut probe.known.corpus);
        let (choice, mut model) = (probe.rng.random_range(0..16), None);
        let entry = match choice {
            0..2 => {
                self.agenda.next(probe, context.relevance, self.climbed, |_| true).map(|turn| {
                    self.climbed += (TURN_STEPS + 16 * turn.entry.steps) as u64;
                    site = Some(turn.wanted.site());
                    turn.entry
                })
            }
            // The input that first had an outcome has more in it than the cheapest one.
            2 | 3 => corpus.next([3, 1, 1, 1], |entry| (TURN_STEPS + 16 * entry.steps) as u64),
            4..8 => {
                // What few runs come to gets more turns.
                let cost = |outcome: Outcome| {
                    context.relevance.distance(outcome.opposite())?;
                    Some(1 + corpus.bytes.samples.runs(outcome).isqrt())
                };
                let next = self.contexts.next(cost, &mut probe.rng);
                model = next.map(|(input, steps)| (input.to_vec(), steps));
                None
            }
            _ => None,
        };
        let model =
            entry.map(|entry| (entry.input.bytes.clone(), entry.steps)).or(model).or_else(|| {
                let sample = probe.known.corpus.bytes.samples.next(&mut probe.rng)?;
                Some((sample.bytes.clone(), sample.steps))
            });
        let Some((input, steps)) = model else { return Ok(()) };
        // Telling contexts apart takes time, so only some turns do.
        let watches = (3..10).contains(&choice) && probe.is_enabled(Part::Closeness);
        let program = probe.program;
        probe.activate(context.part, site, |probe| {
            let Some(specimen) = Specimen::trace(probe, &input, steps)? else {
                return Ok(Verdict::Finished);
            };
            let count = (TURN_STEPS / (specimen.events.len() + 100)).max(8);
            let batch = byte_mutants(probe, &specimen, count);
            // Slow runs end the turn early.
            let mut allowance = 4 * (TURN_STEPS + 8 * specimen.events.len()) as u64;
            let seals = if probe.rng.random_ratio(3, 4) { specimen.seals.as_slice() } else { &[] };
            run_sealed(probe, &batch, seals, |_, input, run| {
                if watches {
                    self.contexts.observe(program, input, run);
                }
                allowance = allowance.saturating_sub(run.steps + unseen_steps(run));
                if allowance == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
            Ok(Verdict::Finished)
        })?;
        Ok(())
    }
}

/// A batch of up to `count` mutants of one of a specimen's spans.
pub(super) fn byte_mutants(probe: &mut Probe<'_>, specimen: &Specimen, count: usize) -> Batch {
    let (sample, rng) = (&specimen.sample, &mut probe.rng);
    let span = specimen.choose_span(usize::MAX, rng).unwrap_or(0);
    let (content, place) = (sample.content(span), &sample.spans[span]);
    // Inputs start short. The older the search, the further a mutant may grow.
    let doublings = (probe.steps >> 16).max(1).ilog2() + 1;
    let growth = GROWTH << (0..doublings.min(20)).take_while(|_| rng.random_ratio(5, 8)).count();
    let room = place.room().min(content.len() + content.len() / 4 + growth);
    let (mut batch, fill) =
        (specimen.batch(probe, room.saturating_sub(content.len())), probe.fill());
    let (known, events) = (&probe.known.corpus.bytes, &specimen.events[place.next_event..]);
    let operands = Operand::draw(probe.program, events, &known.samples, &mut probe.rng);
    let mut havoc = Havoc::new(known, &operands, room, &mut probe.rng);
    for _ in 0..count {
        batch.push_with(fill, |input| sample.write(span, havoc.mutant(content), input));
        if batch.size() > MAX_BATCH_BYTES {
            break;
        }
    }
    batch
}
