//! Flips targets by descent on the values that they depend on.

use rand::Rng;
use rand::seq::IndexedRandom;
use slalom_model::{Operands, SiteKind};

use super::{Context, Stage, work_on_target};
use crate::full::agenda::Agenda;
use crate::full::solve::{Question, dependencies, descend};
use crate::probe::{Halt, Probe, Stop};

#[derive(Default)]
pub(super) struct Descent {
    agenda: Agenda,
}

impl Stage for Descent {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        let turn = context.next_target(probe, &mut self.agenda);
        work_on_target(probe, context, turn, 400, |probe, question| solve(probe, &question))
    }
}

/// Finds the values that a question depends on, and tries to flip it with them.
pub(super) fn solve(probe: &mut Probe<'_>, question: &Question) -> Result<(), Halt> {
    let found = dependencies(probe, question)?;
    toggle_differing_bits(probe, question, &found.direct)?;
    descend(probe, question, &[found.direct.as_slice(), &found.pinned].concat())?;
    try_small_values(probe, question, &found.direct)
}

/// For masks, shifts and xors, which have no slope: toggles in a value the bits in which the
/// operands differ, at each byte's place and some others.
fn toggle_differing_bits(
    probe: &mut Probe<'_>,
    question: &Question,
    values: &[usize],
) -> Result<(), Halt> {
    let SiteKind::Compare(comparison) = probe.program.site(question.wanted).kind else {
        return Ok(());
    };
    let differing = u128::from(question.event().left ^ question.event().right);
    if comparison.operands == Operands::Float || differing == 0 {
        return Ok(());
    }
    let mut batch = question.batch(probe);
    for field in
        values.iter().take((question.room() / 16).min(4)).map(|&index| question.fields()[index])
    {
        let width = 8 * field.ty.size() as u32;
        let up = (0..width).step_by(8).chain([(); 3].map(|()| probe.rng.random_range(0..width)));
        let masks = up
            .map(|shift| differing << shift)
            .chain((8..64).step_by(8).map(|shift| differing >> shift));
        for mask in masks.filter(|&mask| mask != 0) {
            field.set_bits(
                batch.push(question.bytes(), probe.fill()),
                field.bits(question.bytes()) ^ mask,
            );
        }
    }
    question.ask(probe, &batch, false).map(drop)
}

/// For tables and other functions with no slope: tries each value up to 255 in one place.
fn try_small_values(
    probe: &mut Probe<'_>,
    question: &Question,
    values: &[usize],
) -> Result<(), Halt> {
    let Some(field) = values.choose(&mut probe.rng).map(|&index| question.fields()[index]) else {
        return Ok(());
    };
    let mut batch = question.batch(probe);
    for values in [0..32, 32..256].into_iter().filter(|_| !field.ty.is_float()) {
        batch.clear();
        values
            .take(question.room())
            .for_each(|value| field.set_bits(batch.push(question.bytes(), probe.fill()), value));
        if question
            .ask(probe, &batch, false)?
            .iter()
            .filter(|reading| reading.index.is_some())
            .count()
            < 16
        {
            break;
        }
    }
    Ok(())
}
