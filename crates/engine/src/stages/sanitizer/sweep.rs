//! The first variants of a new test: each of the harshest changes, at each of its places.

use rand::seq::IndexedRandom;
use slalom_model::search::Stop;
use slalom_model::{Batch, SiteKind};

use super::extremes::{GROWTH, typed_fields};
use super::text::{self, NUMBERS};
use crate::bytes::Parent;
use crate::corpus::Entry;
use crate::runner::Runner;
use crate::values::{from_ordinal, ordinals};

/// The most comparisons of one value whose other operands are tried.
const BOUNDS: usize = 4;

/// What is written over bytes: the ends of the usual integer types, in both byte orders.
const PATTERNS: &[&[u8]] = &[
    &[0],
    &[0xff],
    &[0xff; 4],
    &[0xff, 0xff, 0xff, 0x7f],
    &[0x7f, 0xff, 0xff, 0xff],
    &[0, 0, 0, 0x80],
    &[0x80, 0, 0, 0],
    &[0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f],
];
/// How much a buffer grows at one place.
const GROWTHS: [usize; 2] = [70, 600];
/// About how many variants one place gives.
const PER_PLACE: usize = 16;
/// The most places in the bytes of one input. Half of them are its first, where headers are.
const MAX_PLACES: usize = 32;

/// About `most` variants or fewer. If that is too few for all places, some are chosen.
pub fn variants(runner: &mut Runner<'_>, model: &Entry, most: usize) -> Result<Batch, Stop> {
    let (places, fill) = (most / PER_PLACE + 1, runner.fill());
    let mut batch = runner.batch(4 * model.length + 2_000);
    let typed = typed_fields(runner, model);
    if typed.len() < model.fields().len()
        && let Some(parent) = Parent::trace(runner, &model.input.bytes, model.length)?
    {
        let sample = &parent.input;
        let ends = |span| (0..=sample.content(span).len()).map(move |at| (span, at));
        let all: Vec<_> = (0..sample.spans.len()).flat_map(ends).collect();
        batch = parent.batch(runner, GROWTH);
        let first = if places < MAX_PLACES { 0 } else { all.len().min(MAX_PLACES / 2) };
        let later = all[first..].choose_multiple(&mut runner.rng(), places.min(MAX_PLACES) - first);
        for &(span, at) in all[..first].iter().chain(later) {
            for mut content in changes(sample.content(span), at) {
                content.truncate(sample.spans[span].room());
                batch.push_with(fill, |input| sample.write(span, &content, input));
            }
        }
        text::sweep(runner, &parent, places, &mut batch)?;
        batch = parent.fix_checksums(runner, batch)?;
    }
    if typed.is_empty() {
        return Ok(batch);
    }
    let events = runner.trace(&model.input.bytes, runner.trace_limit())?.events;
    for field in typed.choose_multiple(&mut runner.rng(), places) {
        let (old, (least, greatest)) = (field.bits(&model.input.bytes), ordinals(field.ty));
        let mut values =
            [least, greatest, greatest / 2, 0, -1].map(|at| from_ordinal(field.ty, at)).to_vec();
        // What the value is compared with may be its bound, and bounds are often off by one.
        let mut bounds = Vec::new();
        for event in events.iter().skip(field.event as usize) {
            let is_comparison =
                matches!(runner.program().site(event.outcome).kind, SiteKind::Compare(_));
            let other = [(event.left, event.right), (event.right, event.left)]
                .into_iter()
                .find_map(|(own, other)| (u128::from(own) == old).then_some(u128::from(other)));
            bounds.extend(other.filter(|other| is_comparison && !bounds.contains(other)));
            if bounds.len() == BOUNDS {
                break;
            }
        }
        values
            .extend(bounds.into_iter().flat_map(|bound| [bound.wrapping_sub(1), bound, bound + 1]));
        for bits in values.into_iter().filter(|&bits| bits != old) {
            field.set_bits(batch.push(&model.input.bytes, fill), bits);
        }
    }
    Ok(batch)
}

fn changes(content: &[u8], at: usize) -> Vec<Vec<u8>> {
    let (before, rest) = content.split_at(at);
    let over =
        |bytes: &&[u8]| [before, bytes, rest.get(bytes.len()..).unwrap_or_default()].concat();
    let mut all: Vec<_> = PATTERNS.iter().map(over).collect();
    all.push(before.to_vec());
    let filler = before.last().copied().filter(|&byte| byte != 0).unwrap_or(b'A');
    all.extend(GROWTHS.map(|growth| [before, &vec![filler; growth], rest].concat()));
    // Zeroes leave many checksums as they are.
    all.push([before, &[0; GROWTHS[0]], rest].concat());
    // Text may lack its end.
    if rest.contains(&0) {
        let letters = rest.iter().map(|&byte| if byte == 0 { b'A' } else { byte });
        all.push(before.iter().copied().chain(letters).collect());
    }
    // The byte here may be the length of what follows.
    if let Some((length, rest)) = rest.split_first()
        && let Some(longer) = length.checked_add(GROWTHS[0] as u8)
    {
        all.push([before, &[longer], &[b'A'; GROWTHS[0]], rest].concat());
    }
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    if digits > 0 && !before.last().is_some_and(u8::is_ascii_digit) {
        all.extend(
            NUMBERS.map(|number| text::edited(content, &[(at..at + digits, number.to_string())])),
        );
    } else {
        // What the C library reads as a number need not be one yet, since no branch depends on it.
        let starts_word = before.last().is_none_or(|byte| !byte.is_ascii_alphanumeric());
        let numbers =
            if starts_word && rest.first() != Some(&0) { &NUMBERS[1..] } else { &NUMBERS[1..2] };
        let word = rest.iter().take_while(|&&byte| byte > b' ' && !b",;:=".contains(&byte)).count();
        all.extend(
            numbers
                .iter()
                .map(|number| [before, number.to_string().as_bytes(), &rest[word..]].concat()),
        );
    }
    all
}
