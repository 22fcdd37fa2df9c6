//! The optimizer (§7): reruns inputs that hit the limit on trace length or input bytes.

use std::ops::ControlFlow;

use slalom_model::{Batch, Limits};

use crate::probe::{Probe, Stop};
use crate::{Part, Verdict};

/// The limit on input bytes, raised.
const INPUT_BYTES: u32 = 18_000_000;

/// Reruns one input for each site at which runs were ended, up to the step limit.
pub(super) fn run(probe: &mut Probe<'_>) -> Result<(), Stop> {
    let inputs = std::mem::take(&mut probe.known.overruns);
    if inputs.is_empty() || !probe.is_enabled(Part::Optimizer) {
        return Ok(());
    }
    let limits = probe.config.limits;
    // Time may run out at any input, so all get a short run before any gets a long one.
    for steps in [limits.steps / 64, limits.steps] {
        for (&site, input) in &inputs {
            let mut batch = Batch::new(Limits {
                steps,
                input_bytes: limits.input_bytes.max(INPUT_BYTES),
                ..limits
            });
            batch.past_trace = true;
            batch.push(input, probe.fill());
            probe.activate(Part::Optimizer, Some(site), |probe| {
                probe
                    .run(&batch, &[], |_, _, _| ControlFlow::Continue(()))
                    .map(|()| Verdict::Finished)
            })?;
        }
    }
    Ok(())
}
