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
