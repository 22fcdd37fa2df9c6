//! The harness's own mutator and crossover. They run in the target, which sends the mutants back.

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use slalom_model::search::Stop;
use slalom_model::{Cost, Run, Tail, Termination};

use crate::bytes::{Operand, Parent, run_batch};
use crate::corpus::Entry;
use crate::knobs::{CUSTOM_CROSSES, CUSTOM_FROM_MUTANT, CUSTOM_FROM_RARE, HAVOC_ENTRY};
use crate::runner::Runner;
use crate::stage::Stage;

/// The twins of the runtime's `NOTE_MUTANT` and `NOTE_MUTANT_DATA`.
const NOTE_SIZE: u32 = 96;
const NOTE_DATA: u32 = 97;
/// The room in the runtime's `struct hint` for the bytes that are replaced, and for the new ones.
const OLD_BYTES: usize = 8;
const NEW_BYTES: usize = 38;
/// How many hints of each kind `LLVMFuzzerMutate` is given.
const HINTS: usize = 2;
/// The events of a turn's mutants, if their runs are as long as their parent's.
const TURN_EVENTS: usize = 50_000;
const MOST_MUTANTS: usize = 64;

#[derive(Default)]
pub(super) struct CustomMutator {
    /// The latest mutants. Some are mutated again, as libFuzzer stacks its mutations.
    mutants: Vec<Vec<u8>>,
}

/// The twin of the runtime's `struct mutation`.
struct Request<'a> {
    seed: u32,
    room: usize,
    /// Each is some bytes to look for, and those to put in their place.
    hints: Vec<[Vec<u8>; 2]>,
    input: &'a [u8],
    /// The input to cross that one with.
    second: Option<&'a [u8]>,
}

impl Stage for CustomMutator {
    fn suits(&self, runner: &Runner<'_>) -> bool {
        runner.program().has_custom_mutator || runner.program().has_custom_crossover
    }

    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let (program, rng) = (runner.program(), &mut runner.rng());
        let rare = CUSTOM_FROM_RARE.hits(rng).then(|| runner.next_rare()).flatten();
        let cost = |entry: &Entry| Cost::of_events(TURN_EVENTS + entry.length);
        let Some(entry) = rare.or_else(|| runner.next_entry(&HAVOC_ENTRY, cost)) else {
            return Ok(());
        };
        let Some(parent) = Parent::trace(runner, &entry.input.bytes, entry.length)? else {
            return Ok(());
        };
        let (operands, room) =
            (Operand::draw(runner, &parent.events, rng), parent.input.spans[0].room());
        let mut requests = runner.mutator_batch();
        for _ in 0..(TURN_EVENTS / (parent.events.len() + 100)).clamp(8, MOST_MUTANTS) {
            let earlier = self.mutants.choose(rng).filter(|_| CUSTOM_FROM_MUTANT.hits(rng));
            let crosses = program.has_custom_crossover
                && (!program.has_custom_mutator || CUSTOM_CROSSES.hits(rng));
            let donor = || runner.corpus().donor(rng).filter(|donor| !donor.spans.is_empty());
            let second = crosses.then(donor).map(|it| it.unwrap_or(&parent.input).content(0));
            let input = earlier.map_or(parent.input.content(0), Vec::as_slice);
            let hints = hints(runner, &operands, rng);
            let request = Request { seed: rng.random(), room, hints, input, second };
            let size = requests.push_with(Tail::Stop, |bytes| request.write(bytes)).len();
            requests.limits.input_bytes = requests.limits.input_bytes.max(size as u32);
        }

        self.mutants.clear();
        runner.run_mutator(&requests, |run| self.mutants.extend(mutant_of(run)))?;
        let longest = self.mutants.iter().map(Vec::len).max().unwrap_or(0);
        let mut batch = parent.batch(runner, longest);
        for mutant in &self.mutants {
            batch.push_with(runner.fill(), |input| parent.input.write(0, mutant, input));
        }
        run_batch(runner, &parent, &batch)
    }
}

/// Some words of the dictionary, and some operands of the parent's comparisons.
fn hints(runner: &Runner<'_>, operands: &[Operand], rng: &mut SmallRng) -> Vec<[Vec<u8>; 2]> {
    let mut hints = Vec::new();
    for _ in 0..HINTS {
        hints.extend(runner.dictionary().word(rng).map(|word| [Vec::new(), word.to_vec()]));
        hints.extend(operands.choose(rng).map(|operand| operand.sides(rng)));
    }
    hints
}

impl Request<'_> {
    fn write(&self, bytes: &mut Vec<u8>) {
        let (crosses, second) = (self.second.is_some().into(), self.second.unwrap_or_default());
        let sizes = [self.room, crosses, self.input.len(), second.len(), self.hints.len()];
        bytes.extend(self.seed.to_le_bytes());
        bytes.extend(sizes.into_iter().flat_map(|size| (size as u32).to_le_bytes()));
        for [old, new] in &self.hints {
            bytes.extend([old.len().min(OLD_BYTES) as u8, new.len().min(NEW_BYTES) as u8]);
            for (side, room) in [(old, OLD_BYTES), (new, NEW_BYTES)] {
                bytes.extend(side.iter().copied().chain(std::iter::repeat(0)).take(room));
            }
        }
        bytes.extend(self.input.iter().chain(second));
    }
}

/// What a run of the mutator has made, unless it has failed.
fn mutant_of(run: &Run<'_>) -> Option<Vec<u8>> {
    let (first, rest) = run.notes.split_first()?;
    let words =
        rest.iter().filter(|note| note.context == NOTE_DATA).flat_map(|it| [it.left, it.right]);
    let bytes: Vec<_> = words.flat_map(u64::to_le_bytes).take(first.left as usize).collect();
    let is_whole = first.context == NOTE_SIZE && bytes.len() as u64 == first.left;
    (is_whole && run.ending.termination == Termination::Returned).then_some(bytes)
}
