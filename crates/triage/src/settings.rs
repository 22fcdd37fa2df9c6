//! How a program is run and its faults are read.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use slalom_model::{Kind, Limits};

use crate::{Frame, Sources};

/// How a program is inspected.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The limit on time makes a run a hang.
    pub limits: Limits,
    /// Whether to confine the program.
    pub sandbox: bool,
    /// What bugs are grouped by.
    pub sources: Sources,
    /// Once this is raised, running gives [`ExecError::Interrupted`].
    pub stop: Arc<AtomicBool>,
}

/// What it takes to turn a fault into a bug.
pub(crate) struct Context {
    pub settings: Settings,
    pub kind: Kind,
    /// The program's way in: the place of a bug whose stack is lost.
    pub entry: Option<Frame>,
}
