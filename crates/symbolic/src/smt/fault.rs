//! The ways in which a solver's process fails.

use std::{fmt, io};

/// Why the solver gave no answer.
#[derive(Debug)]
pub enum Fault {
    Interrupted,
    CannotStart(io::Error),
    /// It did not answer even the first, trivial query in time.
    Silent,
    Late,
    Died,
    Nonsense,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Interrupted => f.write_str("was interrupted"),
            Self::CannotStart(error) => write!(f, "cannot be started ({error})"),
            Self::Silent | Self::Late => f.write_str("does not answer"),
            Self::Died => f.write_str("ends before it has answered"),
            Self::Nonsense => f.write_str("gives answers that make no sense"),
        }
    }
}
