//! The optimizer (§7): reruns inputs that hit the limit on trace length or input bytes.

use std::ops::ControlFlow;

use slalom_model::search::{Part, Stop, Verdict};
use slalom_model::{Batch, Limit, Limits, Termination};

use crate::runner::TreeRunner;

/// The limit on input bytes, raised.
const INPUT_BYTES: u32 = 18_000_000;
/// More executions than one step of an analysis usually takes.
const STEP: u64 = 512;

/// Whether the time or the executions are so nearly spent that the optimizer must run now.
pub(crate) fn is_due(runner: &TreeRunner<'_, '_>) -> bool {
    let waiting = runner.state.overruns.len() as u64;
    let nearly_spent =
        |most: u64| runner.executions() + STEP + (2 * waiting).min(most / 10) >= most;
    waiting > 0
        && (runner.engine.is_wrapping_up()
            || runner.engine.config().max_executions.is_some_and(nearly_spent))
}

/// Reruns one input for each site at which runs were ended, up to the step limit.
pub(crate) fn run(runner: &mut TreeRunner<'_, '_>) -> Result<(), Stop> {
    let mut inputs: Vec<_> = std::mem::take(&mut runner.state.overruns).into_iter().collect();
    if !runner.is_enabled(Part::Optimizer) {
        return Ok(());
    }
    let limits = runner.engine.config().limits;
    // Time may run out at any input, so all get a short run before any gets a long one.
    for steps in [limits.steps / 64, limits.steps] {
        let input_bytes = limits.input_bytes.max(INPUT_BYTES);
        for (site, input) in std::mem::take(&mut inputs) {
            let mut batch = Batch::new(Limits { steps, input_bytes, ..limits });
            batch.past_trace = true;
            batch.push(&input, runner.fill());
            let mut unfinished = false;
            runner.engine.begin(Part::Optimizer);
            let start = runner.engine.spent();
            let result = runner.run(&batch, &[], |_, run, _| {
                unfinished = run.ending.termination == Termination::Limit(Limit::Steps);
                ControlFlow::Continue(())
            });
            let verdict = if result.is_ok() { Verdict::Finished } else { Verdict::Interrupted };
            runner.book(Part::Optimizer, site, runner.engine.spent().since(start), verdict)?;
            result?;
            inputs.extend(unfinished.then_some((site, input)));
        }
    }
    Ok(())
}
