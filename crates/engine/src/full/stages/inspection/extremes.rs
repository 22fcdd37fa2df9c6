//! Variants with values at the ends of their ranges, and with much longer or shorter buffers.

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use slalom_model::{Batch, ValueType};

use crate::full::batch_for;
use crate::full::bytes::{Specimen, is_length};
use crate::full::pool::Entry;
use crate::full::values::log_uniform;
use crate::input::{Field, Number};
use crate::probe::{Probe, Stop};

/// The most bytes that a buffer is allowed steps for when it grows.
pub const GROWTH: usize = 1024;

/// About `count` variants of a kept input.
pub fn variants(probe: &mut Probe<'_>, model: &Entry, count: usize) -> Result<Batch, Stop> {
    let typed = typed_fields(probe, model);
    if (typed.is_empty() || (typed.len() < model.fields().len() && probe.rng.random()))
        && let Some(specimen) = Specimen::trace(probe, &model.input.bytes, model.steps)?
    {
        let (mut batch, fill) = (specimen.batch(probe, GROWTH), probe.fill());
        for _ in 0..count {
            let Some(span) = specimen.choose_span(usize::MAX, &mut probe.rng) else { break };
            let mut content = specimen.sample.content(span).to_vec();
            for _ in 0..[1, 1, 2, 3][probe.rng.random_range(0..4)] {
                strain(&mut content, specimen.sample.spans[span].room(), &mut probe.rng);
            }
            batch.push_with(fill, |input| specimen.sample.write(span, &content, input));
        }
        return specimen.mend_all(probe, batch);
    }
    let (mut batch, fill) = (batch_for(probe, 4 * model.steps + 2_000), probe.fill());
    for _ in 0..count {
        let (input, rng) = (batch.push(&model.input.bytes, fill), &mut probe.rng);
        for _ in 0..[1, 1, 2, 4][rng.random_range(0..4)] {
            let Some(field) = typed.choose(rng) else { break };
            let bits = match rng.random_range(0..4) {
                // The program's own constants are where its bounds are.
                0 => {
                    Number::from_bits(field.ty, probe.known.corpus.readers.guess(field.reader, rng))
                        .plus(rng.random_range(-1..=1).into())
                        .bits_as(field.ty)
                }
                _ if field.ty.is_float() => extreme_real(rng).bits_as(field.ty),
                _ => extreme(8 * field.ty.size() as u32, rng) as u128,
            };
            field.set_bits(input, bits);
        }
    }
    Ok(batch)
}

/// The values of an input that are neither bytes nor their lengths.
pub fn typed_fields(probe: &Probe<'_>, model: &Entry) -> Vec<Field> {
    let is_typed =
        |field: &&Field| field.ty != ValueType::Untyped && !is_length(probe.program, field.reader);
    model.fields().iter().filter(is_typed).copied().collect()
}

/// An integer at or beside a power of two, mostly one of the largest that `bits` can hold.
fn extreme(bits: u32, rng: &mut SmallRng) -> i128 {
    let power = match rng.random_range(0..4) {
        0 | 1 => bits - 1,
        2 => rng.random_range(0..bits.min(12)),
        _ => rng.random_range(0..bits),
    };
    let edge = if rng.random_ratio(1, 6) { 0 } else { 1i128 << power };
    let edge = if rng.random_ratio(1, 4) { edge.wrapping_neg() } else { edge };
    edge.wrapping_add([-1, -1, 0, 0, 1, -2][rng.random_range(0..6)])
}

fn extreme_real(rng: &mut SmallRng) -> Number {
    let odd = [f64::NAN, f64::INFINITY, f64::MAX, f32::MAX.into(), f64::MIN_POSITIVE, 0.0];
    let size =
        if rng.random() { odd[rng.random_range(0..odd.len())] } else { extreme(65, rng) as f64 };
    Number::Float(if rng.random() { size } else { -size })
}

/// Makes one harsh change to a buffer that has `room` for so many bytes.
fn strain(content: &mut Vec<u8>, room: usize, rng: &mut SmallRng) {
    let at = rng.random_range(0..=content.len());
    let spare = room.saturating_sub(content.len());
    let growth = (1 + log_uniform(if rng.random() { 7 } else { 13 }, rng) as usize).min(spare);
    match rng.random_range(0..8) {
        0 => content.truncate(at),
        1 => {
            let piece = &content[at.saturating_sub(1 + log_uniform(3, rng) as usize)..at];
            let copies: Vec<_> = piece.iter().copied().cycle().take(growth).collect();
            content.splice(at..at, copies);
        }
        2 => insert_run(content, at, growth, rng),
        // A stored length grows, and so do the bytes that it counts.
        3 | 4 if at < content.len() => {
            let growth = growth.min(usize::from(u8::MAX - content[at]));
            content[at] += growth as u8;
            insert_run(content, rng.random_range(at + 1..=content.len()), growth, rng);
        }
        5 if content.iter().any(u8::is_ascii_digit) => {
            let bits = [16, 32, 32, 32, 33, 64][rng.random_range(0..6)];
            replace_digits(content, at, extreme(bits, rng));
        }
        _ => {
            let width = [1, 1, 2, 4, 4, 8][rng.random_range(0..6)];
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
    let byte = [b'A', b'A', b'9', 0, 0xff, rng.random()][rng.random_range(0..6)];
    content.splice(at..at, std::iter::repeat_n(byte, length));
}

/// Puts a number for the first one in the text from `from` on, or else for the last.
pub fn replace_digits(content: &mut Vec<u8>, from: usize, number: i128) {
    let next = content[from..].iter().position(u8::is_ascii_digit).map(|offset| from + offset);
    let Some(at) = next.or_else(|| content.iter().rposition(u8::is_ascii_digit)) else { return };
    let start = at - content[..at].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let end = at + content[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();

    content.splice(start..end, number.to_string().into_bytes());
}
