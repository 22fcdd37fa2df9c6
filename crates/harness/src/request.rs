//! What a harness is asked to test, and what comes of that.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::contracts::Contracts;
use crate::library::Library;

/// The functions by which a program is entered. A harness takes their place.
pub const ENTRIES: [&str; 3] = ["main", "LLVMFuzzerTestOneInput", "LLVMFuzzerInitialize"];

/// A C file, and all the flags with which clang reads it.
#[derive(Clone, Debug)]
pub struct Unit {
    /// The file.
    pub path: PathBuf,
    /// Its flags, the data model's included.
    pub flags: Vec<OsString>,
}

/// What to test. With no header and no function, that is every external function.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The sources.
    pub units: &'a [Unit],
    /// The headers whose functions are tested.
    pub headers: &'a [PathBuf],
    /// The flags with which those are read.
    pub header_flags: &'a [OsString],
    /// The names and patterns of the functions that are tested.
    pub functions: &'a [String],
    /// Those of the functions that are never called.
    pub skipped: &'a [String],
    /// What the user has said of the functions.
    pub contracts: &'a Contracts,
    /// The most bytes in a buffer.
    pub max_length: u32,
    /// Whether one function gets one call, even if it has objects or state.
    pub is_single: bool,
    /// Whether allocations can fail.
    pub fails_allocations: bool,
    /// The environment variables that every run has, each as `NAME=VALUE`.
    pub environment: &'a [OsString],
    /// Gives those of some names that no library defines.
    pub link: &'a dyn Fn(&[String]) -> Vec<String>,
}

/// A file that a harness includes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Include {
    /// The source with this number.
    Unit(usize),
    /// A header.
    Header(PathBuf),
}

impl Include {
    /// Its file.
    pub fn path<'a>(&'a self, units: &'a [Unit]) -> &'a Path {
        match self {
            Self::Unit(unit) => &units[*unit].path,
            Self::Header(path) => path,
        }
    }
}

/// A harness.
#[derive(Clone, Debug, Default)]
pub struct Harness {
    /// The files that it includes.
    pub includes: Vec<Include>,
    /// Those of [`ENTRIES`] that they declare.
    pub entries: Vec<&'static str>,
    /// What else they define for other units, each with whether it is a function that nothing may replace.
    pub externals: BTreeMap<String, bool>,
    /// The macros that they define.
    pub macros: BTreeSet<String>,
    /// Whether any source has a `main`.
    pub has_main: bool,
    /// The C that follows the includes.
    pub code: String,
    /// Whether it needs the file of `--input file`.
    pub has_file: bool,
    /// The guesses that the user should check.
    pub warnings: Vec<String>,
    /// What could not be made, and why. The code has an `#error` for each.
    pub gaps: Vec<String>,
    /// If it makes a single call, the C that reads the same values and also takes notes.
    pub noted_code: Option<String>,
    /// Its functions.
    pub library: Arc<Library>,
    /// The user's files that the sources are made of.
    pub files: BTreeSet<PathBuf>,
}
