//! The one call at which the engine and a target meet.

use std::ops::ControlFlow;

use crate::{Batch, Run};

/// Why a batch could not be run. What the target itself does is never an error.
#[derive(Debug, thiserror::Error)]
pub enum ExecError {
    /// The executor's stop flag was raised.
    #[error("interrupted")]
    Interrupted,
    /// A fault of Slalom or its machine.
    #[error("{0}")]
    Fault(String),
}

/// Runs inputs on one build of a program.
pub trait Executor {
    /// Runs the batch's inputs in order, and shows `each` every input's index and run.
    ///
    /// When `each` breaks, the rest of the batch is dropped. A run depends on its input and the
    /// batch's settings alone, not on the runs before it, as far as the program allows.
    fn run(
        &mut self,
        batch: &Batch,
        each: &mut dyn FnMut(usize, &Run<'_>) -> ControlFlow<()>,
    ) -> Result<(), ExecError>;
}
