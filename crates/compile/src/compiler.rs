//! What clang makes of a list of flags, on this machine and in this environment.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;

use slalom_tools::Language;

use crate::cache::{Digest, Files, Key, identity};
use crate::process::Job;

/// With these in its answer, clang reads files that its list of dependencies leaves out, or finds
/// headers in other ways than by their paths.
const UNLISTED: [&str; 12] = [
    " -include-pch",
    " -load",
    " -fpass-plugin",
    " -fprofile-",
    " -fmodule",
    " -mlink-",
    " -frandomize-layout-seed-file",
    " -working-directory",
    " --embed-dir",
    "vfsoverlay",
    "(headermap)",
    "(framework directory)",
];

/// clang as a command sets it up.
pub struct Compiler {
    /// Its binary, its version and its front end's whole command line. That line has what response
    /// files, configuration files, the environment and `-march=native` add.
    pub digest: Digest,
    /// The folders in which it looks for headers.
    pub search: Vec<PathBuf>,
    /// The definitions on that line, each as a `#define`.
    pub macros: String,
}

impl Compiler {
    /// Has `command` compile an empty file into `dir`, and say how. There is no answer if it fails,
    /// or if its results cannot be cached.
    pub fn ask(
        mut command: Command,
        language: Language,
        dir: &Path,
        files: &Files,
        stop: &AtomicBool,
    ) -> Option<Self> {
        command.args(["-v", "-x", language.name(), "/dev/null", "-o"]).arg(dir.join("empty.bc"));
        let finished = Job::spawn(command).ok()?.wait(stop, None).ok()?;
        let answer = finished.message.replace(dir.to_str()?, "");
        let is_unclear = answer.contains(char::REPLACEMENT_CHARACTER);
        if !finished.status.success() || is_unclear || UNLISTED.iter().any(|it| answer.contains(it))
        {
            return None;
        }
        let (binary, words) = answer.lines().find_map(|line| line.split_once("\" -cc1 "))?;
        let binary = identity(Path::new(binary.strip_prefix(" \"")?)).ok()?;
        let (_, list) = answer.split_once("search starts here:")?;
        let (list, _) = list.split_once("End of search list.")?;
        Some(Self {
            digest: Key::default().add(binary).add_text(files.lasting(&answer)).finish(),
            search: list.lines().filter_map(|line| Some(line.strip_prefix(' ')?.into())).collect(),
            macros: words.replace(" -D ", "\n#define "),
        })
    }
}
