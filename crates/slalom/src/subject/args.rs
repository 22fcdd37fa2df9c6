//! The flags that name a program.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;

use crate::harness::HarnessArgs;
use crate::input::InputArgs;

/// The program, and how it is built and confined.
#[derive(Debug, Args)]
pub struct ProgramArgs {
    /// A .c or .i file, or a .yml task file
    pub program: PathBuf,
    /// Build for ILP32: 32-bit long and pointers
    #[arg(long)]
    pub m32: bool,
    /// Let the program change files, use the network and signal other processes
    #[arg(long)]
    pub no_sandbox: bool,
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub harness: HarnessArgs,
}

/// What follows `--`.
#[derive(Debug, Args)]
pub struct ClangArgs {
    /// More flags for clang, such as -I and -D
    #[arg(last = true, value_name = "CLANG FLAGS")]
    pub flags: Vec<OsString>,
}

impl ProgramArgs {
    /// The first file that was named.
    pub fn first(&self) -> &std::path::Path {
        &self.program
    }
}
