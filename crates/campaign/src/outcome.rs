//! How a task ended.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// An end that another attempt would not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Outcome {
    Done(Stats),
    /// The compiler refused the program.
    BuildError,
    /// The time ran out before the program was built.
    BuildTimeout,
    /// `slalom run` refused the task.
    BadTask,
}

/// What a search achieved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stats {
    pub covered: u64,
    pub branches: u64,
    pub tests: u64,
    pub error_reached: bool,
    pub findings: u64,
    pub executions: u64,
}

impl Outcome {
    /// What a `summary.json` says. A run that a signal ended has no outcome.
    pub fn of_summary(summary: &Value) -> Option<Self> {
        if summary["stop_reason"].as_str()? == "signal" {
            return None;
        }
        if summary["coverage"].is_null() {
            return Some(Self::BuildTimeout);
        }
        let branches = &summary["coverage"]["branches"];
        Some(Self::Done(Stats {
            covered: branches["covered"].as_u64()?,
            branches: branches["total"].as_u64()?,
            tests: summary["tests"].as_u64()?,
            error_reached: summary["error_reached"].as_bool()?,
            findings: summary["findings"].as_array()?.len() as u64,
            executions: summary["executions"].as_u64()?,
        }))
    }
}

/// Where a task stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Pending,
    /// Every attempt was cut short.
    Failed,
    Ended(Outcome),
}

impl State {
    /// Its name in the table.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Failed => "failed",
            Self::Ended(Outcome::Done(_)) => "done",
            Self::Ended(Outcome::BuildError) => "build_error",
            Self::Ended(Outcome::BuildTimeout) => "build_timeout",
            Self::Ended(Outcome::BadTask) => "bad_task",
        }
    }

    pub fn stats(self) -> Option<Stats> {
        match self {
            Self::Ended(Outcome::Done(stats)) => Some(stats),
            _ => None,
        }
    }
}
