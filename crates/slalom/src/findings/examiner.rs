//! The findings of tests that are replayed.

use std::path::PathBuf;

use slalom_compile::{Build, Variant};
use slalom_model::{Encoding, ExecError};
use slalom_output::TestFile;
use slalom_triage::{Finding, Lab};

use super::Setup;
use super::describe::{finding_of, replay_flags};
use crate::failure::Failure;
use crate::playback::interrupted;
use crate::replay::ReplayArgs;
use crate::session::{self, Session};
use crate::subject::replay_command;

/// Runs tests in a lab, which is opened when the first needs it.
pub struct Examiner<'a> {
    args: &'a ReplayArgs,
    session: &'a Session,
    setup: Setup<'a>,
    lab: Option<Lab>,
    /// Each with the first test that showed it.
    pub findings: Vec<Finding>,
}

impl<'a> Examiner<'a> {
    pub fn new(args: &'a ReplayArgs, session: &'a Session, setup: Setup<'a>) -> Self {
        Self { args, session, setup, lab: None, findings: Vec::new() }
    }

    /// The ids of the findings that a test shows. It has no `file` if it is in a zip.
    pub fn examine(
        &mut self,
        test: &TestFile,
        file: Option<PathBuf>,
        build: &Build,
    ) -> Result<Vec<String>, Failure> {
        let lab = match &mut self.lab {
            Some(lab) => lab,
            none => {
                let opened =
                    self.setup.open(&build.program, session::binary(build, Variant::REPLAY)?)?;
                none.insert(opened.ok_or_else(|| interrupted(self.session))?)
            }
        };
        let mut literals = Vec::new();
        test.values.iter().for_each(|literal| literal.encode(&mut literals));
        let trial = match lab.confirm(&literals, Encoding::Literals) {
            Err(ExecError::Interrupted) => return Err(interrupted(self.session)),
            result => result?,
        };
        let (args, file) = (self.args, file.unwrap_or_else(|| self.args.tests.to_path_buf()));
        for bug in &trial.bugs {
            if self.findings.iter().all(|finding| finding.id != bug.id) {
                let flags = replay_flags(bug, &args.sanitize, args.limits.get());
                let command = replay_command(&args.subject, &args.clang, &file, &flags);
                self.findings.push(finding_of(
                    bug,
                    &build.program.entry,
                    &trial.values,
                    test.name.clone(),
                    command,
                ));
            }
        }
        Ok(trial.bugs.into_iter().map(|bug| bug.id).collect())
    }
}
