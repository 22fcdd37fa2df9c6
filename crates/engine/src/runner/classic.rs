//! The runner as the report's search sees it.

use std::ops::ControlFlow;

use slalom_fizzer::Spent;
use slalom_model::search::{Activation, Config, Part, Stop};
use slalom_model::{Batch, Difference, Event, Limits, Program, Run};

use super::Runner;
use crate::host::Pace;

impl<'a> slalom_fizzer::Runner<'a> for Runner<'a> {
    fn program(&self) -> &'a Program {
        self.program
    }

    fn config(&self) -> &'a Config {
        self.config
    }

    fn limits(&self) -> Limits {
        self.limits
    }

    fn spent(&self) -> Spent {
        self.spent()
    }

    fn check(&mut self) -> Result<(), Stop> {
        self.check()
    }

    fn is_wrapping_up(&self) -> bool {
        self.pace == Pace::WrapUp
    }

    fn has_all_branches(&self) -> bool {
        self.verifier.is_complete()
    }

    fn run_against(
        &mut self,
        batch: &Batch,
        reference: &[Event],
        each: &mut dyn FnMut(usize, &Run<'_>, &Difference) -> ControlFlow<()>,
    ) -> Result<(), Stop> {
        self.run_until(batch, reference, each)
    }

    fn begin(&mut self, part: Part) {
        self.part = Some(part);
    }

    fn book(&mut self, activation: Activation) -> Result<(), Stop> {
        self.book(activation)
    }

    /// The tree's traces are the ones with the closest operands.
    fn mapped(&mut self, events: &[Event]) {
        self.obstacles.survey(self.program, events, |other| self.verifier.lacks(other));
    }

    fn imported(&mut self) -> Result<Option<Vec<u8>>, Stop> {
        Ok(self.import()?.map(|(input, _)| input))
    }
}
