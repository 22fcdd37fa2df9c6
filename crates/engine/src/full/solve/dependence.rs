//! Cheap sensitivity: asks the tracer, or tests groups of values before single ones, so that the
//! cost grows with the number of values that matter.

use std::ops::Range;

use rand::Rng;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;
use slalom_model::{Batch, SiteId, SiteKind, Value};

use super::question::Question;
use crate::Part;
use crate::full::exact::{self, Path};
use crate::full::values::{log_uniform, nudged};
use crate::input::Field;
use crate::probe::{Halt, Probe, Stop};

/// How many groups are tested in one batch, and into how many parts a group is split.
const GROUPS: usize = 12;
const PARTS: usize = 4;
/// The search ends when it has this many values.
const ENOUGH: usize = 24;
/// What a traced run and each of its events are thought to cost until one was seen, in steps.
const TRACE_STEPS: u64 = 300_000;
const EVENT_STEPS: u64 = 100;

/// The values that an event depends on, as indices of fields, the latest first.
#[derive(Debug, Default)]
pub(crate) struct Dependencies {
    /// They change its distance.
    pub direct: Vec<usize>,
    /// They could not be changed without losing it, so they may.
    pub pinned: Vec<usize>,
}

/// What the two ways of finding dependencies have cost, in steps.
#[derive(Default)]
pub(crate) struct DependenceCosts {
    /// For each site, the last guess and the last trace.
    sites: FxHashMap<SiteId, (u64, u64)>,
    /// What tracing would have saved so far, had the tracer been built.
    missed: u64,
}

/// Finds what a question depends on: from the tracer if that is cheaper, and else by guessing.
pub(crate) fn dependencies(
    probe: &mut Probe<'_>,
    question: &Question,
) -> Result<Dependencies, Halt> {
    if question.is_recast() {
        return guessed(probe, question);
    }
    let (site, start) = (question.wanted.site(), probe.steps);
    let (guess, trace) = probe.costs.sites.get(&site).copied().unwrap_or_default();
    let trace = if trace > 0 { trace } else { TRACE_STEPS + EVENT_STEPS * question.index as u64 };
    let setup =
        exact::setup_steps(probe).filter(|_| guess > trace && probe.is_enabled(Part::Tracing));
    if setup.is_some_and(|setup| probe.costs.missed >= setup) {
        let found = traced(probe, question)?;
        // A value that counts only through branches is not in the formula, so that site is guessed.
        let cost =
            if found.is_some() { probe.steps - start - setup.unwrap_or(0) } else { u64::MAX };
        probe.costs.sites.insert(site, (guess, cost));
        if let Some(found) = found {
            probe.obstacles.note_dependence(site, true);
            return Ok(found);
        }
    } else if setup.is_some() {
        probe.costs.missed += guess - trace;
    }
    let start = probe.steps;
    let found = guessed(probe, question)?;
    probe.costs.sites.entry(site).or_default().0 = probe.steps - start;
    Ok(found)
}

/// The values that the operands were computed from, unless there are none or some may be missing.
fn traced(probe: &mut Probe<'_>, question: &Question) -> Result<Option<Dependencies>, Stop> {
    let Some(path) = Path::trace(probe, question.bytes(), question.index + 1)? else {
        return Ok(None);
    };
    let formula = &path.formula;
    let is_exact = formula.exact_until as usize > question.index
        && formula
            .events
            .get(question.index)
            .is_some_and(|event| event.outcome == question.event().outcome);
    let Some(decision) = path.decision_at(question.index).filter(|_| is_exact) else {
        return Ok(None);
    };
    let cone = path.cone(&[formula.conditions[decision].node]);
    let mut direct: Vec<_> = cone.iter().filter_map(|&node| path.input(node)).collect();
    direct.retain(|&value| value < question.fields().len());
    direct.sort_unstable_by(|a, b| b.cmp(a));
    direct.truncate(ENOUGH);
    Ok(Some(Dependencies { direct, pinned: Vec::new() }).filter(|found| !found.direct.is_empty()))
}

/// Changes groups of values and watches the distance, with at most half of the question's
/// remaining executions.
fn guessed(probe: &mut Probe<'_>, question: &Question) -> Result<Dependencies, Halt> {
    let fields = question.fields();
    let deadline = probe.executions + question.deadline.saturating_sub(probe.executions) / 2;
    // The latest values matter most often, so the groups double in size towards the start.
    let doubling = probe.is_enabled(Part::GroupTesting);
    let (mut groups, mut end) = (Vec::new(), fields.len());
    while end > 0 {
        let size = if doubling { (fields.len() - end).clamp(1, end) } else { 1 };
        groups.push(end - size..end);
        end -= size;
    }
    groups.reverse();

    let mut found = Dependencies::default();
    let mut batch = question.batch(probe);
    while !groups.is_empty() && found.direct.len() < ENOUGH {
        let tested = groups.split_off(groups.len().saturating_sub(GROUPS));
        batch.clear();
        tested
            .iter()
            .for_each(|group| perturb(probe, question, &fields[group.clone()], &mut batch));
        let readings = question.ask(probe, &batch, false)?;
        for (group, pair) in tested.into_iter().zip(readings.chunks(2)) {
            let moved = pair
                .iter()
                .any(|reading| reading.index.is_some() && reading.distance != question.distance);
            let lost = pair.iter().filter(|reading| reading.index.is_none()).count();
            match group.len() {
                1 if moved => found.direct.push(group.start),
                1 if lost == 2 => found.pinned.push(group.start),
                2.. if moved || lost > 0 => groups.extend(split(group)),
                _ => {}
            }
        }
        if probe.executions >= deadline {
            break;
        }
    }
    // Only a comparison shows its operands, and only a complete test shows that nothing moves them.
    let site = question.wanted.site();
    let is_comparison = matches!(probe.program.site(question.wanted).kind, SiteKind::Compare(_));
    let is_complete = groups.is_empty() && found.pinned.is_empty() && !question.is_recast();
    if !found.direct.is_empty() || (is_comparison && is_complete) {
        probe.obstacles.note_dependence(site, !found.direct.is_empty());
    }
    found.direct.sort_unstable_by(|a, b| b.cmp(a));
    found.pinned.sort_unstable_by(|a, b| b.cmp(a));
    Ok(found)
}

fn split(group: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let size = group.len().div_ceil(PARTS);
    group.clone().step_by(size).map(move |start| start..(start + size).min(group.end))
}

/// Adds two inputs: one with the values a little changed, which keeps most paths, and one with
/// new values, which also shows what small steps hide.
fn perturb(probe: &mut Probe<'_>, question: &Question, fields: &[Field], batch: &mut Batch) {
    let input = batch.push(question.bytes(), probe.fill());
    for field in fields {
        field.set_bits(input, nudged(field.ty, field.bits(input), &mut probe.rng));
    }
    let input = batch.push(question.bytes(), probe.fill());
    for field in fields {
        let (readers, rng) = (&probe.known.corpus.readers, &mut probe.rng);
        let old = Value::new(field.ty, field.bits(input));
        let new = if readers.is_guarded(field.reader) {
            readers.sample(field.reader, rng)
        } else {
            rng.random()
        };
        let new = if field.ty.is_float() && rng.random() {
            readers.sample(field.reader, rng)
        } else {
            new
        };
        field.set_bits(
            input,
            if Value::new(field.ty, new) == old { nudged(field.ty, new, rng) } else { new },
        );
    }
}

/// An earlier comparison that depends on input, and the index of a value that it depends on.
/// With `latest` it is the last such comparison of one of the last values, else a random one.
pub(crate) fn earlier_comparison(
    probe: &mut Probe<'_>,
    question: &Question,
    latest: bool,
) -> Result<Option<(usize, usize)>, Halt> {
    let fields = question.fields();
    let mut batch = question.batch(probe);
    let mut chosen = Vec::new();
    for back in 0..fields.len().min(3) {
        let random = log_uniform(fields.len().ilog2() + 1, &mut probe.rng) as usize % fields.len();
        let field = fields.len() - 1 - if latest && back < 2 { back } else { random };
        perturb(probe, question, &fields[field..=field], &mut batch);
        chosen.extend([field; 2]);
    }
    let readings = question.ask(probe, &batch, true)?;
    let pairs = readings.iter().zip(chosen).flat_map(|(reading, field)| {
        let moved = (reading.broke.is_none() && reading.distance != question.distance)
            .then_some(question.index);
        reading
            .changes
            .iter()
            .map(|&(at, _)| at)
            .chain(moved.filter(|_| latest))
            .map(move |at| (at, field))
    });
    let pairs: Vec<_> = pairs.collect();
    Ok(if latest { pairs.iter().max() } else { pairs.choose(&mut probe.rng) }.copied())
}
