//! Counters: when a target depends on how often a path was taken, measures what one more
//! iteration adds, and repeats or removes iterations to meet it.

use std::ops::{ControlFlow, Range};

use rand::Rng;
use slalom_model::{Batch, ValueType};

use super::{Context, Stage, work_on_target};
use crate::distance::Gauge;
use crate::full::agenda::Agenda;
use crate::full::batch_for;
use crate::full::solve::Question;
use crate::full::values::log_uniform;
use crate::input::{Field, iteration};
use crate::probe::{Halt, Probe, Stop};

/// How many iterations are measured in a turn, and how many of them are then repeated.
const MEASURED: usize = 12;
const REPEATED: usize = 2;
/// The longest input and run that repeating may lead to.
const MAX_BYTES: usize = 8 << 20;
const MAX_STEPS: usize = 4 << 20;

#[derive(Default)]
pub(super) struct Counters {
    agenda: Agenda,
}

impl Stage for Counters {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        let turn = context.next_target(probe, &mut self.agenda);
        // The longer the stage has run, the longer the runs that it can afford.
        let affordable = (context.spent as usize / 4 + 100_000).min(MAX_STEPS);
        work_on_target(probe, context, turn, 100, |probe, question| {
            meet(probe, &question, affordable)
        })
    }
}

fn meet(probe: &mut Probe<'_>, question: &Question, affordable: usize) -> Result<(), Halt> {
    let fields = &question.trace.input.fields;
    let before = question.fields().len();
    // Bytes cannot be repeated without their length.
    let is_in_stream =
        |at: usize| fields[at].ty == ValueType::Untyped && !probe.program.lengths.is_empty();
    let mut loops: Vec<Range<usize>> = Vec::new();
    for _ in 0..MEASURED {
        let back = log_uniform(before.max(1).ilog2() + 1, &mut probe.rng) as usize % before.max(1);
        let times = if probe.rng.random() { 1 } else { probe.rng.random_range(1..=4) };
        let found = iteration(fields, before.saturating_sub(1 + back), times);
        loops.extend(found.filter(|found| !loops.contains(found) && !is_in_stream(found.start)));
    }
    let events =
        |found: &Range<usize>| (fields[found.end].event - fields[found.start].event) as usize;
    let Some(longest) = loops.iter().map(events).max() else { return Ok(()) };

    // Each iteration twice and three times: the first repeat may differ from all later ones.
    let mut batch = batch_for(probe, question.trace.events.len() + 3 * longest + 100);
    for found in &loops {
        (1..=2).for_each(|times| repeat(probe, question, fields, found, times, &mut batch));
    }
    let distances = closest_distances(probe, question, &batch)?;
    let mut plans: Vec<_> = (loops.iter().zip(distances.chunks(2)))
        .map(|(found, pair)| (found, 1.0 - pair[0] / (pair[1] - pair[0])))
        .filter(|(_, times)| times.is_finite() && times.abs() >= 1.0)
        .collect();
    plans.sort_by(|a, b| {
        (a.1.abs() * events(a.0) as f64).total_cmp(&(b.1.abs() * events(b.0) as f64))
    });

    for (found, times) in plans.into_iter().take(REPEATED) {
        let count = times.abs().ceil().min(MAX_BYTES as f64) as usize;
        let size = (fields[found.end].offset - fields[found.start].offset) as usize;
        let steps =
            question.trace.events.len() + if times > 0.0 { (count + 3) * events(found) } else { 0 };
        if steps > affordable || count * size > MAX_BYTES {
            continue;
        }
        let mut batch = batch_for(probe, steps + steps / 8 + 1_000);
        for count in [count, count + 1, count - 1] {
            if times > 0.0 {
                repeat(probe, question, fields, found, count, &mut batch);
            } else if let Some(removed) = iteration(fields, found.start, count) {
                let (start, end) =
                    (fields[removed.start].offset as usize, fields[removed.end].offset as usize);
                batch.push(
                    &[&question.bytes()[..start], &question.bytes()[end..]].concat(),
                    probe.fill(),
                );
            }
        }
        closest_distances(probe, question, &batch)?;
    }
    Ok(())
}

/// Adds the input that has an iteration `times` more times.
fn repeat(
    probe: &Probe<'_>,
    question: &Question,
    fields: &[Field],
    found: &Range<usize>,
    times: usize,
    batch: &mut Batch,
) {
    let (start, end) = (fields[found.start].offset as usize, fields[found.end].offset as usize);
    batch.push_with(probe.fill(), |input| {
        input.extend_from_slice(&question.bytes()[..end]);
        (0..times).for_each(|_| input.extend_from_slice(&question.bytes()[start..end]));
        input.extend_from_slice(&question.bytes()[end..]);
    });
}

/// For each input, the distance at the visit of the target that matches the question's: the one
/// with as many values left to read. NaN where there is none.
fn closest_distances(
    probe: &mut Probe<'_>,
    question: &Question,
    batch: &Batch,
) -> Result<Vec<f64>, Halt> {
    let (program, seen) = (probe.program, question.wanted.opposite());
    let gauge = Gauge::of(program.site(seen));
    let unread =
        question.bytes().len() - question.fields().last().map_or(0, |field| field.range().end);
    let mut distances = Vec::new();
    probe.run(batch, &[], |input, run, _| {
        let (mut left, mut closest) = (batch.get(input).bytes.len() as isize, f64::NAN);
        for event in run.events {
            left -= event.value(program).map_or(0, |value| value.ty.size() as isize);
            if event.outcome == seen && left == unread as isize {
                let distance = gauge.distance(event).value();
                closest = if closest.abs() <= distance.abs() { closest } else { distance };
            }
        }
        distances.push(closest);
        ControlFlow::Continue(())
    })?;
    if probe.known.corpus.novelty.has_seen(question.wanted) {
        Err(Halt::Spent)
    } else {
        Ok(distances)
    }
}
