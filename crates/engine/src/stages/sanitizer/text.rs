//! Extreme numbers in text, also where the text leaves a number out.
//!
//! `strtol`, `atoi` and most digit loops read a missing number as 0. So `bytes=-` takes the same
//! branches as `bytes=0-0`, and no feedback keeps the input that has the digits.

use std::ops::{ControlFlow, Range};

use rand::Rng;
use slalom_model::Batch;
use slalom_model::search::Stop;

use crate::bytes::{Hits, Parent, run_with_checksums};
use crate::runner::Runner;

/// What a sweep puts for one number.
pub const NUMBERS: [i128; 5] = [0, (1 << 31) - 1, -(1 << 31), (1 << 32) - 1, (1 << 63) - 1];
/// The most places in one stretch of a sweep, and how many of its numbers are changed in turn.
const MAX_PLACES: usize = 32;
const MAX_NUMBERS: usize = 5;

/// The place of a number's digits, and the text to put there.
pub type Edit = (Range<usize>, String);

/// Where `content` has the digits of a number, and the empty places where it may leave one out.
pub fn places(content: &[u8]) -> Vec<Range<usize>> {
    let (mut places, mut at) = (Vec::new(), 0);
    while at <= content.len() {
        let digits = content[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let may_start = match content[..at].last() {
            None => true,
            Some(0) => content.get(at).is_some_and(u8::is_ascii_graphic),
            Some(last) => last.is_ascii_graphic() || last.is_ascii_whitespace(),
        };
        if digits > 0 || may_start {
            places.push(at..at + digits);
        }
        at += digits + 1;
    }
    places
}

/// A copy of `content` with the `edits`, which are in the order of their places.
pub fn edited(content: &[u8], edits: &[Edit]) -> Vec<u8> {
    let (mut copy, mut copied) = (Vec::new(), 0);
    for (place, text) in edits {
        copy.extend_from_slice(&content[copied..place.start]);
        copy.extend_from_slice(text.as_bytes());
        copied = place.end;
    }
    copy.extend_from_slice(&content[copied..]);
    copy
}

/// Adds variants in which a missing number is extreme, or several numbers are together. It looks at
/// a random stretch of up to `most` places. If that may be a whole one, it looks at the first too.
pub fn sweep(
    runner: &mut Runner<'_>,
    parent: &Parent,
    most: usize,
    batch: &mut Batch,
) -> Result<(), Stop> {
    let input = &parent.input;
    let of_span = |span| places(input.content(span)).into_iter().map(move |place| (span, place));
    let all: Vec<_> = (0..input.spans.len()).flat_map(of_span).collect();
    let (first, later) =
        all.split_at(if most < MAX_PLACES { 0 } else { all.len().min(MAX_PLACES) });
    let count = most.min(MAX_PLACES).min(later.len());
    let later = &later[runner.rng().random_range(0..=later.len() - count)..][..count];
    for stretch in [first, later] {
        for group in stretch.chunk_by(|one, other| one.0 == other.0) {
            let (span, places) = (group[0].0, group.iter().map(|(_, place)| place.clone()));
            let numbers = numbers_among(runner, parent, span, places)?;
            for content in changes(input.content(span), &numbers) {
                batch.push_with(runner.fill(), |to| input.write(span, &content, to));
            }
        }
    }
    Ok(())
}

/// Copies of `content` that have all of the `numbers` written out, and some of them extreme.
fn changes(content: &[u8], numbers: &[Edit]) -> Vec<Vec<u8>> {
    let with = |first: usize, values: &[i128]| {
        let mut edits = numbers.to_vec();
        for (edit, value) in edits[first..].iter_mut().zip(values) {
            edit.1 = value.to_string();
        }
        edited(content, &edits)
    };
    let mut all = Vec::new();
    for (index, (place, _)) in numbers.iter().enumerate().take(MAX_NUMBERS) {
        if place.is_empty() {
            all.extend(NUMBERS[1..].iter().map(|&number| with(index, &[number])));
        }
        if index + 1 < numbers.len().min(MAX_NUMBERS) {
            all.extend(pairs().map(|pair| with(index, &pair)));
        }
    }
    // Text that the program skips has places too, so two operands need not be neighbours.
    if numbers.len() > 2 {
        all.extend(pairs().map(|[first, others]| {
            let mut values = vec![others; numbers.len()];
            values[0] = first;
            with(0, &values)
        }));
    }
    all
}

/// Operands whose sum, difference, product or quotient is at or past the end of a signed type.
fn pairs() -> impl Iterator<Item = [i128; 2]> {
    let of_type = |(min, max)| [[0, max], [max, 0], [max, max], [0, min], [min, -1]];
    [(i32::MIN.into(), i32::MAX.into()), (i64::MIN.into(), i64::MAX.into())]
        .into_iter()
        .flat_map(of_type)
}

/// The numbers among some places of a span, each with its text. An empty place counts as `0` if the
/// run keeps its outcomes with that and the earlier zeroes written out.
fn numbers_among(
    runner: &mut Runner<'_>,
    parent: &Parent,
    span: usize,
    places: impl Iterator<Item = Range<usize>>,
) -> Result<Vec<Edit>, Stop> {
    let (program, content) = (runner.program(), parent.input.content(span));
    let (own, mut numbers) = (Hits::of(program, &parent.events), Vec::new());
    for place in places {
        if !place.is_empty() {
            numbers.push((place.clone(), String::from_utf8_lossy(&content[place]).into()));
            continue;
        }
        numbers.push((place, "0".into()));
        let (mut batch, mut is_number) = (parent.batch(runner, MAX_PLACES), false);
        let content = edited(content, &numbers);
        batch.push_with(runner.fill(), |to| parent.input.write(span, &content, to));
        run_with_checksums(runner, &batch, &parent.checksums, |_, _, run| {
            is_number = Hits::of(program, run.events).has_outcomes_of(&own);
            ControlFlow::Continue(())
        })?;
        if !is_number {
            numbers.pop();
        }
    }
    Ok(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_may_be_missing_anywhere_in_text_but_beside_another() {
        let marked = |content: &[u8]| {
            let edits: Vec<_> = places(content).into_iter().map(|at| (at, "#".into())).collect();
            edited(content, &edits)
        };
        assert_eq!(marked(b""), b"#");
        assert_eq!(marked(b"to=-"), b"#t#o#=#-#");
        assert_eq!(marked(b"12x345 "), b"#x# #");
        assert_eq!(marked(b"a\0\0-\xff\xfe7\xfd"), b"#a#\0\0#-#\xff\xfe#\xfd");
    }
}
