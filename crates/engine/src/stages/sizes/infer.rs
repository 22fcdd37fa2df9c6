//! Finds size fields by experiment. Raising one loses hits, and inserting as many bytes in the
//! right place brings them back.

use std::cmp::Reverse;

use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rustc_hash::FxHashSet;
use slalom_model::search::Stop;
use slalom_model::{Outcome, SiteKind};

use crate::bytes::{HitCounter, Hits, Parent, SizeField};
use crate::numbers::{Form, Stored, replace};
use crate::runner::Runner;

/// The most numbers that are tried in one input.
const CANDIDATES: usize = 48;
/// The events after which no more are, and the least and the most runs whatever they take.
const EVENTS: usize = 2_000_000;
const RUNS: [usize; 2] = [16, 160];
/// By how many bytes a size is raised.
const STEP: usize = 5;
/// The most flag bits below a size.
const MAX_SHIFT: u32 = 4;
/// The fewest outcomes whose loss of hits shows that the rest of an input was misread.
const LEAST_LOSS: usize = 2;
/// How many bytes may lie between a size and what it counts.
const HEADERS: [usize; 5] = [0, 1, 2, 4, 8];

/// The size fields in one of a parent's spans.
pub(super) fn infer(
    runner: &mut Runner<'_>,
    parent: &Parent,
    span: usize,
) -> Result<Vec<SizeField>, Stop> {
    let (content, mut fields) = (parent.input.content(span), Vec::<SizeField>::new());
    if content.len() + STEP > parent.input.spans[span].room() {
        return Ok(fields);
    }
    let (counter, before) = HitCounter::new(runner, parent)?;
    let runs = (EVENTS / (parent.events.len() + 1)).clamp(RUNS[0], RUNS[1]);
    let deadline = runner.executions() + runs as u64;
    for candidate in candidates(runner, parent, span, &mut runner.rng()) {
        if runner.executions() > deadline {
            break;
        }
        let (place, mut raised) = (&candidate.stored.range, content.to_vec());
        let overlaps =
            |it: &SizeField| it.stored.range.start < place.end && place.start < it.stored.range.end;
        if fields.iter().any(overlaps) || candidate.add(&mut raised, STEP as isize).is_none() {
            continue;
        }
        let after = &hits(runner, counter, span, &[raised.clone()])?[0];
        let lost: Vec<_> =
            before.beyond(after, 1).into_iter().map(|it| (it, before.count(it))).collect();
        if lost.len() >= LEAST_LOSS {
            fields.extend(locate(runner, counter, span, (candidate, &raised), &fields, &lost)?);
        }
    }
    Ok(fields)
}

/// The numbers that could count some of the bytes, of which the narrow ones must be
/// compared by the program. The widest and largest come first, and each is taken to count from the start.
fn candidates(
    runner: &Runner<'_>,
    parent: &Parent,
    span: usize,
    rng: &mut SmallRng,
) -> Vec<SizeField> {
    let (program, content) = (runner.program(), parent.input.content(span));
    let mut compared = FxHashSet::<u64>::default();
    for event in &parent.events {
        if let SiteKind::Compare(comparison) = program.site(event.outcome).kind {
            let sides = [event.left, event.right];
            let are_equal = event.left == event.right;
            compared
                .extend(sides.iter().filter(|&&it| are_equal || Some(it) != comparison.constant));
        }
    }
    let (mut found, mut known) = (Vec::new(), FxHashSet::default());
    for (width, form) in [4, 2, 1].into_iter().flat_map(|it| [(it, Form::Big), (it, Form::Little)])
    {
        for start in 0..(content.len() + 1).saturating_sub(width) {
            let stored = Stored { range: start..start + width, form };
            for shift in 0..=MAX_SHIFT {
                let size: u64 = stored.read(content) >> shift;
                if (1..=content.len() as u64).contains(&size)
                    && (compared.contains(&size) || (width > 1 && shift == 0))
                    && known.insert((stored.lowest(), shift, size))
                {
                    found.push(SizeField {
                        stored: stored.clone(),
                        shift,
                        counted: 0..size as usize,
                    });
                }
            }
        }
    }
    found.shuffle(rng);
    found.sort_by_key(|field| (field.shift > 0, Reverse(field.stored.range.len())));
    found.truncate(CANDIDATES);
    // A size can only be raised along with those that count it.
    found.sort_by_key(|field| {
        (field.shift > 0, Reverse((field.stored.range.len(), field.counted.len())))
    });
    found
}

/// The field with the bytes that it counts, if more of those bring back most of what was `lost`
/// when it was `raised`. The `known` fields follow the insertion.
fn locate(
    runner: &mut Runner<'_>,
    counter: HitCounter<'_>,
    span: usize,
    (field, raised): (SizeField, &[u8]),
    known: &[SizeField],
    lost: &[(Outcome, usize)],
) -> Result<Option<SizeField>, Stop> {
    let (place, size) = (&field.stored.range, field.counted.len());
    let mut starts: Vec<_> = HEADERS.iter().map(|header| place.end + header).collect();
    starts.extend([place.start, 0]);
    starts.retain(|start| (place.end..=raised.len()).contains(&(start + size)));
    let variants = starts.iter().map(|start| {
        let (mut content, end) = (raised.to_vec(), start + size..start + size);
        replace(&mut content, end.clone(), &[0; STEP]);
        for mut other in known.iter().cloned() {
            other.follow(&mut content, &end, STEP);
        }
        content
    });
    let runs = hits(runner, counter, span, &variants.collect::<Vec<_>>())?;
    let restored =
        |hits: &Hits| lost.iter().filter(|&&(outcome, count)| hits.count(outcome) >= count).count();
    let most = runs.iter().map(restored).max().unwrap_or(0).max(lost.len() / 2 + 1);
    let mut best = starts.iter().zip(&runs).filter(|run| restored(run.1) == most).map(|run| *run.0);
    // Where several places do as well, the field counts all that lies between them.
    Ok(best.next().map(|start| {
        let end = best.fold(start, usize::max) + size;
        SizeField { counted: start..end, ..field }
    }))
}

/// What the parent's run is like with each of some contents.
fn hits(
    runner: &mut Runner<'_>,
    counter: HitCounter<'_>,
    span: usize,
    contents: &[Vec<u8>],
) -> Result<Vec<Hits>, Stop> {
    let mut batch = counter.parent.batch(runner, STEP);
    for content in contents {
        batch.push_with(runner.fill(), |to| counter.parent.input.write(span, content, to));
    }
    counter.of_batch(runner, batch)
}
