//! What is to be built.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use slalom_model::{DataModel, Kind, Stream};

use crate::Error;

/// One file of a program.
#[derive(Clone, Debug)]
pub struct Source {
    /// A `.c` or `.i` file.
    pub path: PathBuf,
    /// Flags for clang that only this file gets.
    pub flags: Vec<OsString>,
}

impl From<PathBuf> for Source {
    fn from(path: PathBuf) -> Self {
        Self { path, flags: Vec::new() }
    }
}

/// What to build.
#[derive(Clone, Debug)]
pub struct Options {
    /// The program's files.
    pub sources: Vec<Source>,
    /// Whose conventions they follow.
    pub kind: Kind,
    /// The streams that `main` is to be given, and how long they can be.
    pub streams: Streams,
    /// The sizes of `long` and pointers.
    pub data_model: DataModel,
    /// More flags for clang. Libraries among them go to the linker.
    pub clang_flags: Vec<OsString>,
    /// The run's whole budget, which decides whether optimisation pays.
    pub time: Duration,
    /// When this is raised, the build kills its children and returns [`Error::Interrupted`].
    pub stop: Arc<AtomicBool>,
}

impl Options {
    pub(crate) fn check_stop(&self) -> Result<(), Error> {
        if self.stop.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }
}

/// The streams that were asked for.
#[derive(Clone, Debug)]
pub struct Streams {
    /// Those for a program with a `main`.
    pub wanted: Vec<Stream>,
    /// The most bytes in each.
    pub max_length: u32,
    /// The arguments that every run starts with. `@@` in one stands for the file's name.
    pub arguments: Vec<OsString>,
}

impl Default for Streams {
    fn default() -> Self {
        Self { wanted: Vec::new(), max_length: 4096, arguments: Vec::new() }
    }
}
