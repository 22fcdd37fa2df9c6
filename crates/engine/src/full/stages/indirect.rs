//! Indirect dependence: when a flag, a table entry or a pointer decides a target, flips the earlier
//! comparisons that may have set it. Flips that keep the target in reach are kept, so that
//! combinations of stored Booleans are tried too.

use std::rc::Rc;

use rand::Rng;

use super::{Context, Stage, work_on_target};
use crate::full::agenda::Agenda;
use crate::full::batch_for;
use crate::full::solve::{Question, answer, closest_visit, descend, earlier_comparison};
use crate::probe::{Halt, Probe, Stop};

/// The executions for one earlier comparison.
const PER_FLIP: u64 = 60;

#[derive(Default)]
pub(super) struct Indirect {
    agenda: Agenda,
}

impl Stage for Indirect {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        let turn = context.next_target(probe, &mut self.agenda);
        work_on_target(probe, context, turn, 200, |probe, mut question| {
            loop {
                question = flip_earlier(probe, &question)?.unwrap_or(question);
            }
        })
    }
}

/// Flips one earlier comparison. Returns the question on the new input, if that is worth going on from.
fn flip_earlier(probe: &mut Probe<'_>, question: &Question) -> Result<Option<Question>, Halt> {
    let Some((index, value)) = earlier_comparison(probe, question, false)? else { return Ok(None) };
    let earlier = Question::new(probe, question.trace.clone(), index, probe.executions + PER_FLIP);
    let Some(input) = answer(descend(probe, &earlier, &[value]))? else { return Ok(None) };
    let trace = probe.trace(&input, batch_for(probe, question.index * 3 / 2 + 500).limits)?;
    let visits = (index..trace.events.len())
        .filter(|&at| trace.events[at].outcome == question.wanted.opposite());
    let Some(visit) = closest_visit(probe, &trace.events, visits) else { return Ok(None) };
    let moved = Question::new(probe, Rc::new(trace), visit, question.deadline);
    let usable = !moved.fields().is_empty()
        && (moved.distance.abs() <= question.distance.abs() || probe.rng.random_ratio(1, 8));
    Ok(usable.then_some(moved))
}
