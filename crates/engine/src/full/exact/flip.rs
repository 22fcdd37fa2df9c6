//! Flips one condition of a traced run. Every answer is only a proposal, which a run must bear out.

use std::rc::Rc;

use slalom_model::formula::Role;
use slalom_model::solver::{Answer, Constraint, Query};

use super::path::Path;
use super::{finite, inverse, nearby, newton, parity};
use crate::full::batch_for;
use crate::full::solve::{Question, answer, repair};
use crate::input::Trace;
use crate::probe::{Probe, Stop};

/// The executions that mending a proposal's path may take.
const REPAIR_EXECUTIONS: u64 = 600;
/// The most effort for a [`Method`], which cannot be interrupted.
const METHOD_STEPS: u64 = 30_000_000;

/// What can be done on the formula itself, without a solver.
enum Method {
    Nearby,
    Finite,
    Parity,
    Inverse,
    Newton,
}

const METHODS: [Method; 5] =
    [Method::Nearby, Method::Finite, Method::Parity, Method::Inverse, Method::Newton];

/// What came of an attempt.
pub(crate) enum Flip {
    /// This run takes the other direction.
    Done(Trace),
    /// It cannot be done on this path, because of these earlier conditions.
    Closed(Vec<usize>),
    /// The solver's answer did not do it: the formula leaves something out.
    Failed,
    /// The effort was not enough.
    TooHard,
}

/// Tries to flip the condition with the index `target`, by changing the nodes that are free.
pub(crate) fn flip(
    probe: &mut Probe<'_>,
    path: &Path,
    target: usize,
    is_free: &[bool],
    effort: u64,
) -> Result<Flip, Stop> {
    let goal = path.constraint(target, false);
    if !is_free[goal.node as usize] {
        return Ok(Flip::Closed(Vec::new()));
    }
    let (slice, steps) = path.slice(target, is_free);
    probe.steps += steps;
    let mut constraints: Vec<_> = slice.iter().map(|&at| path.constraint(at, true)).collect();
    let kept: Vec<_> = constraints.iter().map(|one| one.node).collect();
    constraints.push(goal);
    for method in METHODS {
        probe.check()?;
        let (effort, steps) = ((effort / 4).min(METHOD_STEPS), &mut probe.steps);
        let values = match method {
            Method::Nearby => nearby::solve(path, &constraints, effort, steps),
            Method::Parity => parity::solve(path, goal.node, &kept, effort, steps),
            Method::Inverse => inverse::solve(path, goal.node, effort, steps),
            Method::Newton => newton::solve(path, &constraints, &mut probe.rng, effort, steps),
            Method::Finite => {
                finite::solve(path, &constraints, is_free, &mut probe.rng, 2 * effort, steps)
            }
        };
        if let Some(values) = values
            && let Flip::Done(trace) = check(probe, path, target, &path.with_values(&values))?
        {
            return Ok(Flip::Done(trace));
        }
    }

    let failure = match path.ask(probe, &constraints, is_free, effort)? {
        Answer::Values(values) => return check(probe, path, target, &path.with_values(&values)),
        Answer::Conflict(indices) => {
            Flip::Closed(indices.iter().filter_map(|&index| slice.get(index).copied()).collect())
        }
        Answer::Unknown => Flip::TooHard,
    };
    // A pinned address is the formula's demand, and not the program's.
    let is_pinned = |at: &usize| path.formula.conditions[*at].role == Role::Access;
    let is_doubtful = match &failure {
        Flip::Closed(conflict) => conflict.iter().any(is_pinned),
        _ => !slice.is_empty(),
    };
    if is_doubtful && let Some(trace) = flip_alone(probe, path, target, is_free, effort / 4)? {
        return Ok(Flip::Done(trace));
    }
    Ok(failure)
}

/// Solves the last constraint alone, and has descent mend what that breaks on the way to it.
pub(super) fn flip_alone(
    probe: &mut Probe<'_>,
    path: &Path,
    target: usize,
    is_free: &[bool],
    effort: u64,
) -> Result<Option<Trace>, Stop> {
    let Answer::Values(values) =
        path.ask(probe, &[path.constraint(target, false)], is_free, effort)?
    else {
        return Ok(None);
    };
    let mut input = path.with_values(&values);
    if let Flip::Done(trace) = check(probe, path, target, &input)? {
        return Ok(Some(trace));
    }
    let (Some(wanted), event) =
        (path.other_outcome(target), path.formula.conditions[target].event as usize)
    else {
        return Ok(None);
    };
    let trace = probe.trace(&path.input.bytes, batch_for(probe, event + 64).limits)?;
    if trace.events.get(event).is_none_or(|event| event.outcome != wanted.opposite()) {
        return Ok(None);
    }
    input.resize(trace.input.bytes.len(), probe.config.fill);
    let question =
        Question::new(probe, Rc::new(trace), event, probe.executions + REPAIR_EXECUTIONS);
    let moved = values.iter().map(|&(index, _)| index as usize).collect();
    let Some(input) = answer(repair(probe, &question, input, moved))? else { return Ok(None) };
    Ok(Some(path.run(probe, &input)?))
}

/// Runs a proposal, and sees whether it has flipped the target.
fn check(probe: &mut Probe<'_>, path: &Path, target: usize, input: &[u8]) -> Result<Flip, Stop> {
    let trace = path.run(probe, input)?;
    let before = &path.formula.events
        [..path.formula.events.len().min(path.formula.conditions[target].event as usize)];
    let is_flipped = match path.other_outcome(target) {
        // Merged branches may go other ways, so the event may have moved.
        Some(wanted) => {
            let count = |events: &[slalom_model::Event]| {
                events.iter().filter(|event| event.outcome == wanted).count()
            };
            count(&trace.events) > count(before)
        }
        None => trace.events.len() != before.len() || trace.termination != path.formula.termination,
    };
    Ok(if is_flipped { Flip::Done(trace) } else { Flip::Failed })
}

impl Path {
    /// Puts constraints on this path's nodes to the solver.
    pub fn ask(
        &self,
        probe: &mut Probe<'_>,
        constraints: &[Constraint],
        is_free: &[bool],
        effort: u64,
    ) -> Result<Answer, Stop> {
        probe.check()?;
        let Some(solver) = &mut probe.aids.solver else {
            return Ok(Answer::Unknown);
        };
        let (answer, steps) = solver.solve(&Query {
            formula: &self.formula,
            is_free,
            constraints,
            effort,
            clock: probe.steps,
        })?;
        probe.steps += steps;
        Ok(answer)
    }

    /// Runs a changed copy of this path's input on the fast build, well past the path's end.
    pub fn run(&self, probe: &mut Probe<'_>, input: &[u8]) -> Result<Trace, Stop> {
        probe.trace(input, batch_for(probe, 2 * self.formula.events.len() + 4_000).limits)
    }
}
