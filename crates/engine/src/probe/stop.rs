//! Why a search, or a piece of its work, ends.

use slalom_model::ExecError;

use crate::{SearchError, StopReason};

/// Why the search cannot go on. Analyses pass it up with `?`.
#[derive(Debug)]
pub(crate) enum Stop {
    Because(StopReason),
    Error(SearchError),
}

impl From<ExecError> for Stop {
    fn from(error: ExecError) -> Self {
        match error {
            ExecError::Interrupted => Self::Because(StopReason::Host),
            ExecError::Fault(message) => Self::Error(SearchError::Executor(message)),
        }
    }
}

/// Why work on one comparison ends.
pub(crate) enum Halt {
    /// This input makes it go the other way.
    Flipped(Vec<u8>),
    /// The work has used up its executions or its ideas.
    Spent,
    Stop(Stop),
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}
