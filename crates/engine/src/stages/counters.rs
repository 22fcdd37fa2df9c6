//! Counters: when a target depends on how often a path was taken, measures what one more
//! iteration adds, and repeats or removes iterations to meet it.

use std::ops::Range;

use rand::Rng;
use slalom_model::search::{Halt, Stop};
use slalom_model::{Batch, Field, Metric, ValueType, iteration};

use crate::descent::Objective;
use crate::runner::Runner;
use crate::stage::{Stage, work_on_target};
use crate::targets::TargetQueue;
use crate::values::log_uniform;

/// How many iterations are measured in a turn, and how many of them are then repeated.
const MEASURED: usize = 12;
const REPEATED: usize = 2;
/// The longest input and run that repeating may lead to.
const MAX_BYTES: usize = 8 << 20;
const MAX_EVENTS: usize = 4 << 20;

#[derive(Default)]
pub(super) struct Counters {
    targets: TargetQueue,
}

impl Stage for Counters {
    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let target = self.targets.next(runner);
        // The longer the stage has run, the longer the runs that it can afford.
        let affordable = (runner.stage_cost().0 as usize / 4 + 100_000).min(MAX_EVENTS);
        work_on_target(runner, target, 100, |runner, objective| {
            meet(runner, &objective, affordable)
        })
    }
}

fn meet(runner: &mut Runner<'_>, objective: &Objective, affordable: usize) -> Result<(), Halt> {
    let fields = &objective.trace.input.fields;
    let before = objective.fields().len();
    // Bytes cannot be repeated without their length.
    let is_in_stream =
        |at: usize| fields[at].ty == ValueType::Untyped && !runner.program().lengths.is_empty();
    let mut loops: Vec<Range<usize>> = Vec::new();
    for _ in 0..MEASURED {
        let back =
            log_uniform(before.max(1).ilog2() + 1, &mut runner.rng()) as usize % before.max(1);
        let times = if runner.rng().random() { 1 } else { runner.rng().random_range(1..=4) };
        let found = iteration(fields, before.saturating_sub(1 + back), times);
        loops.extend(found.filter(|found| !loops.contains(found) && !is_in_stream(found.start)));
    }
    let events =
        |found: &Range<usize>| (fields[found.end].event - fields[found.start].event) as usize;
    let Some(longest) = loops.iter().map(events).max() else { return Ok(()) };

    // Each iteration twice and three times: the first repeat may differ from all later ones.
    let mut batch = runner.batch(objective.trace.events.len() + 3 * longest + 100);
    for found in &loops {
        (1..=2).for_each(|times| repeat(runner, objective, fields, found, times, &mut batch));
    }
    let distances = closest_distances(runner, objective, &batch)?;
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
        let length = objective.trace.events.len()
            + if times > 0.0 { (count + 3) * events(found) } else { 0 };
        if length > affordable || count * size > MAX_BYTES {
            continue;
        }
        let mut batch = runner.batch(length + length / 8 + 1_000);
        for count in [count, count + 1, count - 1] {
            if times > 0.0 {
                repeat(runner, objective, fields, found, count, &mut batch);
            } else if let Some(removed) = iteration(fields, found.start, count) {
                let (start, end) =
                    (fields[removed.start].offset as usize, fields[removed.end].offset as usize);
                batch.push(
                    &[&objective.bytes()[..start], &objective.bytes()[end..]].concat(),
                    runner.fill(),
                );
            }
        }
        closest_distances(runner, objective, &batch)?;
    }
    Ok(())
}

/// Adds the input that has an iteration `times` more times.
fn repeat(
    runner: &Runner<'_>,
    objective: &Objective,
    fields: &[Field],
    found: &Range<usize>,
    times: usize,
    batch: &mut Batch,
) {
    let (start, end) = (fields[found.start].offset as usize, fields[found.end].offset as usize);
    batch.push_with(runner.fill(), |input| {
        input.extend_from_slice(&objective.bytes()[..end]);
        (0..times).for_each(|_| input.extend_from_slice(&objective.bytes()[start..end]));
        input.extend_from_slice(&objective.bytes()[end..]);
    });
}

/// For each input, the distance at the visit of the target that matches the objective's: the one
/// with as many values left to read. NaN where there is none.
fn closest_distances(
    runner: &mut Runner<'_>,
    objective: &Objective,
    batch: &Batch,
) -> Result<Vec<f64>, Halt> {
    let (program, seen) = (runner.program(), objective.wanted.opposite());
    let metric = Metric::of(program.site(seen));
    let unread =
        objective.bytes().len() - objective.fields().last().map_or(0, |field| field.range().end);
    let mut distances = Vec::new();
    runner.run(batch, |input, run| {
        let (mut left, mut closest) = (batch.get(input).bytes.len() as isize, f64::NAN);
        for event in run.events {
            left -= event.value(program).map_or(0, |value| value.ty.size() as isize);
            if event.outcome == seen && left == unread as isize {
                let distance = metric.distance(event).value();
                closest = if closest.abs() <= distance.abs() { closest } else { distance };
            }
        }
        distances.push(closest);
    })?;
    if runner.has_seen(objective.wanted) { Err(Halt::Spent) } else { Ok(distances) }
}
