//! Turns C sources into instrumented targets.
//!
//! clang makes unoptimised bitcode; `prepare` rewrites it in the ways that all builds share; `plan`
//! numbers its sites; and `emit` makes each [`Variant`] from that one plan. All are linked with the
//! one runtime.

mod clang;
mod emit;
mod formula;
mod ir;
mod kind;
mod link;
mod pipeline;
mod plan;
mod prepare;
mod process;
mod sanitizers;
pub mod script;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use slalom_model::{DataModel, Kind, Program};

pub use crate::clang::{CLANG, dialect, split_flags};
pub use crate::formula::{FormulaBuild, FormulaRecipe};
pub use crate::kind::is_task;
pub use crate::prepare::Streams;
pub use crate::sanitizers::Sanitizers;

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

/// A way to build a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// For the search: whole events, zeroed locals, a private heap, and optimised if time allows.
    Events,
    /// The program as it is, which decides what an input does. It is unoptimised, and has the real
    /// allocator and line tables.
    Replay(Replay),
}

/// The options of the replay build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Replay {
    /// Whether it has the events of the events build. Otherwise they have no context and, reads apart,
    /// no operands, and there are none at `Library` and `State` sites.
    pub operands: bool,
    /// These change the program's code, so a build with any has no sites but one read of each type.
    pub sanitizers: Sanitizers,
    /// Whether it is for a debugger. It then has no sites either, runs with no executor, and reads
    /// the Test-Comp test file that the environment variable `SLALOM_TEST` names.
    pub standalone: bool,
}

impl Variant {
    /// The replay build with no options.
    pub const REPLAY: Self =
        Self::Replay(Replay { operands: false, sanitizers: Sanitizers::NONE, standalone: false });

    /// The options that it is compiled with. The events build has none.
    fn replay(self) -> Replay {
        match self {
            Self::Events => Replay::default(),
            Self::Replay(replay) => replay,
        }
    }

    /// Whether it has the program's sites.
    fn has_sites(self) -> bool {
        !self.replay().sanitizers.any() && !self.replay().standalone
    }

    /// Whether its events have contexts and operands.
    fn has_operands(self) -> bool {
        self == Self::Events || self.replay().operands
    }

    fn name(self) -> &'static str {
        match self {
            Self::Events => "events",
            Self::Replay(replay) if replay.operands => "replay-with-operands",
            Self::Replay(_) => "replay",
        }
    }
}

/// A finished build.
#[derive(Debug)]
pub struct Build {
    /// The site table.
    pub program: Program,
    /// What the user should know, one line each.
    pub warnings: Vec<String>,
    /// What had to be defined, beside the usual input functions.
    pub stand_ins: Vec<slalom_model::StandIn>,
    /// How to make the formula build, if that is ever needed.
    pub formula: FormulaRecipe,
    binaries: Vec<(Variant, PathBuf)>,
}

impl Build {
    /// A variant's executable, if it was asked for.
    pub fn binary(&self, variant: Variant) -> Option<&Path> {
        self.binaries.iter().find(|(built, _)| *built == variant).map(|(_, path)| path.as_path())
    }
}

/// Why a build failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The program does not build. This is the compiler's or the linker's message.
    #[error("{0}")]
    Compile(String),
    /// A tool or a library is not installed. The message names its Debian package.
    #[error("{0}")]
    Missing(String),
    /// [`Options::stop`] was raised.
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

/// Builds `variants` of a program, and leaves their executables in `dir`. One with sanitizers or
/// for a debugger must be built by itself.
pub fn build(options: &Options, variants: &[Variant], dir: &Path) -> Result<Build, Error> {
    pipeline::build(options, variants, dir)
}
