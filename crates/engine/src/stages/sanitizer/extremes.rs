//! Variants with values at the ends of their ranges, and with much longer or shorter buffers.

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use slalom_model::search::Stop;
use slalom_model::{Batch, Field, Number, ValueType};

use super::text;
use crate::bytes::Parent;
use crate::corpus::Entry;
use crate::knobs::{
    EXTREME_EDITS, EXTREME_NEAR_ZERO, EXTREME_NEGATIVE, EXTREME_OFFSET, EXTREME_SAMPLE,
    EXTREME_TEXT_BITS, EXTREME_TEXT_HEX, EXTREME_TEXT_MISSING, EXTREME_TEXT_NUMBERS,
    EXTREME_TEXT_ZERO, EXTREME_VALUES, EXTREME_WIDTH, ExtremePower, HarshEdit,
};
use crate::runner::Runner;
use crate::values::{log_uniform, one_of};

/// The most bytes that a buffer is allowed events for when it grows.
pub const GROWTH: usize = 1024;

/// About `count` variants of a kept input.
pub fn variants(runner: &mut Runner<'_>, model: &Entry, count: usize) -> Result<Batch, Stop> {
    let typed = typed_fields(runner, model);
    if (typed.is_empty() || (typed.len() < model.fields().len() && runner.rng().random()))
        && let Some(parent) = Parent::trace(runner, &model.input.bytes, model.length)?
    {
        let (mut batch, fill) = (parent.batch(runner, GROWTH), runner.fill());
        for _ in 0..count {
            let Some(span) = parent.choose_span(usize::MAX, &mut runner.rng()) else { break };
            let mut content = parent.input.content(span).to_vec();
            for _ in 0..EXTREME_EDITS.pick(&mut runner.rng()) {
                edit_harshly(&mut content, parent.input.spans[span].room(), &mut runner.rng());
            }
            batch.push_with(fill, |input| parent.input.write(span, &content, input));
        }
        return parent.fix_checksums(runner, batch);
    }
    let (mut batch, fill) = (runner.batch(4 * model.length + 2_000), runner.fill());
    for _ in 0..count {
        let (input, rng) = (batch.push(&model.input.bytes, fill), &mut runner.rng());
        for _ in 0..EXTREME_VALUES.pick(rng) {
            let Some(field) = typed.choose(rng) else { break };
            let bits = match EXTREME_SAMPLE.hits(rng) {
                // The program's own constants are where its bounds are.
                true => Number::from_bits(field.ty, runner.readers().guess(field.reader, rng))
                    .plus(rng.random_range(-1..=1).into())
                    .bits_as(field.ty),
                _ if field.ty.is_float() => extreme_real(rng).bits_as(field.ty),
                _ => extreme(8 * field.ty.size() as u32, rng) as u128,
            };
            field.set_bits(input, bits);
        }
    }
    Ok(batch)
}

/// The values of an input that are neither bytes nor their lengths.
pub fn typed_fields(runner: &Runner<'_>, model: &Entry) -> Vec<Field> {
    let is_typed = |field: &&Field| {
        field.ty != ValueType::Untyped && !runner.program().is_length(field.reader)
    };
    model.fields().iter().filter(is_typed).copied().collect()
}

/// An integer at or beside a power of two, mostly one of the largest that `bits` can hold.
fn extreme(bits: u32, rng: &mut SmallRng) -> i128 {
    let power = match ExtremePower::pick(rng) {
        ExtremePower::Highest => bits - 1,
        ExtremePower::Low => rng.random_range(0..bits.min(12)),
        ExtremePower::Any => rng.random_range(0..bits),
    };
    let edge = if EXTREME_NEAR_ZERO.hits(rng) { 0 } else { 1i128 << power };
    let edge = if EXTREME_NEGATIVE.hits(rng) { edge.wrapping_neg() } else { edge };
    edge.wrapping_add(EXTREME_OFFSET.pick(rng))
}

fn extreme_real(rng: &mut SmallRng) -> Number {
    let odd = [f64::NAN, f64::INFINITY, f64::MAX, f32::MAX.into(), f64::MIN_POSITIVE, 0.0];
    let size = if rng.random() { one_of(odd, rng) } else { extreme(65, rng) as f64 };
    Number::Float(if rng.random() { size } else { -size })
}

/// Makes one harsh change to a buffer that has `room` for so many bytes.
fn edit_harshly(content: &mut Vec<u8>, room: usize, rng: &mut SmallRng) {
    let at = rng.random_range(0..=content.len());
    let spare = room.saturating_sub(content.len());
    let growth = (1 + log_uniform(if rng.random() { 7 } else { 13 }, rng) as usize).min(spare);
    match HarshEdit::pick(rng) {
        HarshEdit::Truncate => content.truncate(at),
        HarshEdit::RepeatPiece => {
            let piece = &content[at.saturating_sub(1 + log_uniform(3, rng) as usize)..at];
            let copies: Vec<_> = piece.iter().copied().cycle().take(growth).collect();
            content.splice(at..at, copies);
        }
        HarshEdit::InsertRun => insert_run(content, at, growth, rng),
        // A stored length grows, and so do the bytes that it counts.
        HarshEdit::GrowWithLength if at < content.len() => {
            let growth = growth.min(usize::from(u8::MAX - content[at]));
            content[at] += growth as u8;
            insert_run(content, rng.random_range(at + 1..=content.len()), growth, rng);
        }
        HarshEdit::TextNumber => write_numbers(content, rng),
        _ => {
            let width = EXTREME_WIDTH.pick(rng);
            let mut bytes = extreme(8 * width as u32, rng).to_le_bytes()[..width].to_vec();
            if rng.random() {
                bytes.reverse();
            }
            content.splice(at..content.len().min(at + width), bytes);
        }
    }
    content.truncate(room);
}

fn insert_run(content: &mut Vec<u8>, at: usize, length: usize, rng: &mut SmallRng) {
    let byte = one_of([b'A', b'A', b'9', 0, 0xff, rng.random()], rng);
    content.splice(at..at, std::iter::repeat_n(byte, length));
}

/// Writes extreme numbers in a few places in a row where the text has numbers, or may lack them.
fn write_numbers(content: &mut Vec<u8>, rng: &mut SmallRng) {
    let mut places = text::places(content);
    if content.iter().any(u8::is_ascii_digit) && !EXTREME_TEXT_MISSING.hits(rng) {
        places.retain(|place| !place.is_empty());
    }
    let count = EXTREME_TEXT_NUMBERS.pick(rng).min(places.len());
    let first = rng.random_range(0..=places.len() - count);
    let edits = places.drain(first..first + count).map(|place| {
        let is_zero = count > 1 && EXTREME_TEXT_ZERO.hits(rng);
        let number = if is_zero { 0 } else { extreme(EXTREME_TEXT_BITS.pick(rng), rng) };
        let sign = if number < 0 { "-" } else { "" };
        match EXTREME_TEXT_HEX.hits(rng) {
            true => (place, format!("{sign}{:x}", number.unsigned_abs())),
            false => (place, number.to_string()),
        }
    });
    *content = text::edited(content, &edits.collect::<Vec<_>>());
}
