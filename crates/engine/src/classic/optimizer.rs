//! The optimizer (§7): reruns inputs that hit the limit on trace length or input bytes.

use std::ops::ControlFlow;

use slalom_model::{Batch, Limit, Limits, Termination};

use crate::probe::{Probe, Stop};
use crate::{Part, Verdict};

/// The limit on input bytes, raised.
const INPUT_BYTES: u32 = 18_000_000;
/// More executions than one slice of an analysis usually takes.
const SLICE: u64 = 512;

/// Whether the time or the executions are so nearly spent that the optimizer must run now.
pub(super) fn is_due(probe: &Probe<'_>) -> bool {
    let waiting = probe.known.overruns.len() as u64;
    let nearly_spent = |most: u64| probe.executions + SLICE + (2 * waiting).min(most / 10) >= most;
    waiting > 0 && (probe.wrapping_up || probe.config.max_executions.is_some_and(nearly_spent))
}

/// Reruns one input for each site at which runs were ended, up to the step limit.
pub(super) fn run(probe: &mut Probe<'_>) -> Result<(), Stop> {
    let mut inputs: Vec<_> = std::mem::take(&mut probe.known.overruns).into_iter().collect();
    if !probe.is_enabled(Part::Optimizer) {
        return Ok(());
    }
    let limits = probe.config.limits;
    // Time may run out at any input, so all get a short run before any gets a long one.
    for steps in [limits.steps / 64, limits.steps] {
        let input_bytes = limits.input_bytes.max(INPUT_BYTES);
        for (site, input) in std::mem::take(&mut inputs) {
            let mut batch = Batch::new(Limits { steps, input_bytes, ..limits });
            batch.past_trace = true;
            batch.push(&input, probe.fill());
            let mut unfinished = false;
            probe.activate(Part::Optimizer, Some(site), |probe| {
                probe.run(&batch, &[], |_, run, _| {
                    unfinished = run.ending.termination == Termination::Limit(Limit::Steps);
                    ControlFlow::Continue(())
                })?;
                Ok(Verdict::Finished)
            })?;
            inputs.extend(unfinished.then_some((site, input)));
        }
    }
    Ok(())
}
