//! Random edits of bytes, several on top of each other.

use std::ops::Range;

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use slalom_model::Batch;

use super::operands::Operand;
use super::parent::Parent;
use super::sizes::SizeField;
use crate::corpus::Corpus;
use crate::knobs::{
    BORROW_ALL, ByteEdit, EditSet, GROWTH_DOUBLES, HAVOC_DEPTH, NUMBER_IS_LENGTH, NUMBER_WIDTH,
    Placement, REMOVE_REST, REPEAT_TO_FILL, RunByte, SPLICE_END, TextStyle, TextValue,
};
use crate::metadata::Dictionary;
use crate::numbers::{Form, Stored, replace, signed, word_around};
use crate::runner::Runner;
use crate::values::log_uniform;

/// The bytes that a mutant may gain in any turn. Each doubling of that is less likely.
const GROWTH: usize = 16;
/// The most other inputs that one batch takes bytes from. Looking one up misses the cache.
const DONORS: usize = 32;
/// The input bytes of one batch.
const MAX_BATCH_BYTES: usize = 8 << 20;

/// A batch of up to `count` mutants of one of a parent's spans.
pub(crate) fn mutants(runner: &Runner<'_>, parent: &Parent, count: usize) -> Batch {
    let span = parent.choose_span(usize::MAX, &mut runner.rng()).unwrap_or(0);
    sized_mutants(runner, parent, span, &[], count)
}

/// The same for a span with size `fields`, which follow the bytes that are inserted and removed.
pub(crate) fn sized_mutants(
    runner: &Runner<'_>,
    parent: &Parent,
    span: usize,
    fields: &[SizeField],
    count: usize,
) -> Batch {
    let (input, rng) = (&parent.input, &mut runner.rng());
    let (whole, place) = (input.content(span), &input.spans[span]);
    let window = if fields.is_empty() { parent.window(span) } else { 0..whole.len() };
    let (content, outside) = (&whole[window.clone()], whole.len() - window.len());
    // Inputs start short. The older the search, the further a mutant may grow.
    let doublings = (runner.now().age().0 >> 16).max(1).ilog2() + 1;
    let growth = GROWTH << GROWTH_DOUBLES.streak(doublings.min(20), rng);
    let room = place.room().saturating_sub(outside).min(content.len() + content.len() / 4 + growth);
    let mut batch = parent.batch(runner, room.saturating_sub(content.len()));
    let operands = Operand::draw(runner, &parent.events[place.next_event..], rng);
    let (mut havoc, mut joined) =
        (Havoc::new(runner, &operands, room, !fields.is_empty(), rng), Vec::new());
    while batch.len() < count && batch.size() <= MAX_BATCH_BYTES {
        let mut mutant = havoc.mutant(content, fields);
        if outside > 0 {
            joined.clear();
            [&whole[..window.start], mutant, &whole[window.end..]]
                .into_iter()
                .for_each(|part| joined.extend_from_slice(part));
            mutant = &joined;
        }
        batch.push_with(runner.fill(), |to| input.write(span, mutant, to));
    }
    batch
}

/// Makes mutants of one span's bytes.
struct Havoc<'a> {
    corpus: &'a Corpus,
    dictionary: &'a Dictionary,
    rng: &'a mut SmallRng,
    operands: &'a [Operand],
    edits: Vec<ByteEdit>,
    /// The most edits in one mutant, as a power of two, and the most bytes.
    depth: u32,
    room: usize,
    content: Vec<u8>,
    /// The size fields that are still true in it.
    fields: Vec<SizeField>,
    donors: Vec<&'a [u8]>,
    scratch: Vec<u8>,
}

impl<'a> Havoc<'a> {
    /// A mutator with a bias of its own: some things are found only while some edits are left out.
    fn new(
        runner: &'a Runner<'_>,
        operands: &'a [Operand],
        room: usize,
        resizes: bool,
        rng: &'a mut SmallRng,
    ) -> Self {
        let set = if resizes { EditSet::Resizing } else { EditSet::pick(rng) };
        let chosen = ByteEdit::WEIGHTS.0.iter().filter(|&&(edit, _)| match set {
            EditSet::InPlace => {
                matches!(edit, ByteEdit::FlipBit | ByteEdit::SetByte | ByteEdit::AddToNumber)
            }
            EditSet::Half => edit == ByteEdit::SetByte || rng.random(),
            EditSet::All => true,
            EditSet::Resizing => !matches!(
                edit,
                ByteEdit::FlipBit | ByteEdit::AddToNumber | ByteEdit::TextNumber | ByteEdit::Splice
            ),
        });
        let edits =
            chosen.flat_map(|&(edit, weight)| std::iter::repeat_n(edit, weight as usize)).collect();
        let (corpus, dictionary, depth) =
            (runner.corpus(), runner.dictionary(), HAVOC_DEPTH.pick(rng));
        let (content, fields, donors, scratch) = Default::default();
        Self {
            corpus,
            dictionary,
            rng,
            operands,
            edits,
            depth,
            room,
            content,
            fields,
            donors,
            scratch,
        }
    }

    /// A mutant of `original`, which has these size `fields`.
    fn mutant(&mut self, original: &[u8], fields: &[SizeField]) -> &[u8] {
        fields.clone_into(&mut self.fields);
        self.content.clear();
        self.content.extend_from_slice(original);
        let mut left = 1 + log_uniform(self.depth, self.rng);
        for _ in 0..8 + 2 * left {
            let edit = self.edits[self.rng.random_range(0..self.edits.len())];
            left -= u64::from(self.apply(edit).or_else(|| self.start()).is_some());
            self.content.truncate(self.room);
            if left == 0 {
                break;
            }
        }
        &self.content
    }

    /// Makes an edit, unless it does not apply.
    fn apply(&mut self, edit: ByteEdit) -> Option<()> {
        match edit {
            ByteEdit::FlipBit => self.flip_bit(),
            ByteEdit::SetByte => self.set_byte(),
            ByteEdit::AddToNumber => self.add_to_number(),
            ByteEdit::SetNumber => self.set_number(),
            ByteEdit::TextNumber => self.change_text_number(),
            ByteEdit::Remove => self.remove(),
            ByteEdit::Insert => self.insert_bytes(),
            ByteEdit::Run => self.put_run(),
            ByteEdit::Copy => self.copy(),
            ByteEdit::Repeat => self.repeat(),
            ByteEdit::Token => self.put_token(),
            ByteEdit::Operand => self.put_operand(),
            ByteEdit::Borrow => self.borrow(),
            ByteEdit::Splice => self.splice(),
        }
    }

    /// Gives an empty span something to edit.
    fn start(&mut self) -> Option<()> {
        if self.content.is_empty() { self.insert_bytes() } else { None }
    }

    /// The place of a byte. Short inputs end where the program lost interest, so the end matters.
    fn position(&mut self) -> Option<usize> {
        self.place_among(self.content.len())
    }

    /// A place between two bytes, or at either end.
    fn gap(&mut self) -> usize {
        self.place_among(self.content.len() + 1).unwrap_or(0)
    }

    fn place_among(&mut self, count: usize) -> Option<usize> {
        let (last, random) = (count.checked_sub(1)?, self.rng.random::<u64>());
        let among = if random & 3 == 0 { count.min(1 << (random >> 2 & 3)) } else { count };
        Some(last - (((random >> 32) * among as u64) >> 32) as usize)
    }

    /// A length from 1 to `most`. Short ones are likelier.
    fn length(&mut self, most: usize) -> usize {
        let bits = if self.rng.random() { 3 } else { most.max(1).ilog2() + 1 };
        (1 + log_uniform(bits, self.rng) as usize).min(most.max(1))
    }

    /// A stretch among `count` bytes.
    fn block(&mut self, count: usize) -> Option<Range<usize>> {
        let length = self.length(count);
        let start = self.rng.random_range(0..=count.checked_sub(length)?);
        Some(start..start + length)
    }

    fn spare(&self) -> usize {
        self.room.saturating_sub(self.content.len())
    }

    /// Inserts the scratch bytes somewhere, or writes them over what is there.
    fn put(&mut self) -> Option<()> {
        let at = self.gap();
        let covered = match Placement::pick(self.rng) {
            Placement::Insert if self.spare() > 0 => 0,
            Placement::Replace => self.length(self.content.len()),
            _ => self.scratch.len(),
        };
        self.put_at(at..self.content.len().min(at + covered))
    }

    fn put_at(&mut self, range: Range<usize>) -> Option<()> {
        replace(&mut self.content, range.clone(), &self.scratch);
        let (content, length) = (&mut self.content, self.scratch.len());
        self.fields.retain_mut(|field| field.follow(content, &range, length).is_some());
        self.scratch.clear();
        Some(())
    }

    fn flip_bit(&mut self) -> Option<()> {
        let at = self.position()?;
        self.content[at] ^= 1 << self.rng.random_range(0..8);
        Some(())
    }

    fn set_byte(&mut self) -> Option<()> {
        let at = self.position()?;
        self.content[at] =
            if self.rng.random() { self.rng.random() } else { self.dictionary.character(self.rng) };
        Some(())
    }

    fn binary(&mut self) -> Option<Stored> {
        let width = NUMBER_WIDTH.pick(self.rng);
        let start = self.place_among((self.content.len() + 1).checked_sub(width)?)?;
        let form = if self.rng.random() { Form::Little } else { Form::Big };
        Some(Stored { range: start..start + width, form })
    }

    fn store(&mut self, stored: Stored, value: u64) -> Option<()> {
        self.scratch.extend(stored.spell(&self.content, value));
        self.put_at(stored.range)
    }

    fn nudged(&mut self, value: u64) -> u64 {
        let step = 1 + log_uniform(5, self.rng);
        if self.rng.random() { value.wrapping_add(step) } else { value.wrapping_sub(step) }
    }

    fn add_to_number(&mut self) -> Option<()> {
        let stored = self.binary()?;
        let value = self.nudged(stored.read(&self.content));
        self.store(stored, value)
    }

    fn set_number(&mut self) -> Option<()> {
        let stored = self.binary()?;
        let value = match NUMBER_IS_LENGTH.hits(self.rng) {
            true => self.nudged((self.content.len() - stored.range.end) as u64),
            false => self.dictionary.number(self.rng),
        };
        self.store(stored, value)
    }

    /// Changes the next number that is written in decimal, or writes a new one.
    fn change_text_number(&mut self) -> Option<()> {
        let from = self.gap();
        let digit = (from..self.content.len()).find(|&at| self.content[at].is_ascii_digit());
        let stored = digit.and_then(|at| Stored::digits_around(&self.content, at, 10));
        let old = stored.as_ref().map_or(0, |stored| stored.read(&self.content));
        let value = match TextValue::pick(self.rng) {
            TextValue::Nudged => self.nudged(old),
            TextValue::Negated => old.wrapping_neg(),
            TextValue::Random => log_uniform(40, self.rng),
            TextValue::Known => self.dictionary.number(self.rng),
        } as i64;
        let text = match TextStyle::pick(self.rng) {
            TextStyle::Fraction => format!("{value}.{}", log_uniform(60, self.rng)),
            TextStyle::Exponent => format!("{value}e{}", signed(log_uniform(11, self.rng), 10)),
            TextStyle::Hexadecimal => format!("{value:x}"),
            TextStyle::Decimal => value.to_string(),
        };
        self.scratch.extend(text.bytes());
        match stored {
            Some(stored) => self.put_at(stored.range),
            None => self.put(),
        }
    }

    fn remove(&mut self) -> Option<()> {
        let block = self.block(self.content.len())?;
        let end = if REMOVE_REST.hits(self.rng) { self.content.len() } else { block.end };
        self.put_at(block.start..end)
    }

    fn insert_bytes(&mut self) -> Option<()> {
        let count = if self.rng.random() { 1 } else { self.length(self.spare()) };
        if self.rng.random() {
            self.scratch.resize(count, 0);
            self.rng.fill(self.scratch.as_mut_slice());
        } else {
            self.scratch.extend((0..count).map(|_| self.dictionary.character(self.rng)));
        }
        let at = self.gap();
        self.put_at(at..at)
    }

    fn put_run(&mut self) -> Option<()> {
        let byte = match RunByte::pick(self.rng) {
            RunByte::Zero => 0,
            RunByte::Ones => 0xff,
            RunByte::Character => self.dictionary.character(self.rng),
        };
        let count = self.length(self.room);
        self.scratch.resize(count, byte);
        self.put()
    }

    fn copy(&mut self) -> Option<()> {
        let block = self.block(self.content.len())?;
        self.scratch.extend_from_slice(&self.content[block]);
        self.put()
    }

    /// Repeats a stretch where it is, which makes lists longer and nesting deeper.
    fn repeat(&mut self) -> Option<()> {
        let block = self.block(self.content.len())?;
        let most = self.spare() / block.len();
        let times = if REPEAT_TO_FILL.hits(self.rng) { most } else { self.length(most) };
        (0..times).for_each(|_| self.scratch.extend_from_slice(&self.content[block.clone()]));
        self.put_at(block.end..block.end)
    }

    fn put_token(&mut self) -> Option<()> {
        self.scratch.extend(self.dictionary.word(self.rng)?.iter().take(self.room));
        match self.position().filter(|_| self.rng.random()) {
            Some(at) => self.put_at(word_around(&self.content, at)),
            None => self.put(),
        }
    }

    /// Where the bytes hold one side of a comparison, writes the other.
    fn put_operand(&mut self) -> Option<()> {
        let from = self.gap();
        let operand = self.operands.choose(self.rng)?;
        let (range, with) = operand.replacement(&self.content, from, self.rng)?;
        self.scratch.extend(with);
        self.put_at(range)
    }

    fn donor(&mut self) -> Option<&'a [u8]> {
        if let Some(known) = self.donors.get(self.rng.random_range(0..DONORS)) {
            return Some(known);
        }
        let donor = self.corpus.donor(self.rng)?;
        self.donors.push(&donor.bytes[donor.spans.choose(self.rng)?.range.clone()]);
        self.donors.last().copied()
    }

    /// Takes some or all of another input.
    fn borrow(&mut self) -> Option<()> {
        let donor = self.donor()?;
        let block =
            if BORROW_ALL.hits(self.rng) { 0..donor.len() } else { self.block(donor.len())? };
        self.scratch.extend(donor[block].iter().take(self.room));
        self.put()
    }

    /// Takes the end of another input, or its start: from the same place, or from any.
    fn splice(&mut self) -> Option<()> {
        let (donor, at) = (self.donor()?, self.gap());
        let from = if self.rng.random() {
            at.min(donor.len())
        } else {
            self.rng.random_range(0..=donor.len())
        };
        let (theirs, ours) = match SPLICE_END.hits(self.rng) {
            true => (&donor[from..], at..self.content.len()),
            false => (&donor[..from], 0..at),
        };
        self.scratch.extend(theirs.iter().take(self.room));
        self.put_at(ours)
    }
}
