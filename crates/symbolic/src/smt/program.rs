//! Finds a solver's executable, and knows how each is told to read its standard input.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use slalom_tools::{bundled, is_executable, on_path};

/// The arguments of z3, of cvc5, and of a program that needs none. cvc5 must be told to take the
/// x87's floats.
const ARGUMENTS: [&[&str]; 3] =
    [&["-smt2", "-in"], &["--lang=smt2", "--incremental", "--fp-exp"], &[]];

/// An executable that should speak SMT-LIB.
#[derive(Clone, Debug)]
pub struct Program {
    path: PathBuf,
    /// An index into `ARGUMENTS`.
    arguments: usize,
    /// Whether its name says which solver it is.
    is_known: bool,
}

impl Program {
    /// The executable with this path, or with this name in the bundle or a folder of `PATH`.
    pub fn find(name: &Path) -> Option<Self> {
        let path = if name.as_os_str().as_encoded_bytes().contains(&b'/') {
            Some(name.to_owned()).filter(|path| is_executable(path))?
        } else {
            bundled(name).or_else(|| on_path(name))?
        };
        let file = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
        let known = ["z3", "cvc5"].iter().position(|solver| file.starts_with(solver));
        Some(Self { arguments: known.unwrap_or(0), is_known: known.is_some(), path })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn arguments(&self) -> &'static [&'static str] {
        ARGUMENTS[self.arguments]
    }

    /// After a failed start: a program of unknown kind gets the next solver's arguments.
    pub(crate) fn try_other_arguments(&mut self) {
        if !self.is_known {
            self.arguments = (self.arguments + 1) % ARGUMENTS.len();
        }
    }
}
