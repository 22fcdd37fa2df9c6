//! Why a build failed.

/// Why a build failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The program does not build. This is the compiler's or the linker's message.
    #[error("{0}")]
    Compile(String),
    /// A tool or a library is not installed. The message names its Debian package.
    #[error("{0}")]
    Missing(String),
    /// [`Options::stop`](crate::Options::stop) was raised.
    #[error("the build was interrupted")]
    Interrupted,
    /// A fault of Slalom or of its machine.
    #[error("{0}")]
    Fault(String),
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Fault(format!("the build failed: {error}"))
    }
}
