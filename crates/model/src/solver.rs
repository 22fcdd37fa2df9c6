//! The one call at which the engine and a solver meet.

use crate::formula::{Formula, NodeId};
use crate::{Clock, Cost, ExecError};

/// The demand that a node with one bit has a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constraint {
    /// The node.
    pub node: NodeId,
    /// Its value.
    pub holds: bool,
}

/// A request for values that meet some constraints.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    /// The formula that has the nodes.
    pub formula: &'a Formula,
    /// For each node, whether it depends on a value that may change. The others are constants.
    pub is_free: &'a [bool],
    /// What must hold. The last is the one that the traced run did not meet.
    pub constraints: &'a [Constraint],
    /// About what the answer may cost.
    pub effort: Cost,
    /// How far the search has come, from which a solver can tell how long a unit of cost takes.
    pub clock: Clock,
}

/// What a solver says. None of it is trusted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// New bits for some values, each named by the number of values that are read before it.
    Values(Vec<(u32, u128)>),
    /// The constraints with these indices, in rising order, cannot hold together.
    Conflict(Vec<usize>),
    /// The effort was not enough, or the solver failed.
    Unknown,
}

/// Answers queries.
pub trait Solver {
    /// The answer, and what it cost. The only error is an interruption.
    fn solve(&mut self, query: &Query<'_>) -> Result<(Answer, Cost), ExecError>;
}
