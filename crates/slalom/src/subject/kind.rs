//! Tells a task of Test-Comp from real code.

use std::ffi::OsString;
use std::fs;
use std::process::Stdio;

use slalom_build::{CLANG, Source, dialect, split_flags};
use slalom_model::Kind;

/// The functions whose call a task is about.
const GOALS: [&str; 2] = ["reach_error", "__VERIFIER_error"];
const FUZZER_ENTRY: &str = "LLVMFuzzerTestOneInput";

/// Whether sources that came without a task file are a task: their code names its goal, and has no
/// fuzzer entry.
pub fn is_task(sources: &[Source], flags: &[OsString]) -> bool {
    let any_names = |names: &[&str]| sources.iter().any(|source| names_any(source, flags, names));
    any_names(&GOALS) && !any_names(&[FUZZER_ENTRY])
}

/// Whether a source has one of these names outside its comments and the parts that are left out.
fn names_any(source: &Source, flags: &[OsString], names: &[&str]) -> bool {
    let has_name = |bytes: &[u8]| {
        let text = String::from_utf8_lossy(bytes);
        let mut words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        words.any(|word| names.contains(&word))
    };
    if !fs::read(&source.path).is_ok_and(|bytes| has_name(&bytes)) {
        return false;
    }
    let mut command = slalom_tools::command(CLANG);
    command.args(dialect(Kind::Task)).args(&source.flags).args(split_flags(flags).0);
    command.args(["-E", "-P", "-x", "c"]).arg(std::path::Path::new(".").join(&source.path));
    // If clang fails, the build says why.
    command.stdin(Stdio::null()).output().is_ok_and(|output| has_name(&output.stdout))
}
