//! How a test's run ended, as its file records it.

use std::fmt;

use slalom_model::{Termination, Test};

/// How a test's run ended, seen from outside the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestEnding {
    /// `main` returned or `exit` was called, with this status.
    Exit(u8),
    /// The program died of this signal.
    Signal(u8),
    /// An assumption did not hold.
    Assumption,
    /// The program asked for a value after the test's last.
    Input,
    /// Slalom ended the run at a limit.
    Limit,
}

const SIGABRT: u8 = 6;

impl From<&Test> for TestEnding {
    fn from(test: &Test) -> Self {
        match test.termination {
            Termination::Returned => Self::Exit(test.returned),
            Termination::Exited(status) => Self::Exit(status as u8),
            Termination::Rejected => Self::Assumption,
            Termination::Declined => Self::Exit(0),
            Termination::InputEnded => Self::Input,
            Termination::Aborted => Self::Signal(SIGABRT),
            Termination::Signal(signal) => Self::Signal(signal as u8),
            Termination::Limit(_) => Self::Limit,
        }
    }
}

impl TestEnding {
    /// Reads an ending as it prints.
    pub(super) fn parse(text: &str) -> Option<Self> {
        match text.split_once(' ') {
            Some(("exit", status)) => status.parse().ok().map(Self::Exit),
            Some(("signal", signal)) => signal.parse().ok().map(Self::Signal),
            _ => [Self::Assumption, Self::Input, Self::Limit]
                .into_iter()
                .find(|ending| ending.to_string() == text),
        }
    }
}

impl fmt::Display for TestEnding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exit(status) => write!(f, "exit {status}"),
            Self::Signal(signal) => write!(f, "signal {signal}"),
            Self::Assumption => f.write_str("broken assumption"),
            Self::Input => f.write_str("out of values"),
            Self::Limit => f.write_str("limit"),
        }
    }
}
