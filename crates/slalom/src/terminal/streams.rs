//! Standard output and error. Control characters are escaped, and a closed stream never panics.

use std::io::{self, Write};

use slalom_output::text::printable;

use crate::failure::Failure;

/// Writes a line of the result to standard output.
pub fn say(text: &str) -> Result<(), Failure> {
    print(lines(text).as_bytes())
}

/// Writes a result that is for a program to standard output, as it is.
pub fn print(bytes: &[u8]) -> Result<(), Failure> {
    io::stdout().write_all(bytes).map_err(Failure::of_stdout)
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
