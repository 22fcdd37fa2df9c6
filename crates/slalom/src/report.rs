//! `slalom report`. SKELETON

use clap::Args;

use crate::failure::Failure;
use crate::session::Session;

#[derive(Debug, Args)]
pub struct ReportArgs {}

/// Runs the command.
pub fn report(_args: &ReportArgs, _session: &Session) -> Result<(), Failure> {
    Ok(())
}

/// Gathers during a search what the report will need.
#[derive(Default)]
pub struct Recorder {}

impl Recorder {
    /// Takes note of a test that was kept this long after the start.
    pub fn keep(
        &mut self,
        _program: &slalom_model::Program,
        _test: &slalom_model::Test,
        _time: std::time::Duration,
    ) {
    }

    /// Writes it all to the output folder, once the suite has been reduced.
    pub fn save(
        self,
        _subject: &crate::subject::Subject,
        _program: &slalom_model::Program,
        _report: &slalom_engine::Report,
        _output: &slalom_suite::Output,
    ) -> Result<(), Failure> {
        Ok(())
    }
}
