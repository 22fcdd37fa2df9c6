//! Random edits of bytes, several on top of each other.

use std::ops::Range;

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use super::Bytes;
use super::form::{Form, Stored, signed, word_around};
use super::operands::Operand;
use super::sample::replace;
use crate::full::values::log_uniform;

type Edit = fn(&mut Havoc<'_>) -> Option<()>;

/// Each edit, and how often it is chosen. One that does not apply returns `None`.
const EDITS: &[(Edit, usize)] = &[
    (|havoc| havoc.flip_bit(), 4),
    (|havoc| havoc.set_byte(), 5),
    (|havoc| havoc.add_to_number(), 2),
    (|havoc| havoc.set_number(), 2),
    (|havoc| havoc.change_text_number(), 2),
    (|havoc| havoc.remove(), 4),
    (|havoc| havoc.insert_bytes(), 4),
    (|havoc| havoc.put_run(), 1),
    (|havoc| havoc.copy(), 3),
    (|havoc| havoc.repeat(), 2),
    (|havoc| havoc.put_token(), 3),
    (|havoc| havoc.put_operand(), 4),
    (|havoc| havoc.borrow(), 3),
    (|havoc| havoc.splice(), 2),
];

/// How many of the first edits move no byte, which is what packed formats need.
const IN_PLACE: usize = 3;

/// Makes mutants of one span's bytes.
pub(crate) struct Havoc<'a> {
    known: &'a Bytes,
    rng: &'a mut SmallRng,
    operands: &'a [Operand],
    edits: Vec<Edit>,
    /// The most edits in one mutant, as a power of two, and the most bytes.
    depth: u32,
    room: usize,
    content: Vec<u8>,
    scratch: Vec<u8>,
}

impl<'a> Havoc<'a> {
    /// A mutator with a bias of its own: some things are found only while some edits are left out.
    pub fn new(
        known: &'a Bytes,
        operands: &'a [Operand],
        room: usize,
        rng: &'a mut SmallRng,
    ) -> Self {
        let style = rng.random_range(0..5);
        let chosen = (0..EDITS.len()).filter(|&at| match style {
            0 => at < IN_PLACE,
            1 | 2 => at == 1 || rng.random(),
            _ => true,
        });
        let edits = chosen.flat_map(|at| std::iter::repeat_n(EDITS[at].0, EDITS[at].1)).collect();
        let depth = [1, 2, 2, 3, 4][rng.random_range(0..5)];
        Self { known, rng, operands, edits, depth, room, content: Vec::new(), scratch: Vec::new() }
    }

    /// A mutant of `original`.
    pub fn mutant(&mut self, original: &[u8]) -> &[u8] {
        self.content.clear();
        self.content.extend_from_slice(original);
        let mut left = 1 + log_uniform(self.depth, self.rng);
        for _ in 0..8 + 2 * left {
            let edit = self.edits[self.rng.random_range(0..self.edits.len())];
            left -= u64::from(edit(self).or_else(|| self.start()).is_some());
            self.content.truncate(self.room);
            if left == 0 {
                break;
            }
        }
        &self.content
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
        let covered = match self.rng.random_range(0..8) {
            0..4 if self.spare() > 0 => 0,
            4 => self.length(self.content.len()),
            _ => self.scratch.len(),
        };
        self.put_at(at..self.content.len().min(at + covered))
    }

    fn put_at(&mut self, range: Range<usize>) -> Option<()> {
        replace(&mut self.content, range, &self.scratch);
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
        self.content[at] = if self.rng.random() {
            self.rng.random()
        } else {
            self.known.tokens.character(self.rng)
        };
        Some(())
    }

    fn binary(&mut self) -> Option<Stored> {
        let width = [1, 1, 2, 2, 4, 4, 4, 8][self.rng.random_range(0..8)];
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
        let value = match self.rng.random_range(0..8) {
            0 => self.nudged((self.content.len() - stored.range.end) as u64),
            _ => self.known.tokens.number(self.rng),
        };
        self.store(stored, value)
    }

    /// Changes the next number that is written in decimal, or writes a new one.
    fn change_text_number(&mut self) -> Option<()> {
        let from = self.gap();
        let digit = (from..self.content.len()).find(|&at| self.content[at].is_ascii_digit());
        let stored = digit.and_then(|at| Stored::digits_around(&self.content, at, 10));
        let old = stored.as_ref().map_or(0, |stored| stored.read(&self.content));
        let value = match self.rng.random_range(0..8) {
            0 | 1 => self.nudged(old),
            2 => old.wrapping_neg(),
            3 | 4 => log_uniform(40, self.rng),
            _ => self.known.tokens.number(self.rng),
        } as i64;
        let text = match self.rng.random_range(0..16) {
            0 => format!("{value}.{}", log_uniform(60, self.rng)),
            1 => format!("{value}e{}", signed(log_uniform(11, self.rng), 10)),
            2 => format!("{value:x}"),
            _ => value.to_string(),
        };
        self.scratch.extend(text.bytes());
        match stored {
            Some(stored) => self.put_at(stored.range),
            None => self.put(),
        }
    }

    fn remove(&mut self) -> Option<()> {
        let block = self.block(self.content.len())?;
        let end = if self.rng.random_ratio(1, 8) { self.content.len() } else { block.end };
        self.put_at(block.start..end)
    }

    fn insert_bytes(&mut self) -> Option<()> {
        let count = if self.rng.random() { 1 } else { self.length(self.spare()) };
        if self.rng.random() {
            self.scratch.resize(count, 0);
            self.rng.fill(self.scratch.as_mut_slice());
        } else {
            self.scratch.extend((0..count).map(|_| self.known.tokens.character(self.rng)));
        }
        let at = self.gap();
        self.put_at(at..at)
    }

    fn put_run(&mut self) -> Option<()> {
        let byte = match self.rng.random_range(0..4) {
            0 => 0,
            1 => 0xff,
            _ => self.known.tokens.character(self.rng),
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
        let times = if self.rng.random_ratio(1, 8) { most } else { self.length(most) };
        (0..times).for_each(|_| self.scratch.extend_from_slice(&self.content[block.clone()]));
        self.put_at(block.end..block.end)
    }

    fn put_token(&mut self) -> Option<()> {
        self.scratch.extend_from_slice(self.known.tokens.word(self.rng)?);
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
        let sample = self.known.samples.any(self.rng)?;
        Some(&sample.bytes[sample.spans.choose(self.rng)?.range.clone()])
    }

    /// Takes some or all of another input.
    fn borrow(&mut self) -> Option<()> {
        let donor = self.donor()?;
        let block =
            if self.rng.random_ratio(1, 3) { 0..donor.len() } else { self.block(donor.len())? };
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
        let (theirs, ours) = match self.rng.random_ratio(2, 3) {
            true => (&donor[from..], at..self.content.len()),
            false => (&donor[..from], 0..at),
        };
        self.scratch.extend(theirs.iter().take(self.room));
        self.put_at(ours)
    }
}
