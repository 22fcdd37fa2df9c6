//! Guards: takes a run that was rejected, flips the last comparison that its input decided,
//! and goes on for as long as the run grows. This passes checks that repeat in a loop, where
//! neither direction is new.

use std::rc::Rc;

use slalom_model::search::{Halt, Stop};
use slalom_model::{Cost, Termination, Trace};

use crate::corpus::Entry;
use crate::descent::{Objective, answer, descend, earlier_comparison};
use crate::knobs::GUARDS_ENTRY;
use crate::runner::Runner;
use crate::stage::Stage;

/// The cost of one turn, and the executions for one guard.
const TURN_COST: Cost = Cost(300_000);
const PER_GUARD: u64 = 150;
/// How many flips in a row may fail before the run is given up.
const PATIENCE: u32 = 3;
/// A run that has grown this long is given up too: its guards are endless.
const MAX_EVENTS: usize = 30_000;

#[derive(Default)]
pub(super) struct Guards {
    /// The run that is being pushed on, and its failures in a row.
    current: Option<(Rc<Trace>, u32)>,
}

impl Stage for Guards {
    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        if runner.readers().reached().is_empty() {
            return Ok(());
        }
        let (mut trace, mut failures) = match self.current.take() {
            Some(current) => current,
            None => {
                let cost = |entry: &Entry| Cost::of_events(20 * entry.length + 5_000);
                let entry = runner.next_entry(&GUARDS_ENTRY, cost).unwrap_or_default();
                (Rc::new(runner.trace(&entry.input.bytes, 2 * entry.length + 500)?), 0)
            }
        };
        let end = runner.now() + TURN_COST;
        while failures < PATIENCE
            && trace.events.len() < MAX_EVENTS
            && !matches!(trace.termination, Termination::Limit(_))
        {
            if runner.now() >= end {
                self.current = Some((trace, failures));
                break;
            }
            (trace, failures) =
                push_on(runner, &trace)?.map_or((trace, failures + 1), |longer| (longer, 0));
        }
        Ok(())
    }
}

/// A run that gets past the last guard of this one.
fn push_on(runner: &mut Runner<'_>, trace: &Rc<Trace>) -> Result<Option<Rc<Trace>>, Stop> {
    let Some(last) =
        trace.events.iter().rposition(|event| runner.program().site(event.outcome).is_decision())
    else {
        return Ok(None);
    };
    let deadline = runner.executions() + PER_GUARD;
    let flip = |runner: &mut Runner<'_>| -> Result<(), Halt> {
        let objective = Objective::new(runner, trace.clone(), last, deadline);
        let Some((index, value)) = earlier_comparison(runner, &objective, true)? else {
            return Ok(());
        };
        descend(runner, &Objective::new(runner, trace.clone(), index, deadline), &[value])
    };
    let Some(input) = answer(flip(runner))? else { return Ok(None) };
    let next = runner.trace(&input, 2 * trace.events.len() + 500)?;
    Ok((next.events.len() > trace.events.len()).then(|| Rc::new(next)))
}
