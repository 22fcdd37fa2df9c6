//! The ways in which a command ends early, and their exit codes.

use std::io;

use slalom_driver::Error;

/// Why a command did not succeed.
#[derive(Debug)]
pub enum Failure {
    /// It could not do its work.
    Error(Error),
    /// The run does not pass `--fail-on-finding`.
    Findings(String),
    /// There is nothing to tell the user, or another process has told it. This is the exit code.
    Silent(i32),
}

impl Failure {
    pub fn usage(text: impl Into<String>) -> Self {
        Error::Usage(text.into()).into()
    }

    /// A failed write to standard output. That nobody reads it any more is no error.
    pub fn of_stdout(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::Silent(0),
            _ => Error::fault("write to standard output", error).into(),
        }
    }

    /// The exit code, and what to tell the user.
    pub fn into_exit(self) -> (i32, Option<String>) {
        match self {
            Self::Silent(code) => (code, None),
            Self::Findings(text) => (1, Some(text)),
            Self::Error(error @ Error::Usage(_)) => (2, Some(error.to_string())),
            Self::Error(error @ Error::Build(_)) => (3, Some(error.to_string())),
            Self::Error(error @ Error::Fault(_)) => (4, Some(error.to_string())),
            Self::Error(Error::Interrupted) => (128 + libc::SIGINT, None),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}
