//! Why a file could not be read.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::text::{printable, shortened};

/// A file that could not be read. It prints as `FILE:LINE: CAUSE`.
#[derive(Debug)]
pub struct ReadError {
    path: PathBuf,
    line: Option<usize>,
    cause: String,
}

impl ReadError {
    /// A problem with a file as a whole.
    pub(crate) fn new(path: &Path, cause: impl fmt::Display) -> Self {
        Self { path: path.to_owned(), line: None, cause: cause.to_string() }
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        // Names and causes quote other people's files, which must not steer a terminal.
        f.write_str(&printable(&format!("{}{line}: {}", self.path.display(), self.cause)))
    }
}

impl std::error::Error for ReadError {}

/// A problem on one line of a text.
#[derive(Debug, PartialEq, Eq)]
pub struct Problem {
    pub line: usize,
    pub cause: String,
}

impl Problem {
    pub fn new(line: usize, cause: impl fmt::Display) -> Self {
        Self { line, cause: cause.to_string() }
    }

    /// Names the file that the text came from.
    pub fn in_file(self, path: &Path) -> ReadError {
        ReadError { path: path.to_owned(), line: Some(self.line), cause: self.cause }
    }
}

/// `text` in quotes, cut to a length that suits a message.
pub fn quote(text: &str) -> String {
    format!("`{}`", shortened(text, 100))
}
