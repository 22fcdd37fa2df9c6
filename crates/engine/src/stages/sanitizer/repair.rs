//! Gets variants past the equalities that their model passes and they do not, such as checksums.
//!
//! Both directions of such a comparison are covered, so no other stage does this.

use std::rc::Rc;

use rand::seq::SliceRandom;
use rustc_hash::{FxHashMap, FxHashSet};
use slalom_model::search::{Halt, Stop};
use slalom_model::{Batch, Event, Outcome, Predicate, Program, SiteKind, Trace};

use crate::corpus::Entry;
use crate::descent::{Objective, answer, dependencies, descend};
use crate::runner::Runner;

/// How many variants are tried for each that is to be repaired.
const TRIED: usize = 20;
/// The most equalities that are repaired in one variant, and the executions for each.
const ROUNDS: usize = 3;
const EXECUTIONS: u64 = 200;

/// The outcomes that break an equality, each with the index of the model's event that keeps it.
type Guards = FxHashMap<Outcome, usize>;

/// Up to `count` of the variants of `model` that break an equality, changed so that they keep them all.
pub fn repair_some(
    runner: &mut Runner<'_>,
    model: &Entry,
    variants: &Batch,
    count: usize,
) -> Result<Vec<Entry>, Stop> {
    if count == 0 {
        return Ok(Vec::new());
    }
    let events = 4 * model.length + 10_000;
    let guards = guards_of(runner.program(), &runner.trace(&model.input.bytes, events)?.events);
    if guards.is_empty() {
        return Ok(Vec::new());
    }
    let mut batch = runner.batch(events);
    for index in 0..variants.len().min(TRIED * count) {
        batch.push(variants.get(index).bytes, runner.fill());
    }
    let mut broken = Vec::new();
    runner.run(&batch, |index, run| {
        broken.extend(first_broken(&guards, run.events).map(|(_, depth)| (index, depth)));
    })?;
    // Repairing an early equality, such as a magic number, would mostly undo the change.
    broken.shuffle(&mut runner.rng());
    broken.sort_by_key(|&(_, depth)| std::cmp::Reverse(depth));
    let mut repaired = Vec::new();
    for &(index, _) in broken.iter().take(count) {
        let mut trace = runner.trace(batch.get(index).bytes, events)?;
        for _ in 0..ROUNDS {
            let Some((event, _)) = first_broken(&guards, &trace.events) else { break };
            let Some(input) = answer(flip(runner, &trace, event, model))? else { break };
            trace = runner.trace(&input, events)?;
        }
        if first_broken(&guards, &trace.events).is_none() {
            let length = trace.events.len();
            repaired.push(Entry { input: Rc::new(trace.input), event: length, length });
        }
    }
    Ok(repaired)
}

fn guards_of(program: &Program, events: &[Event]) -> Guards {
    let reached: FxHashSet<_> = events.iter().map(|event| event.outcome).collect();
    let is_kept_equality = |event: &Event| {
        let SiteKind::Compare(comparison) = program.site(event.outcome).kind else { return false };
        matches!(comparison.predicate, Predicate::Equal | Predicate::NotEqual)
            && event.left == event.right
            && !reached.contains(&event.outcome.opposite())
    };
    let kept = events.iter().enumerate().filter(|(_, event)| is_kept_equality(event));
    kept.map(|(index, event)| (event.outcome.opposite(), index)).collect()
}

/// The index of the first event that breaks an equality, and that of the model's that keeps it.
fn first_broken(guards: &Guards, events: &[Event]) -> Option<(usize, usize)> {
    let mut events = events.iter().enumerate();
    events.find_map(|(index, event)| Some((index, *guards.get(&event.outcome)?)))
}

/// Flips an event, if it can with the values that the variant shares with its model.
fn flip(runner: &mut Runner<'_>, trace: &Trace, event: usize, model: &Entry) -> Result<(), Halt> {
    let objective =
        Objective::new(runner, Rc::new(trace.clone()), event, runner.executions() + EXECUTIONS);
    let mut values = dependencies(runner, &objective.clone().unflippable())?.direct;
    values.retain(|&index| !runner.program().is_length(objective.fields()[index].reader));
    let is_unchanged = |&index: &usize| {
        let range = objective.fields()[index].range();
        model.input.bytes.get(range.clone()) == objective.bytes().get(range)
    };
    if objective.bytes().len() == model.input.bytes.len() {
        values.retain(is_unchanged);
    }
    // A checksum tends to be read after what it covers.
    let Some(&latest) = values.iter().max() else { return Ok(()) };
    descend(runner, &objective, &[latest])?;
    if values.len() > 1 { descend(runner, &objective, &values) } else { Ok(()) }
}
