//! Why a search did not cover something.

use crate::Outcome;

/// A decision that runs came to, and that never went one way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Obstacle {
    /// The direction that is missing.
    pub outcome: Outcome,
    /// The left and the right operand when they were closest, as an event holds them.
    pub closest: (u64, u64),
    /// Whether the operands were seen to change with the input. `false` means that no value
    /// moved them when the search tried, or that they were the same on many different paths.
    pub depends_on_input: Option<bool>,
}
