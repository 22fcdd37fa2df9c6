//! Lets a harness link: it lacks `main`, or the functions through which Slalom gives it values.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::call::Call;
use crate::{Error, clang};

const SOURCE: &str = include_str!("stand_in.c");
const HARNESS: &str = "LLVMFuzzerTestOneInput";

/// An object with what Slalom would supply, if a failed link's `message` misses any of that.
pub fn build(call: &Call<'_>, message: &[u8]) -> Result<Option<PathBuf>, Error> {
    let missing = undefined(message);
    let is_supplied = |name: &&String| {
        ["__VERIFIER_", "__slalom_"].iter().any(|start| name.starts_with(start))
            || ["reach_error", "LLVMFuzzerMutate"].contains(&name.as_str())
    };
    let mut lines: Vec<_> =
        missing.iter().filter(is_supplied).map(|n| format!("ONLY_IN_SLALOM({n})")).collect();
    let needs_main = missing.contains("main");
    if lines.is_empty() && !needs_main {
        return Ok(None);
    }
    lines.insert(0, SOURCE.to_owned());
    let (source, object) =
        (call.write("stand_in.c", lines.join("\n"))?, call.write("stand_in.o", "")?);
    let mut command = clang::unoptimised(slalom_tools::Language::C, &[], call.data_model);
    command.args((!needs_main).then_some("-DHAS_MAIN")).args(["-fPIC", "-c", "-o"]);
    Ok(clang::output(command.arg(&object).arg(source)).ok().map(|_| object))
}

/// Whether a link failed because a program without `main` is no harness either.
pub fn lacks_harness(message: &[u8]) -> bool {
    undefined(message).contains(HARNESS)
}

/// The names that a linker misses. In every language it ends the line with the name in quotation
/// marks, or with `symbol: name`.
fn undefined(message: &[u8]) -> BTreeSet<String> {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let last_word = |line: &str| {
        let words = line.rsplit(|c| !is_letter(c));
        words.into_iter().find(|word| !word.is_empty()).map(str::to_owned)
    };
    let message = String::from_utf8_lossy(message);
    // The other lines say which function has the reference.
    let lines = message.lines().filter(|line| !line.ends_with(':') && !line.starts_with(">>>"));
    lines.filter(|line| !line.starts_with(' ')).filter_map(last_word).collect()
}
