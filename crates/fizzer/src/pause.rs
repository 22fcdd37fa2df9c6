//! The work that cannot wait until an analysis ends: other jobs' inputs, and the optimizer.

use slalom_model::search::{Part, Stop};

use crate::optimizer;
use crate::runner::TreeRunner;

/// Maps the inputs that other jobs have found, and runs the optimizer if the budget is about to end.
pub(crate) fn catch_up(runner: &mut TreeRunner<'_, '_>) -> Result<(), Stop> {
    while let Some(input) = runner.engine.imported()? {
        runner.map(&input)?;
    }
    if !runner.is_optimized && optimizer::is_due(runner) {
        runner.is_optimized = true;
        optimizer::run(runner)?;
    }
    Ok(())
}

/// Catches up between two steps of the analysis `part`, which is not charged for that.
pub(crate) fn pause(runner: &mut TreeRunner<'_, '_>, part: Part) -> Result<(), Stop> {
    let before = runner.engine.spent();
    let result = catch_up(runner);
    let spent = runner.engine.spent().since(before);
    runner.start.executions += spent.executions;
    runner.start.finds += spent.finds;
    result.map(|()| runner.engine.begin(part))
}
