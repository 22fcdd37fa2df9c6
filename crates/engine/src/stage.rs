//! What a stage is, and the two usual shapes of its turn.

use std::ops::ControlFlow;

use slalom_model::search::{Halt, Stop};
use slalom_model::{Batch, Cost};

use crate::budget::hidden_cost;
use crate::descent::{Objective, answer};
use crate::runner::Runner;
use crate::targets::Target;

/// One way of making inputs.
pub(crate) trait Stage {
    /// Does a short piece of work, of about a millisecond where the program allows. A stage that
    /// runs nothing has nothing to do, and is asked again later.
    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop>;

    /// Whether it is of any use in this search.
    fn suits(&self, _runner: &Runner<'_>) -> bool {
        true
    }

    /// Whether it is to have the next turn, outside its share. This is asked before every turn.
    fn is_urgent(&mut self, _runner: &mut Runner<'_>) -> bool {
        false
    }
}

/// Has `work` try to flip a target, if there is one. Its objective allows this many `executions` at
/// first, and more at later turns.
pub(crate) fn work_on_target(
    runner: &mut Runner<'_>,
    target: Option<Target>,
    executions: u64,
    work: impl FnOnce(&mut Runner<'_>, Objective) -> Result<(), Halt>,
) -> Result<(), Stop> {
    let Some(target) = target else { return Ok(()) };
    let executions = executions_for(executions, target.tries, target.entry.length);
    if let Some(objective) = Objective::of_target(runner, &target, executions)?
        && let Some(input) = answer(work(runner, objective))?
    {
        // The runs of an objective end soon after its event. See what lies beyond.
        runner.trace(&input, 2 * target.entry.length + 4_000)?;
    }
    Ok(())
}

/// The executions of a turn that follows `tries` others, on a run of this `length`.
pub(crate) fn executions_for(first: u64, tries: u32, length: usize) -> u64 {
    let executions = first << (tries + 1).trailing_zeros().min(5);
    // A long run gets fewer executions, so that no turn holds up the others for long.
    executions.min(64 + (executions << 13) / (length as u64 + 1))
}

/// Runs a batch for its feedback alone. Slow runs end it early, at a few times the events `planned`.
pub(crate) fn run_in_bulk(
    runner: &mut Runner<'_>,
    batch: &Batch,
    planned: usize,
) -> Result<(), Stop> {
    let mut allowance = Cost::of_events(8 * planned);
    runner.run_until(batch, &[], |_, run, _| {
        allowance = allowance - hidden_cost(run);
        if allowance == Cost(0) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })
}
