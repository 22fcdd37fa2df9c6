//! The ways in which a solver's process fails.

use std::io;

/// Why the solver gave no answer. The text goes on from its name.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("was interrupted")]
    Interrupted,
    #[error("cannot be started ({0})")]
    CannotStart(io::Error),
    /// It did not answer even the first, trivial query in time.
    #[error("does not answer")]
    Silent,
    #[error("does not answer")]
    Late,
    #[error("ends before it has answered")]
    Died,
    #[error("gives answers that make no sense")]
    Nonsense,
}
