//! The program under test, as the command line, a task file or a binary gives it.

mod args;
mod files;

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use slalom_compile::{Source, Streams};
use slalom_model::{DataModel, Kind};
use slalom_output::Purpose;

pub use self::args::{ClangArgs, ProgramArgs, Tests};
pub use self::files::is_c;
use crate::failure::Failure;
use crate::session::Session;
use crate::text::quoted;

/// What a build is told when the run has no time limit: enough for all optimisation to pay.
const LONG_RUN: Duration = Duration::from_secs(3600);

/// A program and how it is built.
pub struct Subject {
    /// The C files that were named, and then those from binaries; there is at least one.
    pub sources: Vec<Source>,
    /// The file that the suite's metadata names.
    pub program: PathBuf,
    pub streams: Streams,
    /// The harness that was generated, if one was.
    pub harness: Option<crate::harness::Generated>,
    pub data_model: DataModel,
    pub clang_flags: Vec<OsString>,
    /// Whose conventions it follows.
    pub kind: Kind,
    named: Vec<PathBuf>,
    user_flags: Vec<OsString>,
}

impl Subject {
    /// Reads the task file or the binaries, and checks that the sources can be read. The
    /// program is given room for the `inputs` at these paths.
    pub fn resolve(
        args: &ProgramArgs,
        clang: &ClangArgs,
        inputs: &[(&Path, Purpose)],
        session: &Session,
    ) -> Result<Self, Failure> {
        let mut subject = Self::from_files(args, &clang.flags, session)?;
        subject.streams.max_length = args.input.max_length(inputs);
        args.harness.apply(&mut subject, session)?;
        Ok(subject)
    }

    /// Whether a source was taken from a binary, and so is gone when the session ends.
    pub fn is_extracted(path: &Path, session: &Session) -> bool {
        path.starts_with(session.temporary().join(files::EXTRACTED))
    }

    /// The files that the user named, or that a task file did.
    pub fn named_sources(&self) -> Vec<PathBuf> {
        self.named.clone()
    }

    /// The flags for the compiler that the user gave.
    pub fn user_flags(&self) -> Vec<OsString> {
        self.user_flags.clone()
    }

    /// The options that build it for a run of this length.
    pub fn build_options(
        &self,
        time: Option<Duration>,
        session: &Session,
    ) -> slalom_compile::Options {
        slalom_compile::Options {
            sources: self.sources.clone(),
            kind: self.kind,
            streams: self.streams.clone(),
            data_model: self.data_model,
            clang_flags: self.clang_flags.clone(),
            time: time.unwrap_or(LONG_RUN),
            stop: session.stop_flag(),
        }
    }
}

/// The command that replays `test` on the same program, with some `extra` flags.
pub fn replay_command(
    args: &ProgramArgs,
    clang: &ClangArgs,
    test: &Path,
    extra: &[OsString],
) -> String {
    let mut words = vec![OsStr::new("slalom"), "replay".as_ref()];
    words.extend(args.files.iter().map(|file| file.as_os_str()));
    words.push(test.as_os_str());
    words.extend(args.m32.then_some(OsStr::new("--m32")));
    words.extend(args.no_sandbox.then_some(OsStr::new("--no-sandbox")));
    let more = [args.input.words(), args.harness.words(), extra.to_vec()].concat();
    words.extend(more.iter().map(OsString::as_os_str));
    words.extend((!clang.flags.is_empty()).then_some(OsStr::new("--")));
    words.extend(clang.flags.iter().map(OsString::as_os_str));
    words.into_iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// Refuses a `path` that holds anything but an earlier file of the kind that starts with `magic`.
/// That protects every input, also the headers that only the compiler knows about.
pub fn check_replaceable(flag: &str, path: &Path, magic: &[u8]) -> Result<(), Failure> {
    let Ok(metadata) = fs::metadata(path) else { return Ok(()) };
    let refuse = |why| Err(Failure::Usage(format!("{flag} {}: {why}", path.display())));
    if metadata.is_dir() {
        return refuse("this is a folder; give the name of a file");
    }
    if !metadata.is_file() || metadata.len() == 0 {
        return Ok(());
    }
    let mut start = vec![0; magic.len()];
    match File::open(path).and_then(|mut file| file.read_exact(&mut start)) {
        Ok(()) if start == magic => Ok(()),
        _ => refuse("this would overwrite a file that holds something else; give another name"),
    }
}

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
