//! Saturation: repeats one loop iteration until the program rejects it, as a full queue does,
//! and explores from just before that. Bugs sit at such edges, and random inputs never drift there.

use std::ops::Range;

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use slalom_model::search::Stop;
use slalom_model::{Tail, Termination, iteration};

use crate::corpus::Entry;
use crate::knobs::{LOOP_ITERATIONS, LoopSource};
use crate::runner::Runner;
use crate::stage::{Stage, run_in_bulk};
use crate::values::{log_uniform, remember};

/// How many kept inputs a turn looks at for one that has a loop.
const ENTRIES: usize = 8;
/// The most copies of an iteration, and the most events that they may take.
const COPIES: usize = 300;
const MAX_EVENTS: usize = 70_000;
/// A run that ends within fewer copies has not filled anything.
const LEAST_COPIES: usize = 6;
/// How many tails are tried at an edge, and how many iterations each may last.
const TAILS: usize = 48;
const TAIL_ITERATIONS: usize = 6;
/// What the scheduler is told that an edge has gained. Each is worth less than the one before.
const EDGE_REWARD: f64 = 4.0;
/// How many loops of each kind are remembered.
const REMEMBERED: usize = 16;

/// Few kept inputs have an iteration that fills something, so those that last are varied.
#[derive(Default)]
pub(super) struct Saturation {
    /// Loops that the program never rejected.
    endless: Vec<Loop>,
    /// Loops that it rejected late.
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
    /// About how many events one copy takes.
    events: usize,
}

impl Stage for Saturation {
    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let Some(chosen) = self.choose(runner) else { return Ok(()) };
        let head = chosen.entry.fields()[chosen.values.start];
        let (start, copies) = (head.offset as usize, COPIES.min(MAX_EVENTS / chosen.events));
        let (before, copy) = chosen.bytes.split_at(start);
        let (bytes, size) = ([before, &copy.repeat(copies)].concat(), copy.len());
        let mut batch = runner.batch(head.event as usize + copies * chosen.events * 5 / 4);
        batch.push(&bytes, Tail::Stop);
        let (program, mut edge) = (runner.program(), None);
        runner.run(&batch, |_, run| {
            let is_rejected =
                !matches!(run.ending.termination, Termination::Limit(_) | Termination::InputEnded);
            let read = run.values(program).map(|value| value.ty.size());
            edge = is_rejected.then(|| (read.sum::<usize>(), run.events.len()));
        })?;

        let Some((read, events)) = edge else {
            remember(&mut self.endless, REMEMBERED, chosen, &mut runner.rng());
            return Ok(());
        };
        let copies = read.saturating_sub(start) / size;
        if copies < LEAST_COPIES {
            return Ok(());
        }
        let mut batch = runner.batch(events + TAIL_ITERATIONS * chosen.events);
        let model = Some(&chosen.entry).filter(|_| runner.rng().random());
        batch.domains = runner.readers().new_table(16, model, &mut runner.rng());
        for _ in 0..TAILS {
            let kept = start + size * (copies - runner.rng().random_range(0..3));
            batch.push(&bytes[..kept.min(bytes.len())], Tail::Draw(runner.rng().random()));
        }
        // Where every loop ends, it has only been counted out.
        if !self.endless.is_empty() {
            self.edges += 1;
            runner.reward(EDGE_REWARD / f64::from(20 + self.edges));
            remember(&mut self.filling, REMEMBERED, chosen, &mut runner.rng());
        }
        run_in_bulk(runner, &batch, TAILS * events)
    }
}

impl Saturation {
    /// A loop of a kept input, or a remembered one with one value changed.
    fn choose(&self, runner: &mut Runner<'_>) -> Option<Loop> {
        let (corpus, rng) = (runner.corpus(), &mut runner.rng());
        let remembered = match LoopSource::pick(rng) {
            LoopSource::Filling => self.filling.choose(rng).or(self.endless.choose(rng)),
            LoopSource::Endless => self.endless.choose(rng),
            LoopSource::New => None,
        };
        let Some(mut varied) = remembered.cloned() else {
            return (0..ENTRIES).find_map(|_| Loop::of(corpus.any(rng)?, rng));
        };
        let field = varied.entry.fields()[rng.random_range(varied.values.clone())];
        field.set_bits(&mut varied.bytes, runner.readers().sample(field.reader, rng));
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
        let values = iteration(fields, from, LOOP_ITERATIONS.pick(rng))?;
        let events = (fields[values.end].event - fields[values.start].event) as usize;
        let bytes = entry.prefix(values.end).to_vec();
        (MAX_EVENTS / events >= LEAST_COPIES).then(|| Self {
            entry: entry.clone(),
            values,
            bytes,
            events,
        })
    }
}
