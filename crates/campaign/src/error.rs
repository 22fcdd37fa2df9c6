//! Why a campaign cannot go on.

use std::io;
use std::path::Path;

use slalom_output::{OutputError, ReadError};

/// Why a campaign cannot go on. The results that it has are kept.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad usage or input.
    #[error("{0}")]
    Usage(String),
    /// A fault of the machine or the cluster.
    #[error("{0}")]
    Fault(String),
}

impl Error {
    pub(crate) fn unreadable(path: &Path, cause: io::Error) -> Self {
        Self::Usage(format!("cannot read {}: {cause}", path.display()))
    }

    pub(crate) fn unwritable(path: &Path, cause: io::Error) -> Self {
        let path = path.display();
        Self::Fault(format!("cannot write {path}: {cause}. Fix that, and go on with --resume"))
    }
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        Self::Usage(error.to_string())
    }
}

impl From<OutputError> for Error {
    fn from(error: OutputError) -> Self {
        if error.is_usage() {
            Self::Usage(error.to_string())
        } else {
            Self::Fault(error.to_string())
        }
    }
}
