//! Guards: takes a run that was turned away, flips the last comparison that its input decided,
//! and goes on for as long as the run grows. This passes checks that repeat in a loop, where
//! neither direction is new.

use std::rc::Rc;

use slalom_model::Termination;

use super::{Context, Stage};
use crate::Verdict;
use crate::full::batch_for;
use crate::full::solve::{Question, answer, descend, earlier_comparison};
use crate::input::Trace;
use crate::probe::{Halt, Probe, Stop};

/// The steps of one turn, and the executions for one guard.
const TURN_STEPS: u64 = 300_000;
const PER_GUARD: u64 = 150;
/// How many flips in a row may fail before the run is given up.
const PATIENCE: u32 = 3;
/// A run that has grown this long is given up too: its guards are endless.
const MAX_STEPS: usize = 30_000;

#[derive(Default)]
pub(super) struct Guards {
    /// The run that is being pushed on, and its failures in a row.
    current: Option<(Rc<Trace>, u32)>,
}

impl Stage for Guards {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        if probe.known.corpus.readers.reached.is_empty() {
            return Ok(());
        }
        probe.activate(context.part, None, |probe| {
            let (mut trace, mut failures) = match self.current.take() {
                Some(current) => current,
                None => {
                    let entry = probe
                        .known
                        .corpus
                        .next([2, 1, 0, 0], |entry| 20 * entry.steps as u64 + 5_000);
                    let entry = entry.unwrap_or_default();
                    (
                        Rc::new(probe.trace(
                            &entry.input.bytes,
                            batch_for(probe, 2 * entry.steps + 500).limits,
                        )?),
                        0,
                    )
                }
            };
            let end = probe.steps + TURN_STEPS;
            while failures < PATIENCE
                && trace.events.len() < MAX_STEPS
                && !matches!(trace.termination, Termination::Limit(_))
            {
                if probe.steps >= end {
                    self.current = Some((trace, failures));
                    break;
                }
                (trace, failures) =
                    push_on(probe, &trace)?.map_or((trace, failures + 1), |longer| (longer, 0));
            }
            Ok(Verdict::Finished)
        })?;
        Ok(())
    }
}

/// A run that gets past the last guard of this one.
fn push_on(probe: &mut Probe<'_>, trace: &Rc<Trace>) -> Result<Option<Rc<Trace>>, Stop> {
    let Some(last) =
        trace.events.iter().rposition(|event| probe.program.site(event.outcome).is_decision())
    else {
        return Ok(None);
    };
    let deadline = probe.executions + PER_GUARD;
    let flip = |probe: &mut Probe<'_>| -> Result<(), Halt> {
        let question = Question::new(probe, trace.clone(), last, deadline);
        let Some((index, value)) = earlier_comparison(probe, &question, true)? else {
            return Ok(());
        };
        descend(probe, &Question::new(probe, trace.clone(), index, deadline), &[value])
    };
    let Some(input) = answer(flip(probe))? else { return Ok(None) };
    let next = probe.trace(&input, batch_for(probe, 2 * trace.events.len() + 500).limits)?;
    Ok((next.events.len() > trace.events.len()).then(|| Rc::new(next)))
}
