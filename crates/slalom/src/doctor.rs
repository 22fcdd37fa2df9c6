//! `slalom doctor`.

use clap::Args;

use crate::failure::Failure;
use crate::session::Session;

#[derive(Debug, Args)]
pub struct DoctorArgs {}

pub fn doctor(_: &DoctorArgs, _: &Session) -> Result<(), Failure> {
    Err(Failure::Usage("this command is not available".into()))
}
