//! Indirect dependence: when a flag, a table entry or a pointer decides a target, flips the earlier
//! comparisons that may have set it. Flips that keep the target in reach are kept, so that
//! combinations of stored Booleans are tried too.

use std::rc::Rc;

use slalom_model::search::{Halt, Stop};

use crate::descent::{Objective, answer, closest_visit, descend, earlier_comparison};
use crate::knobs::ACCEPT_FURTHER;
use crate::runner::Runner;
use crate::stage::{Stage, work_on_target};
use crate::targets::TargetQueue;

/// The executions for one earlier comparison.
const PER_FLIP: u64 = 60;

#[derive(Default)]
pub(super) struct Indirect {
    targets: TargetQueue,
}

impl Stage for Indirect {
    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let target = self.targets.next(runner);
        work_on_target(runner, target, 200, flip_earlier_ones)
    }
}

/// Goes on until the objective's executions are spent. A value must be read before its event.
pub(super) fn flip_earlier_ones(
    runner: &mut Runner<'_>,
    mut objective: Objective,
) -> Result<(), Halt> {
    loop {
        objective = flip_earlier(runner, &objective)?.unwrap_or(objective);
    }
}

/// Flips one earlier comparison. Returns the objective on the new input, if that is worth going on from.
fn flip_earlier(runner: &mut Runner<'_>, objective: &Objective) -> Result<Option<Objective>, Halt> {
    let Some((index, value)) = earlier_comparison(runner, objective)? else {
        return Ok(None);
    };
    let earlier =
        Objective::new(runner, objective.trace.clone(), index, runner.executions() + PER_FLIP);
    let Some(input) = answer(descend(runner, &earlier, &[value]))? else { return Ok(None) };
    let trace = runner.trace(&input, objective.index * 3 / 2 + 500)?;
    let visits = (index..trace.events.len())
        .filter(|&at| trace.events[at].outcome == objective.wanted.opposite());
    let Some(visit) = closest_visit(runner, &trace.events, visits) else { return Ok(None) };
    let moved = Objective::new(runner, Rc::new(trace), visit, objective.deadline);
    let usable = !moved.fields().is_empty()
        && (moved.distance.abs() <= objective.distance.abs()
            || ACCEPT_FURTHER.hits(&mut runner.rng()));
    Ok(usable.then_some(moved))
}
