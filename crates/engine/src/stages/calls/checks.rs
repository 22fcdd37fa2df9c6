//! Gets a call's numbers past the checks that it starts with. Other stages see no target in those where a
//! wrapper with fixed arguments has covered them, and no distance where each only sets a flag.

use std::collections::BTreeSet;
use std::rc::Rc;

use rand::Rng;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashSet;
use slalom_model::search::Stop;
use slalom_model::{Event, Program, SiteKind, Tail, Termination};

use super::NEW_EVENTS;
use crate::knobs::{NUMBER_EDITS, NumberEdit};
use crate::runner::Runner;
use crate::sequence::{Call, Sequence, join};
use crate::values::operand;

/// The most numbers that are changed one after another, and the most changes that are tried for each.
const ROUNDS: usize = 12;
const CHANGES: usize = 128;
/// How many of a call's first events are looked at, and the most combinations of changes that are tried.
const EVENTS: usize = 400;
const COMBINATIONS: usize = 1024;

/// The index of a field in a call, and its new bits.
type Change = (usize, u128);

/// The sequence with those numbers in its last call that reach the most outcomes, if others do better.
pub(super) fn pass(runner: &mut Runner<'_>, mut calls: Sequence) -> Result<Option<Sequence>, Stop> {
    let (program, mut before, mut is_better) = (runner.program(), Vec::new(), false);
    let Some(mut last) = calls.pop() else { return Ok(None) };
    join(&calls, &mut before);
    for round in 0..ROUNDS {
        let bytes = [&before[..], &last.bytes].concat();
        let trace = runner.trace(&bytes, NEW_EVENTS)?;
        let read = trace.input.fields.iter().rfind(|it| (it.offset as usize) < bytes.len());
        let own = trace.events.get(read.map_or(0, |it| it.event as usize)..).unwrap_or_default();
        let changes = changes(program, &last, own);
        if round == 0 {
            combine(runner, &before, &last, &changes)?;
        }
        let mut batch = runner.batch(NEW_EVENTS);
        for &change in changes.iter().take(CHANGES) {
            batch.push(&[&before[..], &changed(&last, [change]).bytes].concat(), Tail::Fill(0));
        }
        let mut best = (outcomes(&trace.events), None);
        runner.run(&batch, |index, run| {
            let count = outcomes(run.events);
            if run.ending.termination == Termination::Returned && count > best.0 {
                best = (count, Some(index));
            }
        })?;
        let Some(index) = best.1 else { break };
        (last, is_better) = (Rc::new(changed(&last, [changes[index]])), true);
    }
    calls.push(last);
    Ok(is_better.then_some(calls))
}

/// Runs a call with several changes at once, or with small numbers.
fn combine(
    runner: &mut Runner<'_>,
    before: &[u8],
    call: &Call,
    changes: &[Change],
) -> Result<(), Stop> {
    let (rng, mut batch) = (&mut runner.rng(), runner.batch(NEW_EVENTS));
    let fields: Vec<_> = BTreeSet::from_iter(changes.iter().map(|it| it.0)).into_iter().collect();
    let count = if fields.len() > 1 { COMBINATIONS.min(2 << (2 * fields.len().min(5))) } else { 0 };
    for _ in 0..count {
        let edits = NUMBER_EDITS.pick(rng);
        let some = fields.iter().filter_map(|&field| match edits.pick(rng) {
            NumberEdit::Compared => changes.choose(rng).map(|it| (field, it.1)),
            NumberEdit::Zero => Some((field, 0)),
            NumberEdit::One => Some((field, 1)),
            NumberEdit::PowerOfTwo => Some((field, 1 << rng.random_range(0..4))),
            NumberEdit::Keep => None,
        });
        batch.push(&[before, &changed(call, some).bytes].concat(), Tail::Fill(0));
    }
    runner.run(&batch, |_, _| {})
}

fn changed(call: &Call, changes: impl IntoIterator<Item = Change>) -> Call {
    let mut call = call.clone();
    changes
        .into_iter()
        .for_each(|(field, bits)| call.fields[field].set_bits(&mut call.bytes, bits));
    call
}

fn outcomes(events: &[Event]) -> usize {
    events.iter().map(|event| event.outcome.0).collect::<FxHashSet<_>>().len()
}

/// Each number at and beside what it is compared with. The latest comparisons come first, since a failed
/// check is the last.
fn changes(program: &Program, call: &Call, events: &[Event]) -> Vec<Change> {
    let (mut known, mut changes) = (BTreeSet::new(), Vec::new());
    for event in events.iter().take(EVENTS).rev() {
        let SiteKind::Compare(comparison) = &program.site(event.outcome).kind else { continue };
        let [left, right] = [event.left, event.right].map(|bits| operand(comparison, bits));
        for (seen, other) in [(left, right), (right, left)] {
            let fields = call.fields.iter().enumerate().take(CHANGES);
            for (index, field) in
                fields.filter(|it| it.1.ty.size() > 1 && it.1.number(&call.bytes) == seen)
            {
                let near = [0.0, 1.0, -1.0].map(|step| (index, other.plus(step).bits_as(field.ty)));
                changes.extend(near.into_iter().filter(|&change| known.insert(change)));
            }
        }
    }
    changes
}
