//! The inputs and the words that a user gives a search to start from. SKELETON

use std::path::{Path, PathBuf};

use clap::Args;
use slalom_model::{Entry, Literal};
use slalom_suite::TestFile;

use crate::failure::Failure;

#[derive(Debug, Args)]
pub struct SeedArgs {
    /// Start from these Test-Comp tests: a folder, a zip or one file (repeatable)
    #[arg(long, value_name = "PATH")]
    pub seeds: Vec<PathBuf>,
}

/// The files that the flags name, read before the build so that a mistake shows at once.
pub struct Seeds {
    tests: Vec<TestFile>,
    /// The words of the dictionaries.
    pub tokens: Vec<Vec<u8>>,
}

impl Seeds {
    pub fn read(args: &SeedArgs) -> Result<Self, Failure> {
        let mut tests = Vec::new();
        for path in &args.seeds {
            tests.extend(slalom_suite::read_tests(path)?);
        }
        Ok(Self { tests, tokens: Vec::new() })
    }

    /// The seeds' values for a program, whose streams hold at most `max_length` bytes.
    pub fn values(self, _entry: &Entry, _max_length: u32) -> Result<Vec<Vec<Literal>>, Failure> {
        Ok(self.tests.into_iter().map(|test| test.values).collect())
    }
}

/// The tests at `path`, for `replay` and `trace`: raw files too, if the program has a stream.
#[allow(dead_code)]
pub fn read_tests(path: &Path, _entry: &Entry, _max_length: u32) -> Result<Vec<TestFile>, Failure> {
    Ok(slalom_suite::read_tests(path)?)
}
