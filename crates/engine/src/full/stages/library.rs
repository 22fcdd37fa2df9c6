//! Library comparisons: writes what `strcmp` and its kin were looking for where they looked.

use rand::seq::SliceRandom;
use slalom_model::SiteKind;

use super::{Context, Stage, work_on_target};
use crate::full::agenda::Agenda;
use crate::full::solve::{Halt, Question, dependencies};
use crate::probe::{Probe, Stop};

/// The most places that are tried for their bytes alone.
const PLACES: usize = 16;

#[derive(Default)]
pub(super) struct Library {
    agenda: Agenda,
}

impl Stage for Library {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        let program = probe.program;
        let is_library = |wanted| program.site(wanted).kind == SiteKind::Library;
        let turn = self.agenda.next(probe, context.relevance, context.spent, is_library);
        work_on_target(probe, context, turn, 600, |probe, mut question| {
            while let Some(closer) = match_more(probe, &question)? {
                question = closer;
            }
            Ok(())
        })
    }
}

/// Makes the next bytes match. Returns the question on the input that matches the most.
fn match_more(probe: &mut Probe<'_>, question: &Question) -> Result<Option<Question>, Halt> {
    let event = question.event();
    let (left, right) = (event.left.to_le_bytes(), event.right.to_le_bytes());
    let end = question.fields().last().map_or(0, |field| field.range().end);
    let bytes = &question.bytes()[..end];
    let mut writes = Vec::new();
    for (seen, other) in [(left, right), (right, left)] {
        let agreeing =
            |at: usize| bytes[at..].iter().zip(seen).take_while(|(a, b)| **a == *b).count();
        let mut places: Vec<_> = (0..end).filter(|&at| bytes[at] == seen[0]).collect();
        places.shuffle(&mut probe.rng);
        places.sort_by_cached_key(|&at| std::cmp::Reverse(agreeing(at)));
        let likely = places.len() <= PLACES
            || places.first().is_some_and(|&at| agreeing(at) > 2 && seen[0] != 0);
        if !likely {
            // Too many places have these bytes. Find out which were compared.
            let direct = dependencies(probe, question)?.direct;
            places.sort_by_cached_key(|at| {
                !direct.iter().any(|&index| question.fields()[index].range().contains(at))
            });
        }
        writes.extend(places.into_iter().take(PLACES).map(|at| (at, other)));
    }
    let mut batch = question.batch(probe);
    for (at, other) in writes {
        // The other side may end at a zero or go on, and the input may be stored with gaps.
        let text = other.iter().position(|&byte| byte == 0).unwrap_or(other.len() - 1);
        for length in [other.len(), text + 1, text, 1].into_iter().filter(|&length| length > 0) {
            let input = batch.push(question.bytes(), probe.fill());
            input[at..].iter_mut().zip(&other[..length]).for_each(|(to, &from)| *to = from);
        }
    }
    let readings = question.ask(probe, &batch, false)?;
    let closer = readings
        .iter()
        .enumerate()
        .filter(|(_, reading)| reading.distance.abs() < question.distance.abs());
    let closest =
        closer.min_by(|a, b| a.1.distance.abs().value().total_cmp(&b.1.distance.abs().value()));
    let Some((input, Some(index))) = closest.map(|(input, reading)| (input, reading.index)) else {
        return Ok(None);
    };
    Ok(question.moved_to(probe, batch.get(input).bytes, index)?)
}
