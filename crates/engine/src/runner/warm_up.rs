//! Tries whether an input builds something that later runs could find in the snapshot.

use std::ops::ControlFlow;
use std::sync::Arc;

use slalom_model::search::Stop;
use slalom_model::{Batch, Fuel, Limits, Termination, WarmUp};

use super::Runner;
use crate::budget::PROCESS;

/// The least that a warm-up must save.
const LEAST_SAVING: Fuel = Fuel(2_000);
/// The start of a target costs as much as this many forks.
const START_IN_FORKS: u64 = 4;

impl Runner<'_> {
    /// The latest input whose run was cut short at a limit on its trace, if it has not been taken.
    pub fn take_long_input(&mut self) -> Option<Vec<u8>> {
        self.long_input.take()
    }

    /// Whether there is one.
    pub fn has_long_input(&self) -> bool {
        self.long_input.is_some()
    }

    /// Adds the `content` of an input to the warm-up, if its run then takes under two thirds of its steps.
    pub fn try_warm_up(&mut self, input: &[u8], content: &[u8]) -> Result<bool, Stop> {
        let before = self.warm_up.clone().unwrap_or_default();
        let Some(longer) = before.with(content).map(Arc::new) else { return Ok(false) };
        let cold = self.steps_after(&before, input, self.config.limits.steps)?;
        let Some(cold) = cold.filter(|&cold| cold > LEAST_SAVING) else { return Ok(false) };
        self.budget.charge(0, PROCESS * 2 * START_IN_FORKS + cold.into());
        let most = Fuel((cold.0 * 2 / 3).min(cold.0 - LEAST_SAVING.0));
        let warm = self.steps_after(&longer, input, most)?.filter(|&warm| warm < most);
        let chosen = if warm.is_some() { longer } else { before };
        if let Some(warm) = warm {
            self.verifier.allow_more(Fuel(cold.0 - warm.0));
        }
        self.triage.iter_mut().for_each(|triage| triage.set_warm_up(&chosen));
        self.warm_up = Some(chosen);
        Ok(warm.is_some())
    }

    /// The steps of a run after a warm-up, if it ends well within so many.
    fn steps_after(
        &mut self,
        warm_up: &Arc<WarmUp>,
        input: &[u8],
        steps: Fuel,
    ) -> Result<Option<Fuel>, Stop> {
        self.check()?;
        let time = self.config.limits.time;
        let mut batch = Batch::new(Limits { trace: 0, steps, time, ..self.limits });
        (batch.past_trace, batch.warm_up) = (true, Some(warm_up.clone()));
        batch.push(input, self.fill());
        let mut taken = None;
        self.executor.borrow_mut().run(&batch, &mut |_, run| {
            self.budget.charge_work(run);
            let is_clean = !run.ending.is_dirty && !run.ending.is_faulty;
            taken =
                (is_clean && run.ending.termination == Termination::Returned).then_some(run.steps);
            ControlFlow::Continue(())
        })?;
        Ok(taken)
    }
}
