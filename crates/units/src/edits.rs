//! Random variants of a test: other values, other bytes, and other calls.

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use slalom_model::{Field, Input, Number, Program, SiteKind, ValueType};

use crate::runner::Runner;
use crate::stored::{StoredCall, join};
use crate::test::Test;

/// Whether a field can be changed where it is. An id or a length cannot.
pub fn is_value(program: &Program, input: &Input, field: &Field) -> bool {
    let is_id = !program.calls.is_empty()
        && input.fields.first().is_some_and(|it| it.reader == field.reader);
    !is_id && !program.is_length(field.reader)
}

/// A variant of the test with the index `parent`. It may have parts of the others.
pub fn variant(runner: &mut Runner<'_>, tests: &[Test], parent: usize) -> Vec<u8> {
    let (program, is_sequence, rng) = (runner.program, runner.is_sequence(), &mut runner.rng);
    let (test, mut bytes) = (&tests[parent], tests[parent].input.bytes.clone());
    let (input, choice) = (&test.input, rng.random_range(0..4));
    if is_sequence && choice == 0 {
        return join(&with_other_calls(test, tests, rng), true);
    }
    let end = test.places.last().map_or(0, |last| last.end);
    let is_number = |it: &&Field| {
        it.ty != ValueType::Untyped && is_value(program, input, it) && it.range().end <= end
    };
    for field in input.fields.iter().filter(is_number).choose_multiple(rng, [0, 1, 1, 3][choice]) {
        let number = other_number(program, input, field, rng);
        field.set_number(&mut bytes, number);
    }
    if choice == 3 && rng.random() {
        // A product or a difference shows only if several numbers are there.
        let (share, is_zero) = (rng.random(), |it: &&Field| it.bits(&input.bytes) == 0);
        for field in input.fields.iter().filter(is_number).filter(is_zero) {
            if rng.random_bool(share) {
                field.set_number(&mut bytes, Number::Float(rng.random_range(1..100).into()));
            }
        }
    }
    let mut rest = bytes.split_off(end);
    let spans = (0..input.spans.len()).filter(|&span| input.spans[span].range.end <= end);
    let is_unchanged = bytes == input.bytes[..end];
    if let Some(span) = spans.choose(rng).filter(|_| is_unchanged || rng.random()) {
        let donor = tests.choose(rng).map(|it| &it.input).filter(|it| !it.spans.is_empty());
        let donor = donor.map_or(&[][..], |it| it.content(rng.random_range(0..it.spans.len())));
        let (content, own) =
            (other_bytes(program, input.content(span), donor, rng), &input.spans[span]);
        let after = bytes.split_off(own.range.end);
        bytes.truncate(own.whole().start);
        own.write(&content, &mut bytes);
        bytes.extend(after);
    }
    if is_sequence && rng.random_ratio(1, 3) {
        rest = join(&Vec::from_iter(any_call(tests, rng).cloned()), true);
    }
    [bytes, rest].concat()
}

fn any_call<'t>(tests: &'t [Test], rng: &mut SmallRng) -> Option<&'t StoredCall> {
    let calls = &tests.choose(rng)?.calls;
    if rng.random() { calls.last() } else { calls.choose(rng) }
}

fn with_other_calls(test: &Test, tests: &[Test], rng: &mut SmallRng) -> Vec<StoredCall> {
    let mut calls = test.calls.clone();
    for _ in 0..rng.random_range(1..=2) {
        let (gap, donor) = (rng.random_range(0..=calls.len()), tests.choose(rng).unwrap_or(test));
        match rng.random_range(0..8) {
            0..3 => calls.extend(any_call(tests, rng).cloned()),
            3 => _ = calls.splice(gap..gap, any_call(tests, rng).cloned()),
            4 => calls.extend(calls.choose(rng).cloned()),
            5 => calls
                .extend_from_slice(donor.calls.get(rng.random_range(0..2)..).unwrap_or_default()),
            6 => _ = calls.splice(..0, donor.calls.clone()),
            _ => _ = calls.splice(gap..calls.len().min(gap + 1), any_call(tests, rng).cloned()),
        }
    }
    calls
}

fn other_number(program: &Program, input: &Input, field: &Field, rng: &mut SmallRng) -> Number {
    let (old, sign) = (field.number(&input.bytes), if rng.random_ratio(1, 4) { -1.0 } else { 1.0 });
    let constant = program.sites.choose(rng).and_then(|site| match site.kind {
        SiteKind::Compare(comparison) => comparison.constant,
        _ => None,
    });
    match (rng.random_range(0..7), constant) {
        (0, _) => old.plus(sign * f64::from(rng.random_range(1..4))),
        (1, _) => input.fields.choose(rng).map_or(old, |other| other.number(&input.bytes)),
        (2, Some(bits)) => Number::Integer(bits.into()).plus(f64::from(rng.random_range(-1..=1))),
        (3, _) if !field.ty.is_float() => Number::from_bits(
            field.ty,
            field.bits(&input.bytes) ^ 1 << rng.random_range(0..8 * field.ty.size()),
        ),
        (4, _) => {
            Number::Float(sign * rng.random_range(0.0..8.0 * field.ty.size().min(8) as f64).exp2())
        }
        (5, _) => Number::Float(sign * f64::from(rng.random_range(0..2000)) / 4.0),
        _ => Number::Float(sign * f64::from(rng.random_range(0..10))),
    }
}

fn other_bytes(program: &Program, old: &[u8], donor: &[u8], rng: &mut SmallRng) -> Vec<u8> {
    let mut bytes = old.to_vec();
    for _ in 0..rng.random_range(1..=3) {
        let at = rng.random_range(0..=bytes.len());
        let end = bytes.len().min(at + rng.random_range(1..=4));
        let piece = |from: &[u8], rng: &mut SmallRng| {
            let start = rng.random_range(0..=from.len());
            from[start..rng.random_range(start..=from.len())].to_vec()
        };
        let (range, new) = match rng.random_range(0..8) {
            0 => (at..end, Vec::new()),
            1 => (at..end.min(at + 1), vec![rng.random()]),
            2 => (at..at, vec![rng.random_range(b' '..=b'~')]),
            3 => (
                at..end.min(at + 1),
                vec![
                    bytes.get(at).map_or(1, |it| it.wrapping_add_signed(rng.random_range(-2..=2))),
                ],
            ),
            4 => (at..at, piece(&bytes, rng)),
            5 => (at..at, program.words.choose(rng).cloned().unwrap_or_default()),
            6 => (at..at, piece(donor, rng)),
            _ => (at..bytes.len(), piece(donor, rng)),
        };
        bytes.splice(range, new);
    }
    bytes
}
