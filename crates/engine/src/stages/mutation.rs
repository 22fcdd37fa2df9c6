//! Typed mutation of kept inputs, in bulk: of single values, and of whole runs of them.

use rand::Rng;
use rand::rngs::SmallRng;
use slalom_model::search::Stop;
use slalom_model::{Batch, Cost, Field, Tail, ValueType, iteration};

use crate::bytes::{Parent, byte_mutants};
use crate::corpus::{Corpus, Entry};
use crate::knobs::{
    COPY_OFF_BY_ONE, MUTANT_CHANGES, MUTANT_FILLS, MUTANT_RESHAPES, MUTATE_TARGET, MUTATION_ENTRY,
    MutationPlace, Reshape, RunFill, ValueEdit,
};
use crate::metadata::Readers;
use crate::runner::Runner;
use crate::stage::{Stage, run_in_bulk};
use crate::targets::TargetQueue;
use crate::values::{InputKind, from_ordinal, log_uniform, nudged, ordinal};

/// The events of one turn, if its runs are as long as their model.
const TURN_EVENTS: usize = 80_000;

#[derive(Default)]
pub(super) struct Mutation {
    targets: TargetQueue,
    spent_on_targets: Cost,
}

impl Stage for Mutation {
    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let cost = |entry: &Entry| Cost::of_events(TURN_EVENTS + 8 * entry.length);
        let target = match MUTATE_TARGET.hits(&mut runner.rng()) {
            true => self.targets.next_of(runner, self.spent_on_targets, |_| true),
            false => None,
        };
        let entry =
            target.map(|target| target.entry).inspect(|it| self.spent_on_targets += cost(it));
        let entry = entry.or_else(|| runner.next_entry(&MUTATION_ENTRY, cost)).unwrap_or_default();
        if entry.fields().is_empty() {
            return Ok(());
        }
        let batch = typed_mutants(runner, &entry, |length| (TURN_EVENTS / length).clamp(6, 1000));
        run_in_bulk(runner, &batch, TURN_EVENTS)
    }
}

/// About `count` mutants of an entry, of its values or of its bytes, with checksums fixed.
pub(super) fn mutants(runner: &mut Runner<'_>, entry: &Entry, count: usize) -> Result<Batch, Stop> {
    let kind = runner.input_kind();
    if (kind == InputKind::Bytes || (kind == InputKind::Mixed && runner.rng().random()))
        && let Some(parent) = Parent::trace(runner, &entry.input.bytes, entry.length)?
    {
        let batch = byte_mutants(runner, &parent, count);
        return parent.fix_checksums(runner, batch);
    }
    Ok(typed_mutants(runner, entry, |_| count))
}

/// Mutants of an entry's typed values. `count` says how many, given the likely length of each.
fn typed_mutants(runner: &mut Runner<'_>, entry: &Entry, count: impl Fn(usize) -> usize) -> Batch {
    let domains = runner.domains(entry);
    let rng = &mut runner.rng();
    let spare = 60 << (0..8).take_while(|_| rng.random()).count();
    let mut batch = runner.batch(entry.length + entry.length / 2 + spare);
    batch.domains = domains;
    let fill = runner.fill();
    let mutator = Mutator::new(runner, entry, rng);
    let Some(mut mutator) = mutator else { return batch };
    for _ in 0..count(entry.length + spare / 2 + 40) {
        let tail =
            if MUTANT_FILLS.hits(mutator.rng) { fill } else { Tail::Draw(mutator.rng.random()) };
        batch.push_with(tail, |bytes| mutator.append_mutant(bytes));
    }
    batch
}

struct Mutator<'a> {
    fields: &'a [Field],
    bytes: &'a [u8],
    /// If there are streams or buffers, the indices of the values outside them.
    typed: Option<Vec<usize>>,
    /// How many values come before the place that the input was kept for.
    focus: usize,
    corpus: &'a Corpus,
    readers: &'a Readers,
    rng: &'a mut SmallRng,
}

impl<'a> Mutator<'a> {
    /// `None` if there is no typed value.
    fn new(runner: &'a Runner<'_>, entry: &'a Entry, rng: &'a mut SmallRng) -> Option<Self> {
        let (program, fields) = (runner.program(), entry.fields());
        let is_typed = |&at: &usize| {
            fields[at].ty != ValueType::Untyped && !program.is_length(fields[at].reader)
        };
        let typed: Option<Vec<_>> =
            (!program.lengths.is_empty()).then(|| (0..fields.len()).filter(is_typed).collect());
        (typed.as_ref().map_or(fields.len(), Vec::len) > 0).then(|| Self {
            fields,
            bytes: entry.prefix(fields.len()),
            typed,
            focus: entry.focus().clamp(1, fields.len()),
            corpus: runner.corpus(),
            readers: runner.readers(),
            rng,
        })
    }

    fn append_mutant(&mut self, bytes: &mut Vec<u8>) {
        let start = bytes.len();
        bytes.extend_from_slice(self.bytes);
        let reshape = MUTANT_RESHAPES.hits(self.rng);
        let changes = MUTANT_CHANGES.pick(self.rng).min(self.fields.len()) - usize::from(reshape);
        for _ in 0..changes {
            self.change_values(&mut bytes[start..]);
        }
        if reshape {
            self.reshape(bytes, start);
        }
    }

    /// The index of a value: any, or one shortly before or after the focus.
    fn place(&mut self) -> usize {
        if let Some(typed) = &self.typed {
            return typed[self.rng.random_range(0..typed.len())];
        }
        let near = log_uniform(self.fields.len().ilog2() + 1, self.rng) as usize;
        match MutationPlace::pick(self.rng) {
            MutationPlace::Before => self.focus - 1 - near % self.focus,
            MutationPlace::After => (self.focus + near) % self.fields.len(),
            MutationPlace::Anywhere => self.rng.random_range(0..self.fields.len()),
        }
    }

    fn change_values(&mut self, bytes: &mut [u8]) {
        let (index, readers) = (self.place(), self.readers);
        let field = self.fields[index];
        let (ty, old) = (field.ty, field.bits(bytes));
        let sign = if self.rng.random() { 1 } else { -1 };
        let new = match ValueEdit::pick(self.rng) {
            ValueEdit::Sample => readers.sample(field.reader, self.rng),
            ValueEdit::Guess => readers.guess(field.reader, self.rng),
            ValueEdit::Nudge => nudged(ty, old, self.rng),
            ValueEdit::FlipBit if ty != ValueType::Bool => {
                old ^ 1 << self.rng.random_range(0..8 * ty.size())
            }
            ValueEdit::FlipBit | ValueEdit::Step => {
                let bits = if self.rng.random() { 5 } else { 8 * ty.size() as u32 - 1 };
                from_ordinal(
                    ty,
                    ordinal(ty, old)
                        .wrapping_add(sign * (1 + i128::from(log_uniform(bits, self.rng)))),
                )
            }
            ValueEdit::Copy => {
                let copy = self.fields[self.place()].number(bytes);
                if COPY_OFF_BY_ONE.hits(self.rng) { copy.plus(sign as f64) } else { copy }
                    .bits_as(ty)
            }
            ValueEdit::Swap => {
                let other = self.fields[self.place()];
                let theirs = other.number(bytes);
                other.set_number(bytes, field.number(bytes));
                theirs.bits_as(ty)
            }
            ValueEdit::FillRun => return self.fill_run(bytes, index),
        };
        field.set_bits(bytes, new);
    }

    /// Gives the next values of one reader the same value, a rising or falling one, or new ones.
    fn fill_run(&mut self, bytes: &mut [u8], index: usize) {
        let Field { reader, ty, .. } = self.fields[index];
        let (length, style) = (2 + log_uniform(10, self.rng) as usize, RunFill::pick(self.rng));
        let first = ordinal(ty, self.readers.sample(reader, self.rng));
        let run = self.fields[index..]
            .iter()
            .take(4096)
            .filter(|field| field.reader == reader)
            .take(length);
        for (count, field) in run.enumerate() {
            let bits = match style {
                RunFill::Samples => self.readers.sample(reader, self.rng),
                RunFill::Same => from_ordinal(ty, first),
                RunFill::Rising => from_ordinal(ty, first.wrapping_add(count as i128)),
                RunFill::Falling => from_ordinal(ty, first.wrapping_sub(count as i128)),
            };
            field.set_bits(bytes, bits);
        }
    }

    /// Removes, repeats, inserts or splices whole runs of values. The mutant starts at `start`.
    fn reshape(&mut self, bytes: &mut Vec<u8>, start: usize) {
        let index = self.place();
        let at = start + self.fields[index].offset as usize;
        let times = 1 + log_uniform(3, self.rng) as usize;
        let end = iteration(self.fields, index, times)
            .map_or(self.fields[index].range().end, |run| self.fields[run.end].offset as usize);
        let (end, choice) = (start + end, Reshape::pick(self.rng));
        match choice {
            // Without one of a pair, say, a length would be read from other bytes.
            Reshape::Remove | Reshape::Repeat
                if self.typed.is_some() && iteration(self.fields, index, times).is_none() => {}
            Reshape::Remove => drop(bytes.drain(at..end)),
            Reshape::Repeat => {
                let copies = (1 + log_uniform(6, self.rng) as usize).min(1 + 4096 / (end - at));
                let run = bytes[at..end].repeat(copies);
                bytes.splice(at..at, run);
            }
            Reshape::Truncate => bytes.truncate(at),
            _ => {
                let Some(donor) = self.corpus.any(self.rng) else { return };
                let (theirs, reader) = (&donor.input.fields, self.fields[index].reader);
                let from = self.rng.random_range(0..=theirs.len());
                let Some(from) = (from..theirs.len())
                    .chain(0..from)
                    .take(512)
                    .find(|&at| theirs[at].reader == reader)
                else {
                    return;
                };
                let run = iteration(theirs, from, times).filter(|_| choice != Reshape::Splice);
                let to = run.as_ref().map_or(theirs.len().min(from + 1024), |run| run.end);
                let replaced = if run.is_none() {
                    bytes.len()
                } else if choice == Reshape::Insert {
                    at
                } else {
                    end
                };
                bytes.splice(
                    at..replaced,
                    donor.prefix(to)[theirs[from].offset as usize..].iter().copied(),
                );
            }
        }
    }
}
