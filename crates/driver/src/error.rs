//! Why a command could not finish.

use std::fmt::Display;

use slalom_model::ExecError;
use slalom_output::{OutputError, ReadError};

/// Why a command could not finish.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Bad usage or input.
    #[error("{0}")]
    Usage(String),
    /// The program does not build. This is the compiler's message.
    #[error("the program does not build\n{}", .0.trim_end())]
    Build(String),
    /// A fault of Slalom or its machine.
    #[error("{0}")]
    Fault(String),
    /// The session was stopped before there was a result.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// A fault that says what was being done.
    pub fn fault(doing: impl Display, cause: impl Display) -> Self {
        Self::Fault(format!("cannot {doing}: {cause}"))
    }
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        Self::Usage(error.to_string())
    }
}

impl From<OutputError> for Error {
    fn from(error: OutputError) -> Self {
        match error.is_usage() {
            true => Self::Usage(error.to_string()),
            false => Self::Fault(error.to_string()),
        }
    }
}

impl From<slalom_compile::Error> for Error {
    fn from(error: slalom_compile::Error) -> Self {
        match error {
            slalom_compile::Error::Compile(message) => Self::Build(message),
            slalom_compile::Error::Interrupted => Self::Interrupted,
            other => Self::Fault(other.to_string()),
        }
    }
}

impl From<slalom_cc::Error> for Error {
    fn from(error: slalom_cc::Error) -> Self {
        match error {
            slalom_cc::Error::File(..) => Self::Usage(error.to_string()),
            slalom_cc::Error::Compile(message) => Self::Build(message),
            other => Self::Fault(other.to_string()),
        }
    }
}

impl From<slalom_harness::Error> for Error {
    fn from(error: slalom_harness::Error) -> Self {
        match error {
            slalom_harness::Error::Compile(message) => Self::Build(message),
            slalom_harness::Error::Missing(_) => Self::Fault(error.to_string()),
            _ => Self::Usage(error.to_string()),
        }
    }
}

impl From<ExecError> for Error {
    fn from(error: ExecError) -> Self {
        match error {
            ExecError::Interrupted => Self::Interrupted,
            ExecError::Fault(reason) => Self::Fault(reason),
        }
    }
}

impl From<Error> for ExecError {
    fn from(error: Error) -> Self {
        match error {
            Error::Interrupted => Self::Interrupted,
            Error::Usage(text) | Error::Build(text) | Error::Fault(text) => Self::Fault(text),
        }
    }
}
