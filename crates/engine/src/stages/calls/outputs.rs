//! Gives what some calls have written to others as their input. A library that reads a format can
//! mostly write it too, with all of its checksums and compression right. It often has several ways
//! to read it, so a new input of one function goes to the others as well.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::rc::Rc;

use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rustc_hash::{FxBuildHasher, FxHashSet};
use slalom_model::Tail;
use slalom_model::search::Stop;

use super::{NEW_EVENTS, run_turn};
use crate::runner::Runner;
use crate::sequence::{Sequence, join};
use crate::values::remember;

/// The fewest bytes of an output, and how many at its start tell its format.
const SHORTEST: usize = 6;
const MAGIC: usize = 2;
/// How many outputs are remembered, and how many tests for each function that takes bytes.
const OUTPUTS: usize = 256;
const READERS: usize = 32;
/// How many buffers of the same format get a new output, and how many others.
const TRIED: usize = 128;

#[derive(Default)]
pub(super) struct Outputs {
    hashes: FxHashSet<u64>,
    kept: Vec<Rc<[u8]>>,
    unfed: Vec<Rc<[u8]>>,
    unfed_inputs: Vec<Rc<[u8]>>,
    /// For each function that takes bytes, tests that call it.
    readers: BTreeMap<u32, Vec<Sequence>>,
}

impl Outputs {
    pub fn learn(&mut self, test: &Sequence, outputs: Vec<Vec<u8>>, rng: &mut SmallRng) {
        for call in test.iter().filter(|call| !call.spans.is_empty()) {
            remember(self.readers.entry(call.id).or_default(), READERS, test.clone(), rng);
        }
        for output in outputs.into_iter().filter(|it| it.len() >= SHORTEST) {
            let start = &output[..output.len() - size_of::<u32>()];
            let is_input =
                buffers(test).any(|(call, span)| test[call].content(span).starts_with(start));
            if !is_input && self.hashes.insert(FxBuildHasher.hash_one(&output)) {
                let output = Rc::<[u8]>::from(output);
                remember(&mut self.kept, OUTPUTS, output.clone(), rng);
                remember(&mut self.unfed, OUTPUTS, output, rng);
            }
        }
        for (call, span) in buffers(test) {
            let input = test[call].content(span);
            if input.len() >= SHORTEST && self.hashes.insert(FxBuildHasher.hash_one(input)) {
                remember(&mut self.unfed_inputs, OUTPUTS, input.into(), rng);
            }
        }
    }

    pub fn is_waiting(&self) -> bool {
        !self.unfed.is_empty() || !self.unfed_inputs.is_empty()
    }

    /// Tries new outputs in buffers that start like them, and in those of every function.
    pub fn feed(&mut self, runner: &mut Runner<'_>, tests: &[Sequence]) -> Result<(), Stop> {
        let (rng, empty) = (&mut runner.rng(), runner.batch(NEW_EVENTS));
        let variants = |_: &Runner<'_>| {
            let mut batch = empty.clone();
            let Some(output) = self.unfed.pop().or_else(|| self.unfed_inputs.pop()) else {
                return batch;
            };
            let all = tests.iter().flat_map(|test| buffers(test).map(move |it| (test, it)));
            let mut chosen = all
                .filter(|(test, (call, span))| {
                    test[*call].content(*span).starts_with(&output[..MAGIC])
                })
                .choose_multiple(rng, TRIED);
            for (&id, readers) in self.readers.iter().cycle().take(TRIED.max(self.readers.len())) {
                chosen.extend(readers.choose(rng).and_then(|test| {
                    Some((test, buffers(test).filter(|it| test[it.0].id == id).choose(rng)?))
                }));
            }
            for (test, (call, span)) in chosen {
                batch.push_with(Tail::Fill(0), |to| {
                    join(&test[..call], to);
                    to.extend(test[call].with_content(span, &output).bytes);
                    join(&test[call + 1..], to);
                });
            }
            batch
        };
        run_turn(runner, variants)
    }

    /// Puts any output in any buffer of some calls.
    pub fn insert(&self, calls: &mut Sequence, rng: &mut SmallRng) -> Option<()> {
        let (output, (call, span)) = (self.kept.choose(rng)?, buffers(calls).choose(rng)?);
        calls[call] = calls[call].with_content(span, output).into();
        Some(())
    }
}

/// Each buffer, as the index of its call and its own index there.
fn buffers(calls: &Sequence) -> impl Iterator<Item = (usize, usize)> {
    calls.iter().enumerate().flat_map(|(at, call)| (0..call.spans.len()).map(move |it| (at, it)))
}
