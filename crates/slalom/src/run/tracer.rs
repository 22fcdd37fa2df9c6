//! The tracing build, which is made when it is first needed. SKELETON

use slalom_build::Build;
use slalom_model::formula::{Formula, Tracer};
use slalom_model::{Batch, ExecError};

use crate::session::Session;

/// Builds and runs the tracer.
pub struct LazyTracer<'a>(std::marker::PhantomData<&'a ()>);

impl<'a> LazyTracer<'a> {
    pub fn new(_build: &'a Build, _options: slalom_exec::Options, _session: &'a Session) -> Self {
        Self(std::marker::PhantomData)
    }

    /// Why the program could not be traced, if it could not.
    pub fn warning(self) -> Option<String> {
        None
    }
}

impl Tracer for LazyTracer<'_> {
    fn setup_steps(&self) -> u64 {
        0
    }

    fn trace(&mut self, _batch: &Batch) -> Result<Option<Formula>, ExecError> {
        Ok(None)
    }
}
