//! The ways in which a command ends early, and their exit codes.

use std::fmt::Display;
use std::io;

use slalom_model::ExecError;
use slalom_output::{OutputError, ReadError};

/// Why a command did not finish.
#[derive(Debug)]
pub enum Failure {
    /// The run has findings that are not known, and was asked to fail then.
    Findings(String),
    /// Bad usage or input.
    Usage(String),
    /// The program does not build. This is the compiler's message.
    Build(String),
    /// A fault of Slalom or its machine.
    Fault(String),
    /// This signal ended a command that has no partial result.
    Signal(i32),
    /// Another process tells the user what went wrong. This is the exit code.
    Told(i32),
    /// Nobody reads the output any more.
    ClosedPipe,
}

impl Failure {
    /// A fault that says what was being done.
    pub fn fault(doing: impl Display, cause: impl Display) -> Self {
        Self::Fault(format!("cannot {doing}: {cause}"))
    }

    /// A failed write to standard output.
    pub fn of_stdout(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::fault("write to standard output", error),
        }
    }

    /// The process's exit code.
    pub fn exit_code(&self) -> i32 {
        match self {
            Self::ClosedPipe => 0,
            Self::Findings(_) => 1,
            Self::Usage(_) => 2,
            Self::Build(_) => 3,
            Self::Fault(_) => 4,
            Self::Signal(signal) => 128 + signal,
            Self::Told(code) => *code,
        }
    }

    /// What to tell the user, if anything.
    pub fn message(&self) -> Option<String> {
        match self {
            Self::Findings(text) | Self::Usage(text) | Self::Fault(text) => Some(text.clone()),
            Self::Build(text) => Some(format!("the program does not build\n{}", text.trim_end())),
            Self::Signal(_) | Self::Told(_) | Self::ClosedPipe => None,
        }
    }
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        Self::Usage(error.to_string())
    }
}

impl From<OutputError> for Failure {
    fn from(error: OutputError) -> Self {
        if error.is_usage() {
            Self::Usage(error.to_string())
        } else {
            Self::Fault(error.to_string())
        }
    }
}

impl From<slalom_compile::Error> for Failure {
    fn from(error: slalom_compile::Error) -> Self {
        match error {
            slalom_compile::Error::Compile(message) => Self::Build(message),
            other => Self::Fault(other.to_string()),
        }
    }
}

impl From<ExecError> for Failure {
    fn from(error: ExecError) -> Self {
        Self::Fault(error.to_string())
    }
}
