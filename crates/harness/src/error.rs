//! Why there is no harness.

use std::path::PathBuf;

/// Why there is no harness.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No source has heard of the function.
    #[error("no source defines a function `{name}`; {advice}")]
    Unknown {
        /// The name that was asked for.
        name: String,
        /// The names that are near it.
        advice: String,
    },
    /// The sources have only a prototype.
    #[error("`{0}` is declared but not defined here; add the C file that defines it")]
    OnlyDeclared(String),
    /// A header of `--api` is of no use, for this reason.
    #[error("--api {path}: {1}", path = .0.display())]
    Header(PathBuf, String),
    /// A pattern of `--skip` means nothing.
    #[error("--skip {0}: no source defines such a function")]
    Skip(String),
    /// A contract does not fit its function.
    #[error("--contracts: {0}")]
    Contract(String),
    /// Every function has been left out. These are some of the reasons, each on a new line.
    #[error("none of the functions can be called{0}")]
    NothingToCall(String),
    /// Nothing was asked for, and the sources have a way in of their own.
    #[error("the program has an entry")]
    HasEntry,
    /// Nothing was asked for, and the sources have nothing that could be.
    #[error("the sources define no external function")]
    NoFunctions,
    /// A path cannot be written in C.
    #[error("a harness cannot include {}; rename it without quotes or bytes that are not UTF-8", .0.display())]
    Name(PathBuf),
    /// A source has errors. This is clang's message.
    #[error("{0}")]
    Compile(String),
    /// libclang is not installed.
    #[error("cannot load libclang; install it with `apt install libclang1-19` ({0})")]
    Missing(String),
}
