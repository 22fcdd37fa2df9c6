//! Running existing tests in fresh processes, and the words for what they did.

use std::ops::ControlFlow;

use serde::Serialize;
use slalom_compile::{Build, Variant};
use slalom_exec::{Mode, Role, Target};
use slalom_model::{Batch, Encoding, ExecError, Executor, Limits, Program, Run, Tail, Termination};
use slalom_output::TestFile;

use crate::cli::ProgramArgs;
use crate::console;
use crate::failure::Failure;
use crate::session::{self, Session};
use crate::subject::Subject;

/// How much of something is covered.
#[derive(Serialize)]
pub struct Share {
    pub covered: usize,
    pub total: usize,
}

/// What a suite covers.
#[derive(Serialize)]
pub struct Coverage {
    pub branches: Share,
    /// Both directions of each comparison, whether or not a branch depends on it.
    pub conditions: Share,
}

/// A built program that is ready to run tests.
pub struct Player<'a> {
    session: &'a Session,
    build: Build,
    variant: Variant,
    options: slalom_exec::Options,
    /// Started when a test needs it.
    target: Option<Target>,
    batch: Batch,
}

impl<'a> Player<'a> {
    /// Builds the one variant that will run the tests.
    pub fn build(
        session: &'a Session,
        subject: &Subject,
        args: &ProgramArgs,
        variant: Variant,
        limits: Limits,
        show_output: bool,
    ) -> Result<Self, Failure> {
        let build = session.build(subject.build_options(None, session), &[variant])?;
        let build = build.ok_or_else(|| interrupted(session))?;
        console::warn(&build.warnings);
        let options = slalom_exec::Options {
            role: Role::Replay,
            mode: Mode::Fork,
            sandbox: !args.no_sandbox,
            memory: limits.memory,
            stop: session.stop_flag(),
            show_output,
        };
        let mut batch = Batch::new(limits);
        batch.encoding = Encoding::Literals;
        batch.past_trace = true;
        Ok(Self { session, build, variant, options, target: None, batch })
    }

    pub fn built(&self) -> &Build {
        &self.build
    }

    /// The program's sites.
    pub fn program(&self) -> &Program {
        &self.build.program
    }

    /// Runs a test, and gives what `inspect` makes of the run.
    pub fn play<T>(
        &mut self,
        test: &TestFile,
        mut inspect: impl FnMut(&Program, &Run<'_>) -> T,
    ) -> Result<T, Failure> {
        let mut target = match self.target.take() {
            Some(target) => target,
            None => {
                let binary = session::binary(&self.build, self.variant)?;
                Target::start(binary, &self.build.program, &self.options)
                    .map_err(|error| failure(error, self.session))?
            }
        };
        self.batch.clear();
        self.batch.push_with(Tail::Stop, |bytes| {
            test.values.iter().for_each(|literal| literal.encode(bytes));
        });
        let mut result = None;
        let mut each = |_, run: &Run<'_>| {
            result = Some(inspect(&self.build.program, run));
            ControlFlow::Continue(())
        };
        target.run(&self.batch, &mut each).map_err(|error| failure(error, self.session))?;
        // Only a target that has ended is sure to have passed on all of its output.
        self.target = Some(target).filter(|_| !self.options.show_output);
        result.ok_or_else(|| Failure::Fault(format!("{} was not run", test.name)))
    }
}

/// The failure of a command that a signal has stopped.
pub fn interrupted(session: &Session) -> Failure {
    Failure::Signal(session.signal().unwrap_or(libc::SIGINT))
}

fn failure(error: ExecError, session: &Session) -> Failure {
    match error {
        ExecError::Interrupted => interrupted(session),
        other => other.into(),
    }
}

/// One word for how a run ended, for JSON.
pub fn ending_name(termination: Termination) -> String {
    match termination {
        Termination::Returned => "return".into(),
        Termination::Exited(_) => "exit".into(),
        Termination::Rejected => "rejected".into(),
        Termination::InputEnded => "input_ended".into(),
        Termination::Aborted => "abort".into(),
        Termination::Limit(_) => "limit".into(),
        Termination::Signal(signal) => slalom_triage::name_of_signal(signal),
    }
}
