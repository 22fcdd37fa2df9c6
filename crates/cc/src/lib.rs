//! Keeps the sources of a project in the binaries that it builds, and takes them out again.
//!
//! [`compile`] is `slalom-cc`. It lets clang make an ordinary object, and adds a `record` of the
//! source in a section that is not loaded. A linker joins the sections of just the objects that it
//! uses. [`Project`] reads them, and gives the C files and linker flags that build the same program.

mod arguments;
mod binary;
mod clang;
mod driver;
mod flags;
mod libraries;
mod project;
mod record;
mod response;

use std::io;
use std::path::PathBuf;

pub use crate::binary::{Symbols, is_binary};
pub use crate::clang::symbols_of;
pub use crate::driver::compile;
pub use crate::project::{Extracted, Project};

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
