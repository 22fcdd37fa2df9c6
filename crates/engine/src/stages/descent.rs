//! Flips targets by descent on the values that they depend on.

use rand::Rng;
use rand::seq::IndexedRandom;
use slalom_model::search::{Halt, Stop};
use slalom_model::{Operands, SiteKind};

use crate::descent::{Objective, dependencies, descend};
use crate::runner::Runner;
use crate::stage::{Stage, work_on_target};
use crate::targets::TargetQueue;

#[derive(Default)]
pub(super) struct Descent {
    targets: TargetQueue,
}

impl Stage for Descent {
    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let target = self.targets.next(runner);
        work_on_target(runner, target, 400, |runner, objective| solve(runner, &objective))
    }
}

/// Finds the values that an objective depends on, and tries to flip it with them.
pub(super) fn solve(runner: &mut Runner<'_>, objective: &Objective) -> Result<(), Halt> {
    let found = dependencies(runner, objective)?;
    toggle_differing_bits(runner, objective, &found.direct)?;
    descend(runner, objective, &[found.direct.as_slice(), &found.pinned].concat())?;
    try_small_values(runner, objective, &found.direct)
}

/// For masks, shifts and xors, which have no slope: toggles in a value the bits in which the
/// operands differ, at each byte's place and some others.
fn toggle_differing_bits(
    runner: &mut Runner<'_>,
    objective: &Objective,
    values: &[usize],
) -> Result<(), Halt> {
    let SiteKind::Compare(comparison) = runner.program().site(objective.wanted).kind else {
        return Ok(());
    };
    let differing = u128::from(objective.event().left ^ objective.event().right);
    if comparison.operands == Operands::Float || differing == 0 {
        return Ok(());
    }
    let mut batch = objective.batch(runner);
    for field in
        values.iter().take((objective.room() / 16).min(4)).map(|&index| objective.fields()[index])
    {
        let width = 8 * field.ty.size() as u32;
        let up = (0..width).step_by(8).chain([(); 3].map(|()| runner.rng().random_range(0..width)));
        let masks = up
            .map(|shift| differing << shift)
            .chain((8..64).step_by(8).map(|shift| differing >> shift));
        for mask in masks.filter(|&mask| mask != 0) {
            field.set_bits(
                batch.push(objective.bytes(), runner.fill()),
                field.bits(objective.bytes()) ^ mask,
            );
        }
    }
    objective.evaluate(runner, &batch, false).map(drop)
}

/// For tables and other functions with no slope: tries each value up to 255 in one place.
fn try_small_values(
    runner: &mut Runner<'_>,
    objective: &Objective,
    values: &[usize],
) -> Result<(), Halt> {
    let Some(field) = values.choose(&mut runner.rng()).map(|&index| objective.fields()[index])
    else {
        return Ok(());
    };
    let mut batch = objective.batch(runner);
    for values in [0..32, 32..256].into_iter().filter(|_| !field.ty.is_float()) {
        batch.clear();
        values
            .take(objective.room())
            .for_each(|value| field.set_bits(batch.push(objective.bytes(), runner.fill()), value));
        if objective
            .evaluate(runner, &batch, false)?
            .iter()
            .filter(|measurement| measurement.index.is_some())
            .count()
            < 16
        {
            break;
        }
    }
    Ok(())
}
