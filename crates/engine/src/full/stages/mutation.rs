//! Typed mutation of kept inputs, in bulk: of single values, and of whole runs of them.

use rand::Rng;
use rand::rngs::SmallRng;
use slalom_model::{Batch, Program, Tail, ValueType};

use super::havoc::byte_mutants;
use super::{Context, Stage, run_in_bulk};
use crate::full::agenda::Agenda;
use crate::full::batch_for;
use crate::full::bytes::{Diet, Specimen, is_length};
use crate::full::corpus::Corpus;
use crate::full::pool::Entry;
use crate::full::values::{from_ordinal, log_uniform, nudged, ordinal};
use crate::input::{Field, iteration};
use crate::probe::{Probe, Stop};

/// The steps of one turn, if its runs are as long as their model.
const TURN_STEPS: usize = 80_000;

#[derive(Default)]
pub(super) struct Mutation {
    /// For climbing: mutating the inputs that come closest to the targets.
    agenda: Agenda,
    climbed: u64,
}

impl Stage for Mutation {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        let climb = probe.rng.random_ratio(1, 3);
        let turn = if climb {
            self.agenda.next(probe, context.relevance, self.climbed, |_| true)
        } else {
            None
        };
        let site = turn.as_ref().map(|turn| turn.wanted.site());
        let corpus = &mut probe.known.corpus;
        let cost = |entry: &Entry| (TURN_STEPS + 8 * entry.steps) as u64;
        let entry = turn
            .map(|turn| turn.entry)
            .or_else(|| corpus.next([6, 2, 2, 2], cost))
            .unwrap_or_default();
        self.climbed += if site.is_some() { cost(&entry) } else { 0 };
        if entry.fields().is_empty() {
            return Ok(());
        }
        let batch = typed_mutants(probe, &entry, |steps| (TURN_STEPS / steps).clamp(6, 1000));
        run_in_bulk(probe, context, site, &batch, TURN_STEPS)
    }
}

/// About `count` mutants of an entry, of its values or of its bytes, with checksums mended.
pub(super) fn mutants(probe: &mut Probe<'_>, entry: &Entry, count: usize) -> Result<Batch, Stop> {
    let diet = probe.known.corpus.bytes.diet;
    if (diet == Diet::Bytes || (diet == Diet::Mixed && probe.rng.random()))
        && let Some(specimen) = Specimen::trace(probe, &entry.input.bytes, entry.steps)?
    {
        let batch = byte_mutants(probe, &specimen, count);
        return specimen.mend_all(probe, batch);
    }
    Ok(typed_mutants(probe, entry, |_| count))
}

/// Mutants of an entry's typed values. `count` says how many, given the likely steps of each.
fn typed_mutants(probe: &mut Probe<'_>, entry: &Entry, count: impl Fn(usize) -> usize) -> Batch {
    let domains = probe.known.corpus.readers.table(probe.steps, Some(entry), &mut probe.rng);
    let spare = 60 << (0..8).take_while(|_| probe.rng.random()).count();
    let mut batch = batch_for(probe, entry.steps + entry.steps / 2 + spare);
    batch.domains = domains;
    let fill = probe.fill();
    let mutator = Mutator::new(probe.program, entry, &probe.known.corpus, &mut probe.rng);
    let Some(mut mutator) = mutator else { return batch };
    for _ in 0..count(entry.steps + spare / 2 + 40) {
        let tail =
            if mutator.rng.random_ratio(1, 4) { fill } else { Tail::Draw(mutator.rng.random()) };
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
    rng: &'a mut SmallRng,
}

impl<'a> Mutator<'a> {
    /// `None` if there is no typed value.
    fn new(
        program: &Program,
        entry: &'a Entry,
        corpus: &'a Corpus,
        rng: &'a mut SmallRng,
    ) -> Option<Self> {
        let fields = entry.fields();
        let is_typed = |&at: &usize| {
            fields[at].ty != ValueType::Untyped && !is_length(program, fields[at].reader)
        };
        let typed: Option<Vec<_>> =
            (!program.lengths.is_empty()).then(|| (0..fields.len()).filter(is_typed).collect());
        (typed.as_ref().map_or(fields.len(), Vec::len) > 0).then(|| Self {
            fields,
            bytes: entry.prefix(fields.len()),
            typed,
            focus: entry.focus().clamp(1, fields.len()),
            corpus,
            rng,
        })
    }

    fn append_mutant(&mut self, bytes: &mut Vec<u8>) {
        let start = bytes.len();
        bytes.extend_from_slice(self.bytes);
        let reshape = self.rng.random_ratio(1, 4);
        let changes = [1, 1, 1, 2, 2, 3, 4, 8][self.rng.random_range(0..8)].min(self.fields.len())
            - usize::from(reshape);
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
        match self.rng.random_range(0..8) {
            0..3 => self.focus - 1 - near % self.focus,
            3 => (self.focus + near) % self.fields.len(),
            _ => self.rng.random_range(0..self.fields.len()),
        }
    }

    fn change_values(&mut self, bytes: &mut [u8]) {
        let (index, readers) = (self.place(), &self.corpus.readers);
        let field = self.fields[index];
        let (ty, old) = (field.ty, field.bits(bytes));
        let sign = if self.rng.random() { 1 } else { -1 };
        let new = match self.rng.random_range(0..20) {
            0..6 => readers.sample(field.reader, self.rng),
            6..8 => readers.guess(field.reader, self.rng),
            8..11 => nudged(ty, old, self.rng),
            11 if ty != ValueType::Bool => old ^ 1 << self.rng.random_range(0..8 * ty.size()),
            11..14 => {
                let bits = if self.rng.random() { 5 } else { 8 * ty.size() as u32 - 1 };
                from_ordinal(
                    ty,
                    ordinal(ty, old)
                        .wrapping_add(sign * (1 + i128::from(log_uniform(bits, self.rng)))),
                )
            }
            14..17 => {
                let copy = self.fields[self.place()].number(bytes);
                if self.rng.random_ratio(1, 4) { copy.plus(sign as f64) } else { copy }.bits_as(ty)
            }
            17 | 18 => {
                let other = self.fields[self.place()];
                let theirs = other.number(bytes);
                other.set_number(bytes, field.number(bytes));
                theirs.bits_as(ty)
            }
            _ => return self.fill_run(bytes, index),
        };
        field.set_bits(bytes, new);
    }

    /// Gives the next values of one reader the same value, a rising or falling one, or new ones.
    fn fill_run(&mut self, bytes: &mut [u8], index: usize) {
        let Field { reader, ty, .. } = self.fields[index];
        let (length, style) = (2 + log_uniform(10, self.rng) as usize, self.rng.random_range(0..6));
        let first = ordinal(ty, self.corpus.readers.sample(reader, self.rng));
        let run = self.fields[index..]
            .iter()
            .take(4096)
            .filter(|field| field.reader == reader)
            .take(length);
        for (count, field) in run.enumerate() {
            let bits = match style {
                0 | 1 => self.corpus.readers.sample(reader, self.rng),
                _ => from_ordinal(ty, first.wrapping_add([0, 0, 1, -1][style - 2] * count as i128)),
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
        let (end, choice) = (start + end, self.rng.random_range(0..8));
        match choice {
            // Without one of a pair, say, a length would be read from other bytes.
            0..4 if self.typed.is_some() && iteration(self.fields, index, times).is_none() => {}
            0 | 1 => drop(bytes.drain(at..end)),
            2 | 3 => {
                let copies = (1 + log_uniform(6, self.rng) as usize).min(1 + 4096 / (end - at));
                let run = bytes[at..end].repeat(copies);
                bytes.splice(at..at, run);
            }
            4 => bytes.truncate(at),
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
                let run = iteration(theirs, from, times).filter(|_| choice < 7);
                let to = run.as_ref().map_or(theirs.len().min(from + 1024), |run| run.end);
                let replaced = if run.is_none() {
                    bytes.len()
                } else if choice == 5 {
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
