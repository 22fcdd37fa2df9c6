//! Writing for people. Control characters are escaped, and a closed stream never panics.

use std::io::{self, Write};

use crate::failure::Failure;
use crate::text::printable;

/// Writes a line of the result to standard output.
pub fn say(text: &str) -> Result<(), Failure> {
    io::stdout().write_all(lines(text).as_bytes()).map_err(Failure::of_stdout)
}

/// Writes a remark to standard error. There is nobody to tell if that fails.
pub fn note(text: &str) {
    let _ = io::stderr().write_all(lines(text).as_bytes());
}

/// Writes each warning to standard error.
pub fn warn(warnings: &[String]) {
    for warning in warnings {
        note(&format!("warning: {warning}"));
    }
}

fn lines(text: &str) -> String {
    text.split('\n').map(|line| printable(line) + "\n").collect()
}
