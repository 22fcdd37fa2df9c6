//! `slalom export`. SKELETON

use clap::Args;

use crate::failure::Failure;
use crate::session::Session;

#[derive(Debug, Args)]
pub struct ExportArgs {}

/// Runs the command.
pub fn export(_args: &ExportArgs, _session: &Session) -> Result<(), Failure> {
    Ok(())
}
