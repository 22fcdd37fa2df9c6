//! `--function`, and the header for harnesses. SKELETON

use std::ffi::OsString;

use clap::Args;

use crate::failure::Failure;
use crate::session::Session;
use crate::subject::Subject;

#[derive(Debug, Args)]
pub struct HarnessArgs {}

impl HarnessArgs {
    /// Lets the sources include `slalom.h`, and adds the harness that was asked for.
    pub fn apply(&self, _subject: &mut Subject, _session: &Session) -> Result<(), Failure> {
        Ok(())
    }

    /// The flags again, for a command that repeats them.
    pub fn words(&self) -> Vec<OsString> {
        Vec::new()
    }
}

/// Saves a generated harness in the output folder.
pub fn save(_subject: &Subject, _extras: &slalom_suite::Extras) -> Result<(), Failure> {
    Ok(())
}
