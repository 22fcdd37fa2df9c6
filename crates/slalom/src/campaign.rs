//! `slalom campaign`.

use clap::Args;

use crate::failure::Failure;
use crate::session::Session;

#[derive(Debug, Args)]
pub struct CampaignArgs {}

pub fn campaign(_: &CampaignArgs, _: &Session) -> Result<(), Failure> {
    Err(Failure::Usage("this command is not available".into()))
}
