//! Manual pages and shell completions.

use clap::Args;

use crate::failure::Failure;

#[derive(Debug, Args)]
pub struct ManualArgs {}

pub fn manual(_: &ManualArgs) -> Result<(), Failure> {
    Err(Failure::Usage("this command is not available".into()))
}

#[derive(Debug, Args)]
pub struct CompletionArgs {}

pub fn completions(_: &CompletionArgs) -> Result<(), Failure> {
    Err(Failure::Usage("this command is not available".into()))
}
