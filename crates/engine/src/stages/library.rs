//! Library comparisons: writes what `strcmp` and its kin were looking for where they looked.

use std::rc::Rc;

use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;
use slalom_model::search::{Halt, Stop};
use slalom_model::{Batch, Event, Outcome, SiteKind};

use crate::bytes::wide_variants;
use crate::descent::{Objective, answer, dependencies};
use crate::runner::Runner;
use crate::stage::{Stage, work_on_target};
use crate::targets::TargetQueue;

/// The most places that are tried for their bytes alone.
const PLACES: usize = 16;
/// How many keywords are tried in a turn, and how many are remembered.
const KEYWORDS: usize = 4;
const MAX_KEYWORDS: usize = 1 << 16;
/// The keywords are tried on the shortest of this many kept inputs.
const RIVALS: usize = 2;

#[derive(Default)]
pub(super) struct Library {
    targets: TargetQueue,
    /// Whether any run has come to a library comparison.
    seen_any: bool,
    /// How often each side of a mismatch was worked on.
    tries: FxHashMap<(Outcome, u64), u32>,
}

impl Stage for Library {
    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let program = runner.program();
        let is_library = |wanted| program.site(wanted).kind == SiteKind::Library;
        let target = self.targets.next_of(runner, runner.stage_cost(), is_library);
        self.seen_any |= target.is_some();
        work_on_target(runner, target, 600, match_all)?;
        if self.seen_any {
            self.try_keywords(runner)?;
        }
        Ok(())
    }
}

impl Library {
    /// One call can compare with every keyword of a table, so a site that has matched is not
    /// done. This matches, on a kept input, the comparisons that were tried the least.
    fn try_keywords(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        // One turn on a long run would use up the stage's share for a long time.
        let rivals = (0..RIVALS).filter_map(|_| runner.corpus().any(&mut runner.rng()));
        let entry = rivals.min_by_key(|entry| entry.length).cloned().unwrap_or_default();
        let events = 2 * entry.length + 2_000;
        let trace = Rc::new(runner.trace(&entry.input.bytes, events)?);
        let is_mismatch = |event: &Event| {
            runner.program().site(event.outcome).kind == SiteKind::Library
                && !event.outcome.direction()
        };
        let mut mismatches: Vec<_> =
            (0..trace.events.len()).filter(|&at| is_mismatch(&trace.events[at])).collect();
        if self.tries.len() > MAX_KEYWORDS {
            self.tries.clear();
        }
        // Either side may be the keyword. The other one varies, so its count stays low.
        let keys = |at: usize| {
            [trace.events[at].left, trace.events[at].right]
                .map(|side| (trace.events[at].outcome, side))
        };
        mismatches.shuffle(&mut runner.rng());
        let tries = |at: usize| keys(at).map(|key| self.tries.get(&key).copied().unwrap_or(0));
        mismatches.sort_by_cached_key(|&at| tries(at).into_iter().sum::<u32>());
        for at in mismatches.into_iter().take(KEYWORDS) {
            keys(at).into_iter().for_each(|key| *self.tries.entry(key).or_default() += 1);
            let objective = Objective::new(runner, trace.clone(), at, runner.executions() + 200);
            if let Some(input) = answer(match_all(runner, objective))? {
                runner.trace(&input, events)?;
            }
        }
        Ok(())
    }
}

pub(super) fn match_all(runner: &mut Runner<'_>, mut objective: Objective) -> Result<(), Halt> {
    while let Some(closer) = match_more(runner, &objective)? {
        objective = closer;
    }
    Ok(())
}

/// Makes the next bytes match. Returns the objective on the input that matches the most.
fn match_more(runner: &mut Runner<'_>, objective: &Objective) -> Result<Option<Objective>, Halt> {
    let has_bytes = objective.fields().iter().any(|field| field.ty.size() == 1);
    for is_narrow in [has_bytes, !has_bytes] {
        let batch =
            if is_narrow { as_bytes(runner, objective)? } else { as_values(runner, objective) };
        if let Some(closer) = closest(runner, objective, &batch)? {
            return Ok(Some(closer));
        }
    }
    Ok(None)
}

/// Inputs that have either side's next bytes where they had the other's.
fn as_bytes(runner: &mut Runner<'_>, objective: &Objective) -> Result<Batch, Halt> {
    let event = objective.event();
    let (left, right) = (event.left.to_le_bytes(), event.right.to_le_bytes());
    let end = objective.fields().last().map_or(0, |field| field.range().end);
    let bytes = &objective.bytes()[..end];
    let mut writes = Vec::new();
    for (seen, other) in [(left, right), (right, left)] {
        let agreeing =
            |at: usize| bytes[at..].iter().zip(seen).take_while(|(a, b)| **a == *b).count();
        let mut places: Vec<_> = (0..end).filter(|&at| bytes[at] == seen[0]).collect();
        places.shuffle(&mut runner.rng());
        places.sort_by_cached_key(|&at| std::cmp::Reverse(agreeing(at)));
        let likely = places.len() <= PLACES
            || places.first().is_some_and(|&at| agreeing(at) > 2 && seen[0] != 0);
        if !likely {
            // Too many places have these bytes. Find out which were compared.
            let direct = dependencies(runner, objective)?.direct;
            places.sort_by_cached_key(|at| {
                !direct.iter().any(|&index| objective.fields()[index].range().contains(at))
            });
        }
        writes.extend(places.into_iter().take(PLACES).map(|at| (at, other)));
    }
    let mut batch = objective.batch(runner);
    for (at, other) in writes.into_iter().take(objective.room() / 4) {
        // The other side may end at a zero or go on, and the input may be stored with gaps.
        let text = other.iter().position(|&byte| byte == 0).unwrap_or(other.len() - 1);
        for length in [other.len(), text + 1, text, 1].into_iter().filter(|&length| length > 0) {
            let input = batch.push(objective.bytes(), runner.fill());
            input[at..].iter_mut().zip(&other[..length]).for_each(|(to, &from)| *to = from);
        }
    }
    Ok(batch)
}

/// Inputs that have either side's next characters in values of a wider type.
fn as_values(runner: &Runner<'_>, objective: &Objective) -> Batch {
    let (event, mut batch) = (objective.event(), objective.batch(runner));
    let places = (2 * PLACES).min(objective.room() / 8);
    for side in [event.left, event.right] {
        let (input, rng) = (&objective.trace.input, &mut runner.rng());
        for variant in wide_variants(input, objective.fields(), side, places, rng) {
            batch.push(&variant, runner.fill());
        }
    }
    batch
}

/// The objective on the input of a batch that matches the most, if that is more than before.
fn closest(
    runner: &mut Runner<'_>,
    objective: &Objective,
    batch: &Batch,
) -> Result<Option<Objective>, Halt> {
    let measurements = objective.evaluate(runner, batch, false)?;
    let closer = measurements
        .iter()
        .enumerate()
        .filter(|(_, measurement)| measurement.distance.abs() < objective.distance.abs());
    let closest =
        closer.min_by(|a, b| a.1.distance.abs().value().total_cmp(&b.1.distance.abs().value()));
    let Some((input, Some(index))) = closest.map(|(input, measurement)| (input, measurement.index))
    else {
        return Ok(None);
    };
    Ok(objective.moved_to(runner, batch.get(input).bytes, index)?)
}
