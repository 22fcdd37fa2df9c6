//! Fields: infers the numbers among the bytes that a target depends on, and puts them, with the
//! length, to the hints and the descent that typed values get.

use std::rc::Rc;

use rand::Rng;
use slalom_model::search::{Halt, Stop};
use slalom_model::{Operands, SiteKind};

use super::descent::solve;
use super::hints::try_hints;
use crate::bytes::{Parent, Place, Replacements, Taint, View, aligned, provided_numbers};
use crate::descent::{Objective, dependencies};
use crate::knobs::DIGIT_RADIX;
use crate::numbers::{Form, Stored};
use crate::runner::Runner;
use crate::stage::{Stage, work_on_target};
use crate::targets::TargetQueue;

/// Up to this many bytes are all measured. Of more, those around the ones that matter.
const FEW: usize = 96;
const AROUND: usize = 7;

#[derive(Default)]
pub(super) struct Fields {
    targets: TargetQueue,
}

impl Stage for Fields {
    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let target = self.targets.next(runner);
        work_on_target(runner, target, 500, |runner, objective| work(runner, &objective))
    }
}

pub(super) fn work(runner: &mut Runner<'_>, objective: &Objective) -> Result<(), Halt> {
    let (index, budget) = (objective.index, objective.deadline.saturating_sub(runner.executions()));
    let parent = Parent::trace(runner, objective.bytes(), objective.trace.events.len())?;
    let Some(parent) =
        parent.filter(|own| own.events.get(index) == Some(objective.event())).map(Rc::new)
    else {
        return Ok(());
    };
    let Some(span) = parent.choose_span(index, &mut runner.rng()) else { return Ok(()) };
    let on_view = |runner: &mut Runner<'_>, places| {
        let view = Rc::new(View::new(runner.program(), parent.clone(), span, places));
        let index = aligned(runner.program(), &parent.events[..index]).count();
        Objective::on_view(runner, view, index, objective.wanted, runner.executions() + budget)
    };

    let content = parent.input.content(span);
    let mut positions: Vec<_> = (0..content.len()).collect();
    if content.len() > FEW {
        let bytes = positions.iter().map(|&at| Place::Integer(Stored::byte(at))).collect();
        let Some(objective) = on_view(runner, bytes)? else { return Ok(()) };
        let found = real_flips(dependencies(runner, &objective))?;
        let centres = found.direct.iter().chain(found.pinned.iter().take(8));
        positions = centres.flat_map(|&at| at.saturating_sub(AROUND)..=at + AROUND).collect();
        positions.retain(|&at| at < content.len());
        positions.sort_unstable();
        positions.dedup();
    }
    let taint = Taint::measure(runner, &parent, span, &positions)?;
    let changes = taint.by_event().find(|changes| changes[0].index == index).unwrap_or_default();
    let mut replacements = Replacements::new(runner.program(), &parent, span, &taint);
    replacements.aim_at(changes);
    replacements.run(runner)?;
    if objective.is_reached(runner) {
        return Ok(());
    }

    let site = runner.program().site(objective.wanted);
    let is_real = matches!(site.kind, SiteKind::Compare(it) if it.operands == Operands::Float);
    let mut places = Vec::new();
    places.extend(parent.input.spans[span].max.map(|_| Place::Length));
    let moved: Vec<_> = changes.iter().map(|change| change.position).collect();
    let float = float_among(&moved, content, runner.rng().random()).filter(|_| is_real);
    // One digit alone does not show its radix.
    let (mut taken, radix) = (0, DIGIT_RADIX.pick(&mut runner.rng()));
    let provided = provided_numbers(runner.program(), &parent.events, content.len());
    for &at in &positions {
        let number = provided.iter().find(|number| number.contains(&at));
        let number = number.map(|range| Stored { range: range.clone(), form: Form::Little });
        let inferred = match (taint.number_at(at), &float) {
            (_, Some(float)) if float.contains(&at) => Place::Float(float.clone()),
            (Some(Stored { range, form: Form::Digits(10) }), _) if is_real => {
                Place::real_from(content, range.clone())
            }
            (Some(Stored { range, .. }), _) if range.len() == 1 => {
                Place::Integer(Stored { range: range.clone(), form: Form::Digits(radix) })
            }
            (Some(number), _) => Place::Integer(number.clone()),
            (None, _) => Place::Integer(Stored::byte(at)),
        };
        let place = number.map_or(inferred, Place::Integer);
        if let Some(range) = place.range().filter(|range| range.start >= taken) {
            taken = range.end;
            places.push(place);
        }
    }
    let Some(objective) = on_view(runner, places)? else { return Ok(()) };
    real_flips(solve(runner, &objective).and_then(|()| try_hints(runner, &objective)))
}

/// The bytes of the `float` or `double` that ends with the last byte that has `moved` an operand.
fn float_among(moved: &[usize], content: &[u8], wide: bool) -> Option<std::ops::Range<usize>> {
    let last = *moved.iter().rfind(|&&at| at < content.len())?;
    let is_text = content[last].is_ascii_digit();
    Some((last + 1).checked_sub(if wide { 8 } else { 4 })?..last + 1).filter(|_| !is_text)
}

/// The values that flip a objective on a view are no input. Their run has gone to its end already.
fn real_flips<T>(result: Result<T, Halt>) -> Result<T, Halt> {
    result.map_err(|halt| if let Halt::Flipped(_) = halt { Halt::Spent } else { halt })
}
