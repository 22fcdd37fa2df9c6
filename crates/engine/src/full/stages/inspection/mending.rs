//! Gets variants past the equalities that their model passes and they do not, such as checksums.
//!
//! Both directions of such a comparison are covered, so no other stage does this.

use std::ops::ControlFlow;
use std::rc::Rc;

use rand::seq::SliceRandom;
use rustc_hash::{FxHashMap, FxHashSet};
use slalom_model::{Batch, Event, Outcome, Predicate, Program, SiteKind};

use crate::full::batch_for;
use crate::full::bytes::is_length;
use crate::full::pool::Entry;
use crate::full::solve::{Question, answer, dependencies, descend};
use crate::input::Trace;
use crate::probe::{Halt, Probe, Stop};

/// How many variants are tried for each that is to be mended.
const TRIED: usize = 20;
/// The most equalities that are mended in one variant, and the executions for each.
const ROUNDS: usize = 3;
const EXECUTIONS: u64 = 200;

/// The outcomes that break an equality, each with the index of the model's event that keeps it.
type Guards = FxHashMap<Outcome, usize>;

/// Up to `count` of the variants of `model` that break an equality, changed so that they keep them all.
pub fn mend_some(
    probe: &mut Probe<'_>,
    model: &Entry,
    variants: &Batch,
    count: usize,
) -> Result<Vec<Entry>, Stop> {
    if count == 0 {
        return Ok(Vec::new());
    }
    let limits = batch_for(probe, 4 * model.steps + 10_000).limits;
    let guards = guards_of(probe.program, &probe.trace(&model.input.bytes, limits)?.events);
    if guards.is_empty() {
        return Ok(Vec::new());
    }
    let mut batch = Batch::new(limits);
    for index in 0..variants.len().min(TRIED * count) {
        batch.push(variants.get(index).bytes, probe.fill());
    }
    let mut broken = Vec::new();
    probe.run(&batch, &[], |index, run, _| {
        broken.extend(first_broken(&guards, run.events).map(|(_, depth)| (index, depth)));
        ControlFlow::Continue(())
    })?;
    // Mending an early equality, such as a magic number, would mostly undo the change.
    broken.shuffle(&mut probe.rng);
    broken.sort_by_key(|&(_, depth)| std::cmp::Reverse(depth));
    let mut mended = Vec::new();
    for &(index, _) in broken.iter().take(count) {
        let mut trace = probe.trace(batch.get(index).bytes, limits)?;
        for _ in 0..ROUNDS {
            let Some((event, _)) = first_broken(&guards, &trace.events) else { break };
            let Some(input) = answer(flip(probe, &trace, event, model))? else { break };
            trace = probe.trace(&input, limits)?;
        }
        if first_broken(&guards, &trace.events).is_none() {
            let steps = trace.events.len();
            mended.push(Entry { input: Rc::new(trace.input), event: steps, steps });
        }
    }
    Ok(mended)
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
fn flip(probe: &mut Probe<'_>, trace: &Trace, event: usize, model: &Entry) -> Result<(), Halt> {
    let question =
        Question::new(probe, Rc::new(trace.clone()), event, probe.executions + EXECUTIONS);
    let mut values = dependencies(probe, &question.clone().unflippable())?.direct;
    values.retain(|&index| !is_length(probe.program, question.fields()[index].reader));
    let is_unchanged = |&index: &usize| {
        let range = question.fields()[index].range();
        model.input.bytes.get(range.clone()) == question.bytes().get(range)
    };
    if question.bytes().len() == model.input.bytes.len() {
        values.retain(is_unchanged);
    }
    // A checksum tends to be read after what it covers.
    let Some(&latest) = values.iter().max() else { return Ok(()) };
    descend(probe, &question, &[latest])?;
    if values.len() > 1 { descend(probe, &question, &values) } else { Ok(()) }
}
