//! The function that bitshare and both descents work on: the report's `ExecuteTarget` (§5.3).
//!
//! Its argument is a *vector*: the node's sensitive bytes, in order.

use std::ops::ControlFlow;

use slalom_model::search::{Halt, Part, Stop, Verdict};
use slalom_model::{Batch, Distance, Metric, Outcome};

use crate::cache::Cache;
use crate::path::Path;
use crate::runner::TreeRunner;
use crate::tree::Label;

/// The most vectors that are run between two looks at the clock.
const BATCH: usize = 256;

/// The size of one node's distance, as a function of its sensitive bytes.
pub(crate) struct Objective {
    pub path: Path,
    /// The positions of the sensitive bytes in the input.
    pub positions: Vec<usize>,
    /// The outcome that is sought.
    pub wanted: Outcome,
    /// The calls so far, cache hits included, and the most that are allowed.
    pub calls: u64,
    pub max_calls: u64,
    batch: Batch,
    cache: Cache,
    best: Option<Vec<u8>>,
    best_distance: Distance,
    /// An input that takes the missing direction and then crashes or hits a limit.
    exceptional: Option<Vec<u8>>,
}

impl Objective {
    pub fn new(runner: &TreeRunner<'_, '_>, path: Path) -> Self {
        let node = &runner.state.tree[path.node];
        let positions = node.sensitive_bytes.iter().cloned().flatten().map(|at| at as usize);
        let event = &path.trace.events[path.index];
        Self {
            positions: positions.filter(|&at| at < path.trace.input.bytes.len()).collect(),
            wanted: event.outcome.opposite(),
            calls: 0,
            max_calls: 100 * node.sensitive_bits() as u64,
            batch: path.batch(runner),
            cache: Cache::new(runner.is_enabled(Part::Cache)),
            best: None,
            best_distance: runner.state.tree.ids.metric(event.outcome.site()).distance(event).abs(),
            exceptional: None,
            path,
        }
    }

    /// The sensitive bytes of `input`.
    pub fn vector_of(&self, input: &[u8]) -> Vec<u8> {
        self.positions.iter().map(|&at| input[at]).collect()
    }

    /// The distances of `count` vectors. `make` turns a copy of `base` into the one with its index.
    pub fn distances(
        &mut self,
        runner: &mut TreeRunner<'_, '_>,
        base: &[u8],
        count: usize,
        mut make: impl FnMut(usize, &mut [u8]),
    ) -> Result<Vec<Distance>, Halt> {
        let mut distances = vec![Distance::UNKNOWN; count];
        let (mut vector, mut unknown) = (base.to_vec(), Vec::with_capacity(count.min(BATCH)));
        // These are looked up last, since the vector that they repeat may be in the same batch.
        let mut repeats = Vec::new();
        for index in 0..count {
            if self.calls >= self.max_calls {
                self.run(runner, &mut unknown, &mut distances)?;
                return Err(Halt::Spent);
            }
            self.calls += 1;
            vector.copy_from_slice(base);
            make(index, &mut vector);
            let key = Cache::key(&vector);
            if self.cache.get(key).is_some() {
                repeats.push((index, key));
                continue;
            }
            self.cache.insert(key, Distance::UNKNOWN);
            let input = self.batch.push(&self.path.trace.input.bytes, runner.fill());
            self.positions.iter().zip(&vector).for_each(|(&at, &byte)| input[at] = byte);
            unknown.push((index, key));
            if unknown.len() == BATCH {
                self.run(runner, &mut unknown, &mut distances)?;
            }
        }
        self.run(runner, &mut unknown, &mut distances)?;
        for (index, key) in repeats {
            distances[index] = self.cache.get(key).unwrap_or(Distance::UNKNOWN);
        }
        Ok(distances)
    }

    fn run(
        &mut self,
        runner: &mut TreeRunner<'_, '_>,
        unknown: &mut Vec<(usize, u64)>,
        distances: &mut [Distance],
    ) -> Result<(), Halt> {
        if unknown.is_empty() {
            return Ok(());
        }
        let Path { trace, index, .. } = &self.path;
        let program = runner.program;
        let metric = Metric::of(program.site(self.wanted));
        let mut flipped = None;
        runner.run(&self.batch, &trace.events, |input, run, difference| {
            let Some(event) = difference.on_path(run.events, &trace.events, *index) else {
                return ControlFlow::Continue(());
            };
            let (distance, bytes) = (metric.distance(event).abs(), self.batch.get(input).bytes);
            if event.outcome == self.wanted {
                let goes_on = run.events[index + 1..]
                    .iter()
                    .any(|next| program.site(next.outcome).is_boolean());
                if goes_on || Label::of_end(run.ending.termination) == Label::EndNormal {
                    flipped = Some(bytes.to_vec());
                    return ControlFlow::Break(());
                }
                self.exceptional.get_or_insert_with(|| bytes.to_vec());
            } else if distance < self.best_distance {
                (self.best, self.best_distance) = (Some(bytes.to_vec()), distance);
            }
            distances[unknown[input].0] = distance;
            self.cache.insert(unknown[input].1, distance);
            ControlFlow::Continue(())
        })?;
        self.batch.clear();
        unknown.clear();
        match flipped {
            Some(input) => Err(Halt::Flipped(input)),
            // A run can reach the node by other events, such as a library call that now matches.
            None if self.label(runner) >= Label::EndNormal => Err(Halt::Spent),
            None => Ok(()),
        }
    }

    /// The label of the direction that is sought.
    fn label(&self, runner: &TreeRunner<'_, '_>) -> Label {
        runner.state.tree[self.path.node].labels[usize::from(self.wanted.direction())]
    }

    /// Maps what a spent analysis has to show: its closest input, and an exceptional flip.
    pub fn conclude(&mut self, runner: &mut TreeRunner<'_, '_>) -> Result<Verdict, Stop> {
        for input in [self.best.take(), self.exceptional.take()].into_iter().flatten() {
            runner.map(&input)?;
        }
        Ok(if self.label(runner) == Label::NotVisited { Verdict::Failed } else { Verdict::Flipped })
    }
}

/// The index and the size of the first of the smallest distances.
pub(crate) fn smallest(distances: &[Distance]) -> (usize, Distance) {
    let indexed = distances.iter().copied().enumerate();
    indexed.fold((0, Distance::UNKNOWN), |best, next| if next.1 < best.1 { next } else { best })
}
