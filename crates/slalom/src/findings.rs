//! The findings of a run, and the flags about them. SKELETON

use clap::Args;
use serde::Serialize;
use slalom_engine::Inspector;
use slalom_model::Program;
use slalom_suite::Extras;

use crate::cli::RunArgs;
use crate::failure::Failure;
use crate::session::Session;
use crate::subject::Subject;

#[derive(Debug, Args)]
#[command(next_help_heading = "Findings")]
pub struct FindingArgs {}

impl FindingArgs {
    /// Checks the flags' files before the build.
    pub fn check(&self) -> Result<(), Failure> {
        Ok(())
    }

    /// Writes what the flags ask for, and fails if they say that these findings must.
    pub fn conclude(&self, _findings: &[Finding]) -> Result<(), Failure> {
        Ok(())
    }
}

/// One entry of the summary's `findings`.
#[derive(Serialize)]
pub struct Finding {}

/// Gathers the findings of one search.
pub struct Findings<'a>(std::marker::PhantomData<&'a ()>);

impl<'a> Findings<'a> {
    /// Called once the program is built, before the search is pinned to a core.
    pub fn new(
        _args: &'a RunArgs,
        _subject: &'a Subject,
        _program: &'a Program,
        _session: &'a Session,
        _extras: Extras,
    ) -> Result<Self, Failure> {
        Ok(Self(std::marker::PhantomData))
    }

    /// The findings, once the search has ended.
    pub fn finish(self, _warnings: &mut Vec<String>) -> Result<Vec<Finding>, Failure> {
        Ok(Vec::new())
    }
}

impl Inspector for Findings<'_> {
    fn sanitizes(&self) -> bool {
        false
    }
    fn setup_steps(&self) -> u64 {
        0
    }
    fn urgency(&self, _: slalom_model::Termination) -> slalom_engine::Urgency {
        slalom_engine::Urgency::Idle
    }
    fn inspect(&mut self, _: &[u8]) -> Result<u64, slalom_model::ExecError> {
        Ok(0)
    }
    fn screen(
        &mut self,
        _: &slalom_model::Batch,
        _: u64,
    ) -> Result<slalom_engine::Screened, slalom_model::ExecError> {
        Ok(slalom_engine::Screened::default())
    }
}
