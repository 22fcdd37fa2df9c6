//! The functions and statements of a program's sources, for line and function coverage.

use serde::{Deserialize, Serialize};

use crate::Location;

/// A function that the user's sources define, outside system headers and `slalom.h`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    /// Its name in the source.
    pub name: String,
    /// Its first line.
    pub location: Location,
    /// The index of its first [`Segment`], or `None` if nothing can call it from the entry.
    pub entry: Option<u32>,
}

/// A run of statements that is entered at its start, and has no call before its end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Segment {
    /// An index into [`Program::functions`](crate::Program::functions).
    pub function: u32,
    /// Each is an index into [`Program::files`](crate::Program::files), and a line of that file.
    pub lines: Vec<(u32, u32)>,
}
