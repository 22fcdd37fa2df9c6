//! Tells a task of Test-Comp from real code, and a program from a library.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use slalom_model::Kind;
use slalom_tools::Language;

use crate::clang::operand;
use crate::process::Job;
use crate::{CLANG, Source, dialect, split_flags};

const GOALS: [&str; 2] = ["reach_error", "__VERIFIER_error"];
const TASK_PREFIX: &str = "__VERIFIER_";
const FUZZER_ENTRY: &str = "LLVMFuzzerTestOneInput";

/// What some sources are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Their code names a task's goal and one of the competition's functions, and no fuzzer entry.
    Task,
    /// They may have a way in.
    Program,
    /// They name neither `main` nor a fuzzer entry.
    Library,
}

/// The shape of sources that came without a task file. Temporary files go into `dir`.
pub fn shape(sources: &[Source], flags: &[OsString], dir: &Path, stop: &AtomicBool) -> Shape {
    // Only the main source is worth a look at its headers.
    let is_telling = |word: &str| word == "main" || word == FUZZER_ENTRY || GOALS.contains(&word);
    let is_likely =
        |source: &&Source| fs::read(&source.path).is_ok_and(|bytes| words(&bytes).any(is_telling));
    let (mut has_goal, mut has_function, mut has_main) = (false, false, false);
    for source in sources.iter().filter(is_likely) {
        // If clang fails or is interrupted, so is the build, which says why.
        let Some(code) = preprocess(source, flags, dir, stop) else { return Shape::Program };
        for word in words(&code) {
            if word == FUZZER_ENTRY {
                return Shape::Program;
            }
            has_main |= word == "main";
            has_goal |= GOALS.contains(&word);
            has_function |= word.starts_with(TASK_PREFIX);
        }
    }
    match (has_goal && has_function, has_main) {
        (true, _) => Shape::Task,
        (_, true) => Shape::Program,
        _ => Shape::Library,
    }
}

/// Whether the code of some sources names the fuzzer entry. If one cannot be preprocessed with these
/// flags, its text decides.
pub fn has_fuzzer_entry(
    sources: &[Source],
    flags: &[OsString],
    dir: &Path,
    stop: &AtomicBool,
) -> bool {
    let names = |code: Vec<u8>| words(&code).any(|word| word == FUZZER_ENTRY);
    let mut likely = sources.iter().filter(|source| fs::read(&source.path).is_ok_and(names));
    likely.any(|source| preprocess(source, flags, dir, stop).is_none_or(names))
}

fn words(code: &[u8]) -> impl Iterator<Item = &str> {
    let parts = code.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
    parts.filter_map(|word| str::from_utf8(word).ok())
}

/// A source with its headers, and without its comments and the parts that are left out.
fn preprocess(
    source: &Source,
    flags: &[OsString],
    dir: &Path,
    stop: &AtomicBool,
) -> Option<Vec<u8>> {
    let output = tempfile::NamedTempFile::new_in(dir).ok()?;
    let mut command = slalom_tools::command(CLANG);
    let language = Language::of(&source.path);
    let all = dialect(Kind::Task).map(OsString::from).chain(source.flags.iter().cloned());
    command.args(all.chain(split_flags(flags).0).filter(|flag| language.takes(flag)));
    command
        .args(["-E", "-P", "-x", language.name(), "-o"])
        .args([output.path(), &operand(&source.path)]);
    let finished = Job::spawn(command).ok()?.wait(stop, None).ok()?;
    finished.status.success().then(|| fs::read(output.path()).ok())?
}
