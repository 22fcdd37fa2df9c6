//! The functions and statements of a program's sources, for line and function coverage.

use serde::{Deserialize, Serialize};

/// A place in the source. Line 0 means unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// An index into [`Program::files`].
    pub file: u32,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1.
    pub column: u32,
}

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
    /// The outcomes nearest to it. A run that has one of them is likely to enter it.
    pub guards: Vec<crate::Outcome>,
}
