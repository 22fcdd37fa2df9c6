//! The bounds on one run.

use std::fmt;
use std::time::Duration;

use crate::Fuel;
use serde::{Deserialize, Serialize};

/// The bounds on one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Events that are reported in order, with their operands.
    pub trace: u32,
    /// Events in all. Checked at calls and loop heads, so a run can go a little past it.
    pub steps: Fuel,
    /// Calls of the program's own functions on the stack, `main` included.
    pub stack_depth: u32,
    /// Input bytes read, filler included.
    pub input_bytes: u32,
    /// The memory in use by all of a run's processes. A task's allocations fail past it.
    pub memory: u64,
    /// Wall-clock time: a watchdog for calls that block.
    pub time: Duration,
}

impl Limits {
    /// The limit on time, raised so that a run with this many steps does not meet it.
    pub fn time_for(&self, steps: Fuel) -> Duration {
        self.time.saturating_add(Duration::from_nanos(steps.0.saturating_mul(60)))
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            trace: 10_000,
            steps: Fuel(50_000_000),
            stack_depth: 10_000,
            input_bytes: 65_536,
            memory: 1 << 30,
            time: Duration::from_secs(1),
        }
    }
}

/// One of the [`Limits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each names a field of `Limits`")]
pub enum Limit {
    Trace,
    Steps,
    StackDepth,
    InputBytes,
    Memory,
    Time,
    /// The size of the scratch folder, which is fixed.
    Scratch,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Trace => "trace length",
            Self::Steps => "steps",
            Self::StackDepth => "stack depth",
            Self::InputBytes => "input bytes",
            Self::Memory => "memory",
            Self::Time => "time",
            Self::Scratch => "scratch files",
        })
    }
}
