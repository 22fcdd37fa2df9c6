//! A tracer whose build is fetched when it is first needed.

use slalom_compile::FormulaBuild;
use slalom_exec::Options;
use slalom_model::formula::{Formula, Tracer};
use slalom_model::{Batch, Cost, ExecError, Program};

use crate::tracer::Traced;

enum State {
    Unbuilt,
    Running(Box<Traced>),
    /// It will not be tried again, for this reason.
    Failed(String),
}

/// Starts and runs the tracer.
pub struct LazyTracer<'a> {
    program: &'a Program,
    options: Options,
    setup_cost: Cost,
    fetch: Box<dyn Fn() -> Result<FormulaBuild, ExecError> + 'a>,
    state: State,
}

impl<'a> LazyTracer<'a> {
    /// `fetch` gives the formula build of `program`, at a cost of about `setup_cost`.
    pub fn new(
        program: &'a Program,
        options: Options,
        setup_cost: Cost,
        fetch: impl Fn() -> Result<FormulaBuild, ExecError> + 'a,
    ) -> Self {
        Self { program, options, setup_cost, fetch: Box::new(fetch), state: State::Unbuilt }
    }

    /// Why the program could not be traced, if it could not.
    pub fn warning(self) -> Option<String> {
        let State::Failed(reason) = self.state else { return None };
        let reason = reason.lines().next().unwrap_or_default();
        Some(format!("the solver was not used, since the program cannot be traced: {reason}"))
    }

    fn try_trace(&mut self, batch: &Batch) -> Result<Option<Formula>, ExecError> {
        if let State::Unbuilt = self.state {
            let traced = Traced::start((self.fetch)()?, self.program, &self.options)?;
            self.state = State::Running(Box::new(traced));
        }
        let State::Running(traced) = &mut self.state else { return Ok(None) };
        traced.trace(batch)
    }
}

impl Tracer for LazyTracer<'_> {
    fn setup_cost(&self) -> Cost {
        if let State::Unbuilt = self.state { self.setup_cost } else { Cost(0) }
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
