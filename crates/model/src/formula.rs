//! How the values that a run compared were computed from the values that it read.

mod evaluate;
mod float;
mod graph;
mod nodes;

pub use nodes::*;
