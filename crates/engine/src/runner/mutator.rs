//! Runs the harness's custom mutator on the events build.

use std::ops::ControlFlow;

use slalom_model::search::Stop;
use slalom_model::{Batch, Limit, Limits, Run, Termination};

use super::Runner;

impl Runner<'_> {
    /// An empty batch of requests for the mutator, whose runs keep no trace.
    pub fn mutator_batch(&self) -> Batch {
        let mut batch = Batch::new(Limits { trace: 0, ..self.limits });
        (batch.mutates, batch.past_trace) = (true, true);
        batch.warm_up.clone_from(&self.warm_up);
        batch
    }

    /// Shows `each` the run of every request. No input is tested, so the feedback sees none of
    /// them, and they cost work but no executions.
    pub fn run_mutator(
        &mut self,
        batch: &Batch,
        mut each: impl FnMut(&Run<'_>),
    ) -> Result<(), Stop> {
        self.check()?;
        self.budget.charge_batch(batch);
        self.executor.borrow_mut().run(batch, &mut |_, run| {
            self.budget.charge_work(run);
            each(run);
            match run.ending.termination {
                Termination::Limit(Limit::Time | Limit::Steps) => ControlFlow::Break(()),
                _ => ControlFlow::Continue(()),
            }
        })?;
        Ok(())
    }
}
