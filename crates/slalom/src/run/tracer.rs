//! The formula build, which is made when a search first needs it, and once for all of them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use slalom_compile::{Build, FormulaBuild};
use slalom_model::ExecError;

use crate::failure::Failure;
use crate::session::Session;

/// What building costs in steps: for any program, and for each of its instructions.
const LINKING_STEPS: u64 = 12_000_000;
const INSTRUCTION_STEPS: u64 = 3_500;

/// Makes the formula build.
pub struct Workshop<'a> {
    build: &'a Build,
    session: &'a Session,
    built: Mutex<Option<Result<FormulaBuild, String>>>,
}

impl<'a> Workshop<'a> {
    pub fn new(build: &'a Build, session: &'a Session) -> Self {
        Self { build, session, built: Mutex::new(None) }
    }

    /// About what the build costs.
    pub fn steps(&self) -> u64 {
        LINKING_STEPS + INSTRUCTION_STEPS * self.build.formula.instructions() as u64
    }

    /// The build. Making it is given up when the session stops, or `stop` is raised.
    pub fn tracing(&self, stop: &AtomicBool) -> Result<FormulaBuild, ExecError> {
        let mut built = self.built.lock().unwrap_or_else(PoisonError::into_inner);
        if built.is_none() {
            let (recipe, dir) =
                (self.build.formula.clone(), self.session.temporary().join("tracer"));
            let result =
                self.session.until(|| stop.load(Ordering::SeqCst), move || recipe.build(&dir));
            *built = result.map_err(reason).transpose();
        }
        built.clone().ok_or(ExecError::Interrupted)?.map_err(ExecError::Fault)
    }
}

fn reason(failure: Failure) -> String {
    match failure {
        Failure::Build(message) => message,
        other => other.message().unwrap_or_default(),
    }
}
