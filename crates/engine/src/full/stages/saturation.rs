//! Saturation: repeats one loop iteration until the program turns it away, as a full queue does,
//! and explores from just before that. Bugs sit at such edges, and random inputs never drift there.

use std::ops::{ControlFlow, Range};

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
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
const TAILS: usize = 48;
const TAIL_ITERATIONS: usize = 6;
/// What the scheduler is told that an edge has gained. Each is worth less than the one before.
const EDGE_WORTH: f64 = 4.0;
/// How many loops of each kind are remembered.
const REMEMBERED: usize = 16;

/// Few kept inputs have an iteration that fills something, so those that last are varied.
#[derive(Default)]
pub(super) struct Saturation {
    /// Loops that the program never turned away.
    endless: Vec<Loop>,
    /// Loops that it turned away late.
    filling: Vec<Loop>,
    edges: u32,
}

/// The start of an entry, and then copies of one iteration.
#[derive(Clone)]
struct Loop {
    entry: Entry,
    /// The entry's values that the iteration has, and the entry's bytes up to its end.
    values: Range<usize>,
    bytes: Vec<u8>,
    /// About how many steps one copy takes.
    steps: usize,
}

impl Stage for Saturation {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        let Some(chosen) = self.choose(probe) else { return Ok(()) };
        let head = chosen.entry.fields()[chosen.values.start];
        let (start, copies) = (head.offset as usize, COPIES.min(STEPS / chosen.steps));
        let (before, copy) = chosen.bytes.split_at(start);
        let (bytes, size) = ([before, &copy.repeat(copies)].concat(), copy.len());
        let mut batch = batch_for(probe, head.event as usize + copies * chosen.steps * 5 / 4);
        batch.push(&bytes, Tail::Stop);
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

        let Some((read, steps)) = edge else {
            remember(&mut self.endless, chosen, &mut probe.rng);
            return Ok(());
        };
        let copies = read.saturating_sub(start) / size;
        if copies < LEAST_COPIES {
            return Ok(());
        }
        let mut batch = batch_for(probe, steps + TAIL_ITERATIONS * chosen.steps);
        let model = Some(&chosen.entry).filter(|_| probe.rng.random());
        batch.domains = probe.known.corpus.readers.new_table(16, model, &mut probe.rng);
        for _ in 0..TAILS {
            let kept = start + size * (copies - probe.rng.random_range(0..3));
            batch.push(&bytes[..kept.min(bytes.len())], Tail::Draw(probe.rng.random()));
        }
        // Where every loop ends, it has only been counted out.
        if !self.endless.is_empty() {
            self.edges += 1;
            probe.known.corpus.worth += EDGE_WORTH / f64::from(20 + self.edges);
            remember(&mut self.filling, chosen, &mut probe.rng);
        }
        run_in_bulk(probe, context, None, &batch, TAILS * steps)
    }
}

impl Saturation {
    /// A loop of a kept input, or a remembered one with one value changed.
    fn choose(&self, probe: &mut Probe<'_>) -> Option<Loop> {
        let (corpus, rng) = (&probe.known.corpus, &mut probe.rng);
        let remembered = match rng.random_range(0..4) {
            0 | 1 => self.filling.choose(rng).or(self.endless.choose(rng)),
            2 => self.endless.choose(rng),
            _ => None,
        };
        let Some(mut varied) = remembered.cloned() else {
            return (0..ENTRIES).find_map(|_| Loop::of(corpus.any(rng)?, rng));
        };
        let field = varied.entry.fields()[rng.random_range(varied.values.clone())];
        field.set_bits(&mut varied.bytes, corpus.readers.sample(field.reader, rng));
        Some(varied)
    }
}

impl Loop {
    /// One of an entry's first iterations.
    fn of(entry: &Entry, rng: &mut SmallRng) -> Option<Self> {
        let fields = entry.fields();
        // What comes before the first reader that repeats is the program's set-up.
        let first = (0..fields.len().min(1024)).find(|&index| {
            iteration(&fields[..fields.len().min(index + 256)], index, 1).is_some()
        })?;
        let from = iteration(fields, first, log_uniform(3, rng) as usize)
            .map_or(first, |earlier| earlier.end);
        let values = iteration(fields, from, if rng.random_ratio(1, 4) { 2 } else { 1 })?;
        let steps = (fields[values.end].event - fields[values.start].event) as usize;
        let bytes = entry.prefix(values.end).to_vec();
        (STEPS / steps >= LEAST_COPIES).then(|| Self { entry: entry.clone(), values, bytes, steps })
    }
}

/// Adds a loop, in place of a random one if there is no room.
fn remember(loops: &mut Vec<Loop>, new: Loop, rng: &mut SmallRng) {
    if loops.len() == REMEMBERED {
        loops.swap_remove(rng.random_range(0..REMEMBERED));
    }
    loops.push(new);
}
