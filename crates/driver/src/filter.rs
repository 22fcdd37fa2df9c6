//! The counters build as the search's filter, from the moment that it is there.

use std::ops::ControlFlow;
use std::path::PathBuf;

use slalom_exec::{Options, Target};
use slalom_model::{Batch, Clock, ExecError, Executor, Filter, Program, Run};

/// Gives the binary if it is ready at this moment of the search.
pub type Source<'a> = &'a dyn Fn(Clock) -> Result<Option<PathBuf>, ExecError>;

/// Starts the counters build when it is ready. The search does without one that fails.
pub struct LateFilter<'a> {
    program: &'a Program,
    options: Options,
    source: Source<'a>,
    target: Option<Result<Target, String>>,
}

impl<'a> LateFilter<'a> {
    pub fn new(program: &'a Program, options: Options, source: Source<'a>) -> Self {
        Self { program, options, source, target: None }
    }

    /// Why the search had to do without it.
    pub fn warning(self) -> Option<String> {
        let why = self.target?.err()?;
        Some(format!("the search was slower than it could be, as the counters build failed: {why}"))
    }
}

impl Filter for LateFilter<'_> {
    fn is_ready(&mut self, now: Clock) -> Result<bool, ExecError> {
        if self.target.is_none()
            && let Some(binary) = (self.source)(now).transpose()
        {
            self.target = Some(
                match binary.and_then(|path| Target::start(&path, self.program, &self.options)) {
                    Ok(target) => Ok(target),
                    Err(ExecError::Fault(why)) => Err(why),
                    Err(interrupted) => return Err(interrupted),
                },
            );
        }
        Ok(matches!(self.target, Some(Ok(_))))
    }
}

impl Executor for LateFilter<'_> {
    fn run(
        &mut self,
        batch: &Batch,
        each: &mut dyn FnMut(usize, &Run<'_>) -> ControlFlow<()>,
    ) -> Result<(), ExecError> {
        match &mut self.target {
            Some(Ok(target)) => target.run(batch, each),
            _ => Err(ExecError::Fault("the counters build is not ready".into())),
        }
    }
}
