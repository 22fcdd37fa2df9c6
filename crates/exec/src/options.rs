//! How a binary is to be run.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use slalom_model::Limits;

use crate::mode::Mode;

/// Which build of a program a binary is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// The events build, the counters build or the formula build.
    #[default]
    Events,
    /// The replay build.
    Replay,
    /// The replay build with sanitizers, which reserve terabytes that they never use.
    Sanitized,
    /// The mutants build.
    Mutants,
}

/// How to run a binary.
#[derive(Clone, Debug)]
pub struct Options {
    /// Which build it is.
    pub role: Role,
    /// How to get from one input to the next.
    pub mode: Mode,
    /// Whether to confine the program.
    pub sandbox: bool,
    /// The most memory that any batch will allow, in bytes.
    pub memory: u64,
    /// Once this is raised, running gives `ExecError::Interrupted` within 50 ms.
    pub stop: Arc<AtomicBool>,
    /// Lets the program's stdout and stderr through.
    pub show_output: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            role: Role::Events,
            mode: Mode::Auto,
            sandbox: true,
            memory: Limits::default().memory,
            stop: Arc::default(),
            show_output: false,
        }
    }
}
