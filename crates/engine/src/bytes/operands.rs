//! The operands of a run's comparisons, for mutants to swap wherever they find one.

use std::ops::Range;

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use slalom_model::{Event, Operands, SiteKind};

use super::keywords::text;
use crate::knobs::{OFF_BY_ONE, OperandForm};
use crate::numbers::{Form, Stored, signed, word_around};
use crate::runner::Runner;

/// How many events are drawn from a run. The half whose other direction is rarest is kept.
const DRAWN: usize = 96;
/// How far a search for an operand goes.
const WINDOW: usize = 256;

/// One side of a comparison, and what it was compared with.
pub(crate) struct Operand {
    seen: u64,
    other: u64,
    /// The width of integers. `None` for the next bytes of a library comparison.
    bits: Option<u32>,
}

impl Operand {
    /// Some operands of a run.
    pub fn draw(runner: &Runner<'_>, events: &[Event], rng: &mut SmallRng) -> Vec<Self> {
        let mut drawn = Vec::new();
        for _ in 0..DRAWN.min(events.len()) {
            let Some(event) = events.choose(rng) else { break };
            let (bits, constant) = match runner.program().site(event.outcome).kind {
                SiteKind::Compare(comparison) => match comparison.operands {
                    Operands::Integer { bits, .. } => (Some(bits.into()), comparison.constant),
                    Operands::Float => (Some(64), comparison.constant),
                    Operands::Pointer => continue,
                },
                SiteKind::Library => (None, None),
                _ => continue,
            };
            let is_left = constant.map_or_else(|| rng.random(), |constant| constant == event.right);
            let (seen, other) =
                if is_left { (event.left, event.right) } else { (event.right, event.left) };
            if seen != other {
                drawn
                    .push((runner.runs_with(event.outcome.opposite()), Self { seen, other, bits }));
            }
        }
        drawn.sort_by_key(|(runs, _)| *runs);
        drawn.truncate(drawn.len().div_ceil(2));
        drawn.into_iter().map(|(_, operand)| operand).collect()
    }

    /// The bytes of this side and of the other, as an input may hold them.
    pub fn sides(&self, rng: &mut SmallRng) -> [Vec<u8>; 2] {
        let size = |value: u64| (value.max(1).ilog2() as usize / 8 + 1).next_power_of_two();
        let (width, is_big) = (size(self.seen | self.other), rng.random());
        [self.seen, self.other].map(|side| match self.bits {
            Some(_) if is_big => side.to_be_bytes()[8 - width..].to_vec(),
            Some(_) => side.to_le_bytes()[..width].to_vec(),
            None => side.to_le_bytes().into_iter().take_while(|&byte| byte != 0).collect(),
        })
    }

    /// A place near `from` that holds this side, and the bytes of the other.
    pub fn replacement(
        &self,
        content: &[u8],
        from: usize,
        rng: &mut SmallRng,
    ) -> Option<(Range<usize>, Vec<u8>)> {
        let Some(bits) = self.bits else {
            let (seen, other) = (self.seen.to_le_bytes(), self.other.to_le_bytes());
            let at = search(content, from, text(&seen))?;
            let end =
                if rng.random() { word_around(content, at).end } else { at + text(&seen).len() };
            return Some((at..end, text(&other).to_vec()));
        };
        let other = self.other.wrapping_add_signed(OFF_BY_ONE.pick(rng).into());
        let [seen, other] = [self.seen, other].map(|value| signed(value, bits));
        let fits = |width: &usize| {
            let range = -(1i128 << (8 * width - 1))..1 << (8 * width);
            range.contains(&seen.into()) && range.contains(&other.into())
        };
        let width = [1, 2, 4].into_iter().find(fits).unwrap_or(8);
        let form = match OperandForm::pick(rng) {
            OperandForm::Decimal => Form::Digits(10),
            OperandForm::BigEndian => Form::Big,
            OperandForm::LittleEndian => Form::Little,
        };
        let model = Stored { range: 0..width, form };
        let [seen, other] = [seen, other].map(|value| model.spell(&[b'1'; 8], value as u64));
        let at = search(content, from, &seen)?;
        Some((at..at + seen.len(), other))
    }
}

/// The first place after `from` that has `bytes`, or else the first before it, within a window.
fn search(content: &[u8], from: usize, bytes: &[u8]) -> Option<usize> {
    let Some(&first) = bytes.first() else { return Some(from) };
    let places = (from..content.len().min(from + WINDOW)).chain(from.saturating_sub(WINDOW)..from);
    places.into_iter().find(|&at| content[at] == first && content[at..].starts_with(bytes))
}
