//! Why there is no sandbox.

use std::io;
use std::path::PathBuf;

/// Why a [`Jail`](super::Jail) could not be made.
#[derive(Debug, thiserror::Error)]
pub enum SandboxError {
    /// The kernel cannot give the sandbox, for the reason held.
    #[error(
        "cannot sandbox the program: {0}. To run it without a sandbox, with all of your rights, \
         pass --no-sandbox"
    )]
    Unavailable(String),
    /// The scratch folder could not be made.
    #[error(
        "cannot make a scratch folder in {parent}: {cause}. Set TMPDIR to a folder that you can write in"
    )]
    Scratch {
        /// Where it was to be.
        parent: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The machine is out of processes, descriptors or memory.
    #[error("cannot prepare to run the program: {0}")]
    System(#[from] io::Error),
}
