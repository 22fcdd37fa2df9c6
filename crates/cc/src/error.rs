//! Why a project cannot be built or read.

use std::io;
use std::path::PathBuf;

/// Why a project cannot be built or read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file cannot be used. The text goes on from its name, and says what to do.
    #[error("{} {}", .0.display(), .1)]
    File(PathBuf, String),
    /// A source does not compile. This is the compiler's message.
    #[error("{0}")]
    Compile(String),
    /// A tool is not installed, or does not work.
    #[error("{0}")]
    Tool(String),
    /// A temporary file cannot be made or read.
    #[error("cannot use a temporary file: {0}")]
    Temporary(#[from] io::Error),
}
