//! The flags that give a program streams of bytes.

use std::ffi::OsString;

use clap::Args;
use slalom_build::Streams;

/// The most that `--max-length` can be.
const LONGEST: i64 = 1 << 20;

#[derive(Debug, Args)]
pub struct InputArgs {
    /// The most bytes in the fuzzer entry's buffer, and in each --input
    #[arg(long, value_name = "BYTES", default_value_t = Streams::default().max_length)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=LONGEST))]
    max_length: u32,
}

impl InputArgs {
    /// What the build is to provide.
    pub fn streams(&self) -> Streams {
        Streams { max_length: self.max_length, ..Streams::default() }
    }

    /// The flags again, for a command that repeats them.
    pub fn words(&self) -> Vec<OsString> {
        let mut words = Vec::new();
        if self.max_length != Streams::default().max_length {
            words.extend(["--max-length".into(), self.max_length.to_string().into()]);
        }
        words
    }
}
