//! What is to be built.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use slalom_model::{DataModel, Kind, Stream};

use crate::Error;
use crate::cache::Cache;

/// One file of a program.
#[derive(Clone, Debug)]
pub struct Source {
    /// A C or C++ file, as its extension says.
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
#[derive(Clone)]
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
    /// Whether the builds with sites also have the decisions and test vectors of MC/DC.
    pub has_mcdc: bool,
    /// The run's whole budget, which decides whether optimisation pays.
    pub time: Duration,
    /// Whether the builds must be the same whatever the cache holds, and on any number of cores.
    pub is_repeatable: bool,
    /// Where bitcode and executables are kept for later runs.
    pub cache: Option<Cache>,
    /// The folder of generated sources and headers, whose name differs from run to run.
    pub temporary: Option<PathBuf>,
    /// Is told how many sources have their bitcode, and how many there are.
    pub progress: Arc<dyn Fn(usize, usize) + Send + Sync>,
    /// When this is raised, the build kills its children and returns [`Error::Interrupted`].
    pub stop: Arc<AtomicBool>,
}

impl Default for Options {
    /// No sources, no time and no cache.
    fn default() -> Self {
        Self {
            sources: Vec::new(),
            kind: Kind::default(),
            streams: Streams::default(),
            data_model: DataModel::Lp64,
            clang_flags: Vec::new(),
            has_mcdc: false,
            time: Duration::ZERO,
            is_repeatable: false,
            cache: None,
            temporary: None,
            progress: Arc::new(|_, _| {}),
            stop: Arc::default(),
        }
    }
}

impl Options {
    /// The temporary folder, if clang can be given a lasting name for it.
    pub(crate) fn temporary(&self) -> Option<&Path> {
        self.temporary.as_deref().filter(|dir| !dir.as_os_str().as_encoded_bytes().contains(&b'='))
    }

    /// The cache, unless the build will have paths that are of no use to a later run.
    pub(crate) fn cache(&self) -> Option<&Cache> {
        self.cache.as_ref().filter(|_| self.temporary() == self.temporary.as_deref())
    }

    /// Whether any source is C++.
    pub(crate) fn has_cxx(&self) -> bool {
        self.sources.iter().any(|source| slalom_tools::is_cxx(&source.path))
    }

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
    /// The name of the file in the working folder. With one, only `@@` makes it an argument.
    pub file_name: Option<String>,
    /// The variables that every run has, each as `NAME=VALUE`.
    pub environment: Vec<OsString>,
}

impl Default for Streams {
    fn default() -> Self {
        Self {
            wanted: Vec::new(),
            max_length: 4096,
            arguments: Vec::new(),
            file_name: None,
            environment: Vec::new(),
        }
    }
}
