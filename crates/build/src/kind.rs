//! Tells a task of Test-Comp from real code.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use slalom_model::Kind;

use crate::clang::operand;
use crate::process::Job;
use crate::{CLANG, Error, Source, dialect, split_flags};

/// The functions whose call a task is about.
const GOALS: [&str; 2] = ["reach_error", "__VERIFIER_error"];
const FUZZER_ENTRY: &str = "LLVMFuzzerTestOneInput";

/// Whether sources that came without a task file are a task: their code names its goal, and has no
/// fuzzer entry. Temporary files go into `dir`.
pub fn is_task(sources: &[Source], flags: &[OsString], dir: &Path, stop: &AtomicBool) -> bool {
    let any_names =
        |names: &[&str]| sources.iter().any(|source| names_any(source, flags, names, dir, stop));
    any_names(&GOALS) && !any_names(&[FUZZER_ENTRY])
}

/// Whether a source has one of these names outside its comments and the parts that are left out.
fn names_any(
    source: &Source,
    flags: &[OsString],
    names: &[&str],
    dir: &Path,
    stop: &AtomicBool,
) -> bool {
    let has_any = |bytes: &[u8], names: &[&str]| {
        let text = String::from_utf8_lossy(bytes);
        let mut words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        words.any(|word| names.contains(&word))
    };
    // Only the main source is worth a look at its headers.
    let is_likely = |bytes: Vec<u8>| has_any(&bytes, &["main"]) || has_any(&bytes, names);
    if !fs::read(&source.path).is_ok_and(is_likely) {
        return false;
    }
    let preprocess = || -> Result<Vec<u8>, Error> {
        let output = tempfile::NamedTempFile::new_in(dir)?;
        let mut command = slalom_tools::command(CLANG);
        command.args(dialect(Kind::Task)).args(&source.flags).args(split_flags(flags).0);
        command.args(["-E", "-P", "-x", "c", "-o"]).args([output.path(), &operand(&source.path)]);
        Job::spawn(command, CLANG)?.wait(stop, None)?;
        Ok(fs::read(output.path())?)
    };
    // If clang fails or is interrupted, so is the build, which says why.
    preprocess().is_ok_and(|bytes| has_any(&bytes, names))
}
