//! Makes and starts the inspection build, for `run` and `replay` alike.

use std::fs;
use std::path::PathBuf;

use slalom_build::inspection::{self, Sanitizers};
use slalom_findings::{Lab, Settings};
use slalom_model::{ExecError, Limits, Program, SiteKind};

use super::sources::sources_of;
use crate::cli::ProgramArgs;
use crate::failure::Failure;
use crate::session::Session;
use crate::subject::Subject;

/// All that it takes to open a [`Lab`].
pub struct Setup<'a> {
    subject: &'a Subject,
    session: &'a Session,
    sanitizers: Sanitizers,
    settings: Settings,
}

impl<'a> Setup<'a> {
    pub fn new(
        args: &ProgramArgs,
        subject: &'a Subject,
        program: &Program,
        session: &'a Session,
        sanitizers: Sanitizers,
        limits: Limits,
    ) -> Self {
        // If nothing calls it, it has no site.
        let is_named = || {
            let text = fs::read(&subject.sources[0].path).unwrap_or_default();
            String::from_utf8_lossy(&text).contains("reach_error(")
        };
        let settings = Settings {
            limits,
            sandbox: !args.no_sandbox,
            sanitizes: sanitizers.any(),
            has_reach_error: program.sites.iter().any(|site| site.kind == SiteKind::Error)
                || is_named(),
            sources: sources_of(subject, session),
            stop: session.stop_flag(),
        };
        Self { subject, session, sanitizers, settings }
    }

    /// Whether the program is a competition's task, by its task file or its conventions.
    pub fn is_task(&self) -> bool {
        self.subject.is_task || self.has_reach_error()
    }

    /// Whether the program follows the competitions' conventions.
    pub fn has_reach_error(&self) -> bool {
        self.settings.has_reach_error
    }

    /// Where the build goes.
    pub fn binary(&self) -> PathBuf {
        self.session.temporary().join("inspection")
    }

    /// Builds and starts it. There is no lab if the stop flag is raised first.
    pub fn open(&self) -> Result<Option<Lab>, Failure> {
        let binary = self.binary();
        let (options, sanitizers, path) =
            (self.subject.build_options(None, self.session), self.sanitizers, binary.clone());
        let build = move || inspection::build(&options, sanitizers, &path);
        if self.session.until_stopped(build)?.is_none() {
            return Ok(None);
        }
        match Lab::open(&binary, self.settings.clone()) {
            Err(ExecError::Interrupted) => Ok(None),
            opened => Ok(Some(opened?)),
        }
    }
}
