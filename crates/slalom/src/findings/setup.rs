//! Makes the sanitized binaries of the replay build and opens a lab, for `run` and `replay` alike.

use std::path::{Path, PathBuf};

use slalom_compile::{Replay, Sanitizers, Variant};
use slalom_model::{ExecError, Limits, Program};
use slalom_triage::{Lab, Settings};

use super::sources::sources_of;
use crate::cli::ProgramArgs;
use crate::failure::Failure;
use crate::session::{self, Session};
use crate::subject::Subject;

/// All that it takes to open a [`Lab`].
pub struct Setup<'a> {
    subject: &'a Subject,
    session: &'a Session,
    sanitizers: Sanitizers,
    settings: Settings,
    /// Those that have been built.
    sanitized: Vec<PathBuf>,
}

impl<'a> Setup<'a> {
    pub fn new(
        args: &ProgramArgs,
        subject: &'a Subject,
        session: &'a Session,
        sanitizers: Sanitizers,
        limits: Limits,
    ) -> Self {
        let settings = Settings {
            limits,
            sandbox: !args.no_sandbox,
            sources: sources_of(subject, session),
            stop: session.stop_flag(),
        };
        Self { subject, session, sanitizers, settings, sanitized: Vec::new() }
    }

    pub fn sanitizers(&self) -> Sanitizers {
        self.sanitizers
    }

    /// The sanitized binaries, once a lab has been opened.
    pub fn sanitized(&self) -> &[PathBuf] {
        &self.sanitized
    }

    /// Builds the sanitized binaries, and opens a lab with those and the `plain` one of `program`.
    /// There is none if the stop flag is raised first.
    pub fn open(&mut self, program: &Program, plain: &Path) -> Result<Option<Lab>, Failure> {
        let mut binaries = Vec::new();
        for sanitizers in self.sanitizers.builds() {
            let variant = Variant::Replay(Replay { sanitizers, ..Replay::default() });
            let options = self.subject.build_options(None, self.session);
            let Some(build) = self.session.build(options, &[variant])? else { return Ok(None) };
            binaries.push(session::binary(&build, variant)?.to_owned());
        }
        match Lab::open(program, plain, &binaries, self.settings.clone()) {
            Err(ExecError::Interrupted) => Ok(None),
            opened => {
                self.sanitized = binaries;
                Ok(Some(opened?))
            }
        }
    }
}
