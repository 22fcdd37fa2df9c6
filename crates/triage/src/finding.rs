//! What users are told about a bug.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One entry of the summary's `findings`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// The same for the same bug in every run, and after edits elsewhere in its file.
    pub id: String,
    /// Such as `heap-buffer-overflow`, `assertion`, `SIGSEGV` or `hang`.
    pub kind: String,
    /// What happened.
    pub message: String,
    /// Where it happened: the innermost frame of the user's that is not a helper's.
    #[serde(flatten)]
    pub place: Frame,
    /// The text of that line.
    pub source: String,
    /// The program's calls, innermost first.
    pub stack: Vec<Frame>,
    /// The input, as text.
    pub input: String,
    /// The input as C, if it is a sequence of calls.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calls: Option<String>,
    /// The input's Test-Comp file, relative to the output folder.
    pub test: String,
    /// The command that reproduces it.
    pub command: String,
    /// Whether it is on the list of accepted findings.
    pub known: bool,
    /// The sanitizer that reported it, if one did.
    pub sanitizer: Option<Sanitizer>,
    /// The program's status, if the bug ends in an exit, as a crash with a handler may.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_status: Option<u8>,
}

/// A place in the program. An unknown one has empty names and line 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Frame {
    /// As the compiler was given it.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1.
    pub column: u32,
    /// The function that the line is in.
    pub function: String,
}

/// A sanitizer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sanitizer {
    /// AddressSanitizer.
    Address,
    /// UndefinedBehaviorSanitizer.
    Undefined,
    /// The search for leaks.
    Leak,
    /// MemorySanitizer.
    Memory,
}

/// `file:line:column in function`.
impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, column, function } = self;
        match line {
            0 if function.is_empty() => f.write_str("an unknown place"),
            0 => write!(f, "{file} in {function}"),
            _ => write!(f, "{file}:{line}:{column} in {function}"),
        }
    }
}
