//! The flags that give a program streams of bytes. SKELETON

use std::ffi::OsString;

use clap::Args;
use slalom_build::Streams;

#[derive(Debug, Args)]
pub struct InputArgs {}

impl InputArgs {
    /// What the build is to provide.
    pub fn streams(&self) -> Streams {
        Streams::default()
    }

    /// The flags again, for a command that repeats them.
    pub fn words(&self) -> Vec<OsString> {
        Vec::new()
    }
}
