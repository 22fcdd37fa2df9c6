//! What is kept of a function for the coverage of lines, even if its code is dropped.

use super::original_name;
use crate::ir::{Opcode, Value};

/// Where a function of the user's is.
pub struct Outline {
    pub name: String,
    pub file: String,
    /// Its first line.
    pub line: u32,
    /// That one, and those of its statements in the same file.
    pub lines: Vec<u32>,
}

impl Outline {
    /// There is none for a function of a system header, of `slalom.h` or of a harness's helpers.
    pub fn without_lines(function: Value) -> Option<Self> {
        let (name, file, line) = (original_name(function), function.file(), function.line().1);
        let is_own = line != 0 && slalom_tools::is_users(&file, &name);
        is_own.then_some(Self { name, file, line, lines: Vec::new() })
    }

    pub fn of(function: Value) -> Option<Self> {
        let (outline, (file, first)) = (Self::without_lines(function)?, function.line());
        let statements = function.instructions().filter(|one| !one.is(Opcode::LLVMUnreachable));
        let own = statements.map(Value::line).filter(|&(other, line)| other == file && line != 0);
        let mut lines: Vec<_> = own.map(|(_, line)| line).chain([first]).collect();
        lines.sort_unstable();
        lines.dedup();
        Some(Self { lines, ..outline })
    }
}
