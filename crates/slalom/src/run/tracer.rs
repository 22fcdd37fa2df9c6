//! The tracing build, which is made when it is first needed.

use slalom_build::Build;
use slalom_model::formula::{Formula, Tracer};
use slalom_model::{Batch, ExecError};
use slalom_tracer::Traced;

use crate::failure::Failure;
use crate::session::Session;

/// What building costs in steps: for any program, and for each of its instructions.
const LINKING_STEPS: u64 = 12_000_000;
const INSTRUCTION_STEPS: u64 = 3_500;

enum State {
    Unbuilt,
    Running(Box<Traced>),
    /// It will not be tried again, for this reason.
    Failed(String),
}

/// Builds and runs the tracer.
pub struct LazyTracer<'a> {
    build: &'a Build,
    options: slalom_exec::Options,
    session: &'a Session,
    state: State,
}

impl<'a> LazyTracer<'a> {
    pub fn new(build: &'a Build, options: slalom_exec::Options, session: &'a Session) -> Self {
        Self { build, options, session, state: State::Unbuilt }
    }

    /// Why the program could not be traced, if it could not.
    pub fn warning(self) -> Option<String> {
        let State::Failed(reason) = self.state else { return None };
        let reason = reason.lines().next().unwrap_or_default();
        Some(format!("the solver was not used, since the program cannot be traced: {reason}"))
    }

    fn start(&self) -> Result<Traced, ExecError> {
        let (recipe, dir) = (self.build.tracing.clone(), self.session.temporary().join("tracer"));
        let built = self.session.until_stopped(move || recipe.build(&dir));
        let built = built.map_err(|failure| ExecError::Fault(reason(failure)))?;
        Traced::start(built.ok_or(ExecError::Interrupted)?, &self.build.program, &self.options)
    }

    fn try_trace(&mut self, batch: &Batch) -> Result<Option<Formula>, ExecError> {
        if let State::Unbuilt = self.state {
            self.state = State::Running(Box::new(self.start()?));
        }
        let State::Running(traced) = &mut self.state else { return Ok(None) };
        traced.trace(batch)
    }
}

fn reason(failure: Failure) -> String {
    match failure {
        Failure::Build(message) => message,
        other => other.message().unwrap_or_default(),
    }
}

impl Tracer for LazyTracer<'_> {
    fn setup_steps(&self) -> u64 {
        let State::Unbuilt = self.state else { return 0 };
        LINKING_STEPS + INSTRUCTION_STEPS * self.build.tracing.instructions() as u64
    }

    fn trace(&mut self, batch: &Batch) -> Result<Option<Formula>, ExecError> {
        match self.try_trace(batch) {
            Err(ExecError::Fault(reason)) => {
                self.state = State::Failed(reason);
                Ok(None)
            }
            result => result,
        }
    }
}
