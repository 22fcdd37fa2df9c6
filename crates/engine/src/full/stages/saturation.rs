//! Saturation: repeats one loop iteration until the program turns it away, as a full queue does,
//! and explores from just before that. Bugs sit at such edges, and random inputs never drift there.

use std::ops::ControlFlow;

use rand::Rng;
use slalom_model::{Tail, Termination};

use super::{Context, Stage, run_in_bulk};
use crate::Verdict;
use crate::full::batch_for;
use crate::full::pool::Entry;
use crate::full::values::log_uniform;
use crate::input::iteration;
use crate::probe::{Probe, Stop};

/// How many kept inputs a turn looks at for one that has a loop.
const ENTRIES: usize = 8;
/// The most copies of an iteration, and the most steps that they may take.
const COPIES: usize = 300;
const STEPS: usize = 70_000;
/// A run that ends within fewer copies has not filled anything.
const LEAST_COPIES: usize = 6;
/// How many tails are tried at an edge, and how many iterations each may last.
const TAILS: usize = 24;
const TAIL_ITERATIONS: usize = 6;

#[derive(Default)]
pub(super) struct Saturation;

/// An input that ends with copies of one iteration.
struct Repeated {
    bytes: Vec<u8>,
    /// Where the copies start, how long one is, and about how many steps it takes.
    start: usize,
    size: usize,
    steps: usize,
}

impl Stage for Saturation {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        let chosen = (0..ENTRIES).find_map(|_| {
            let entry = probe.known.corpus.any(&mut probe.rng)?.clone();
            Some((repeat(probe, &entry)?, entry))
        });
        let Some(((repeated, steps), entry)) = chosen else { return Ok(()) };
        let mut batch = batch_for(probe, steps);
        batch.push(&repeated.bytes, Tail::Stop);
        let (program, mut edge) = (probe.program, None);
        probe.activate(context.part, None, |probe| {
            probe.run(&batch, &[], |_, run, _| {
                let is_turned_away = !matches!(
                    run.ending.termination,
                    Termination::Limit(_) | Termination::InputEnded
                );
                let read = run.values(program).map(|value| value.ty.size());
                edge = is_turned_away.then(|| (read.sum::<usize>(), run.events.len()));
                ControlFlow::Continue(())
            })?;
            Ok(Verdict::Finished)
        })?;

        let Some((read, steps)) = edge else { return Ok(()) };
        let copies = read.saturating_sub(repeated.start) / repeated.size;
        if copies < LEAST_COPIES {
            return Ok(());
        }
        let mut batch = batch_for(probe, steps + TAIL_ITERATIONS * repeated.steps);
        batch.domains = probe.known.corpus.readers.new_table(
            16,
            Some(&entry).filter(|_| probe.rng.random()),
            &mut probe.rng,
        );
        for _ in 0..TAILS {
            let kept = repeated.start + repeated.size * (copies - probe.rng.random_range(0..3));
            batch.push(
                &repeated.bytes[..kept.min(repeated.bytes.len())],
                Tail::Draw(probe.rng.random()),
            );
        }
        run_in_bulk(probe, context, None, &batch, TAILS * steps)
    }
}

/// The start of an entry, with copies of one of its first iterations, and the steps of its run.
fn repeat(probe: &mut Probe<'_>, entry: &Entry) -> Option<(Repeated, usize)> {
    let fields = entry.fields();
    // What comes before the first reader that repeats is the program's set-up.
    let first = (0..fields.len().min(1024))
        .find(|&index| iteration(&fields[..fields.len().min(index + 256)], index, 1).is_some())?;
    let from = iteration(fields, first, log_uniform(3, &mut probe.rng) as usize)
        .map_or(first, |earlier| earlier.end);
    let values = iteration(fields, from, if probe.rng.random_ratio(1, 4) { 2 } else { 1 })?;
    let (head, next) = (fields[values.start], fields[values.end]);
    let (start, steps) = (head.offset as usize, (next.event - head.event) as usize);
    let copy = &entry.input.bytes[start..next.offset as usize];
    let copies = COPIES.min(STEPS / steps);
    let bytes = [entry.prefix(values.start), &copy.repeat(copies)].concat();
    let repeated = Repeated { bytes, start, size: copy.len(), steps };
    (copies >= LEAST_COPIES).then_some((repeated, head.event as usize + copies * steps * 5 / 4))
}
