//! Why the output folder could not be used.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::names::FORMAT_VERSION;

/// Why the output folder could not be used. What it held is still there.
#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    /// The folder holds an earlier run's results.
    #[error(
        "{0} already holds results: pass --resume to go on from them, --force to replace them, \
         or another --out"
    )]
    HoldsResults(PathBuf),
    /// Another run has the folder.
    #[error("{0} is in use by another run of Slalom: wait for it to end, or use another folder")]
    Locked(PathBuf),
    /// A later Slalom wrote the folder.
    #[error(
        "{0} is in format version {1}, and this Slalom knows version {FORMAT_VERSION}: \
         use a newer Slalom, or another folder"
    )]
    TooNew(PathBuf, u64),
    /// Something that Slalom did not write has the name of one of its files.
    #[error("{0} is in the way, and Slalom did not write it or it has been changed: move it")]
    Foreign(PathBuf),
    /// No run has written to the folder.
    #[error("{0} is not an output folder of Slalom: give the folder that `slalom run` wrote")]
    NotOutput(PathBuf),
    /// A file of the folder cannot be read.
    #[error("cannot read {0}: {1}")]
    Unreadable(PathBuf, io::Error),
    /// Slalom itself asked for a name that would leave the folder, or that is taken.
    #[error("{0:?} cannot be the name of a file in the output folder")]
    BadName(String),
    /// The program cannot be read for its hash.
    #[error("cannot read the program {0}: {1}")]
    Program(PathBuf, io::Error),
    /// The path is not one where the user can have a folder.
    #[error("cannot use {0} for output: {1}; pass another --out")]
    Unusable(PathBuf, io::Error),
    /// There is no room for a file.
    #[error(
        "no room to write {0}: {1}. The tests written so far are kept: free some disk space, \
         then go on with --resume"
    )]
    Full(PathBuf, io::Error),
    /// Any other failure of the file system.
    #[error("cannot update {0}: {1}")]
    Io(PathBuf, io::Error),
}

impl OutputError {
    /// Whether the command line is at fault, and not the machine.
    pub fn is_usage(&self) -> bool {
        !matches!(self, Self::Full(..) | Self::Io(..) | Self::BadName(_))
    }

    /// Sorts a failed operation on `path` by what the user can do about it.
    pub(super) fn io(path: &Path, error: io::Error) -> Self {
        let path = path.to_owned();
        match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
                Self::Full(path, error)
            }
            _ => Self::Io(path, error),
        }
    }

    /// The same failure while the folder is being opened, when a wrong path is the likely cause.
    pub(super) fn while_opening(self) -> Self {
        use ErrorKind::*;
        match self {
            Self::Io(path, error)
                if matches!(
                    error.kind(),
                    NotFound
                        | NotADirectory
                        | InvalidFilename
                        | PermissionDenied
                        | ReadOnlyFilesystem
                ) =>
            {
                Self::Unusable(path, error)
            }
            other => other,
        }
    }
}
