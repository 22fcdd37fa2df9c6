//! What a build supplies because the program uses it and nothing defines it.

use serde::{Deserialize, Serialize};

use crate::ValueType;

/// A name that a build has had to define.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StandIn {
    /// The symbol.
    pub name: String,
    /// What it became.
    pub kind: StandInKind,
}

/// What a [`StandIn`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StandInKind {
    /// An input function whose name does not say its type.
    Read(ValueType),
    /// A function that returns 0.
    Function,
    /// A function that returns 0.0.
    FloatFunction,
    /// A variable of this many zero bytes.
    Variable(u64),
}
