//! Fields: infers the numbers among the bytes that a target depends on, and puts them, with the
//! length, to the hints and the descent that typed values get.

use std::rc::Rc;

use rand::Rng;
use slalom_model::{Operands, SiteKind};

use super::descent::solve;
use super::hints::try_hints;
use super::{Context, Stage, work_on_target};
use crate::full::agenda::Agenda;
use crate::full::bytes::{Form, Influence, Place, Replacements, Specimen, Stored, View, aligned};
use crate::full::solve::{Question, dependencies};
use crate::probe::{Halt, Probe, Stop};

/// Up to this many bytes are all measured. Of more, those around the ones that matter.
const FEW: usize = 96;
const AROUND: usize = 7;

#[derive(Default)]
pub(super) struct Fields {
    agenda: Agenda,
}

impl Stage for Fields {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        let turn = context.next_target(probe, &mut self.agenda);
        work_on_target(probe, context, turn, 500, |probe, question| work(probe, &question))
    }
}

fn work(probe: &mut Probe<'_>, question: &Question) -> Result<(), Halt> {
    let (index, budget) = (question.index, question.deadline.saturating_sub(probe.executions));
    let specimen = Specimen::trace(probe, question.bytes(), question.trace.events.len())?;
    let Some(specimen) = specimen.filter(|own| own.events.get(index) == Some(question.event()))
    else {
        return Ok(());
    };
    let Some(span) = specimen.choose_span(index, &mut probe.rng) else { return Ok(()) };
    let recast = |probe: &mut Probe<'_>, places| {
        let view = Rc::new(View::new(probe.program, &specimen, span, places));
        let index = aligned(probe.program, &specimen.events[..index]).count();
        Question::recast(probe, view, index, question.wanted, probe.executions + budget)
    };

    let content = specimen.sample.content(span);
    let mut positions: Vec<_> = (0..content.len()).collect();
    if content.len() > FEW {
        let bytes = positions.iter().map(|&at| Place::Integer(Stored::byte(at))).collect();
        let Some(question) = recast(probe, bytes)? else { return Ok(()) };
        let found = real_flips(dependencies(probe, &question))?;
        let centres = found.direct.iter().chain(found.pinned.iter().take(8));
        positions = centres.flat_map(|&at| at.saturating_sub(AROUND)..=at + AROUND).collect();
        positions.retain(|&at| at < content.len());
        positions.sort_unstable();
        positions.dedup();
    }
    let influence = Influence::measure(probe, &specimen, span, &positions)?;
    let changes =
        influence.by_event().find(|changes| changes[0].index == index).unwrap_or_default();
    let mut replacements = Replacements::new(probe.program, &specimen, span, &influence);
    replacements.aim_at(changes);
    replacements.run(probe)?;
    if probe.known.corpus.novelty.has_seen(question.wanted) {
        return Ok(());
    }

    let site = probe.program.site(question.wanted);
    let is_real = matches!(site.kind, SiteKind::Compare(it) if it.operands == Operands::Float);
    let mut places = Vec::new();
    places.extend(specimen.sample.spans[span].max.map(|_| Place::Length));
    let moved: Vec<_> = changes.iter().map(|change| change.position).collect();
    let float = float_among(&moved, content, probe.rng.random()).filter(|_| is_real);
    // One digit alone does not show its radix.
    let (mut taken, radix) = (0, [10, 10, 16][probe.rng.random_range(0..3)]);
    for &at in &positions {
        let place = match (influence.number_at(at), &float) {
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
        if let Some(range) = place.range().filter(|range| range.start >= taken) {
            taken = range.end;
            places.push(place);
        }
    }
    let Some(question) = recast(probe, places)? else { return Ok(()) };
    real_flips(solve(probe, &question).and_then(|()| try_hints(probe, &question)))
}

/// The bytes of the `float` or `double` that ends with the last byte that has `moved` an operand.
fn float_among(moved: &[usize], content: &[u8], wide: bool) -> Option<std::ops::Range<usize>> {
    let last = *moved.iter().rfind(|&&at| at < content.len())?;
    let is_text = content[last].is_ascii_digit();
    Some((last + 1).checked_sub(if wide { 8 } else { 4 })?..last + 1).filter(|_| !is_text)
}

/// The values that flip a recast question are no input. Their run has gone to its end already.
fn real_flips<T>(result: Result<T, Halt>) -> Result<T, Halt> {
    result.map_err(|halt| if let Halt::Flipped(_) = halt { Halt::Spent } else { halt })
}
