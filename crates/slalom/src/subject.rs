//! The program under test, as the command line or a task file gives it.

mod args;

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use slalom_build::{Source, Streams};
use slalom_model::DataModel;

pub use self::args::{ClangArgs, ProgramArgs, Tests};
use crate::failure::Failure;
use crate::session::Session;
use crate::text::quoted;

/// What a build is told when the run has no time limit: enough for all optimisation to pay.
const LONG_RUN: Duration = Duration::from_secs(3600);

/// A program and how it is built.
pub struct Subject {
    /// The C files; there is at least one.
    pub sources: Vec<Source>,
    /// The file that the suite's metadata names.
    pub program: PathBuf,
    pub streams: Streams,
    /// The text of the harness that was generated, if one was.
    pub harness: Option<String>,
    pub data_model: DataModel,
    pub clang_flags: Vec<OsString>,
    named: Vec<PathBuf>,
    user_flags: Vec<OsString>,
}

impl Subject {
    /// Reads the task file, if there is one, and checks that the sources can be read.
    pub fn resolve(
        args: &ProgramArgs,
        clang: &ClangArgs,
        session: &Session,
    ) -> Result<Self, Failure> {
        let name = args.first().display();
        let (named, stated) = match &args.files[..] {
            [task] if is_task(task) => {
                let task = slalom_suite::read_task(task)?;
                (task.sources, task.data_model)
            }
            files => (files.to_vec(), None),
        };
        if named.is_empty() {
            return Err(Failure::Usage(format!("{name} names no input file")));
        }
        named.iter().try_for_each(|file| check_file(file))?;
        let (sources, libraries): (Vec<_>, Vec<_>) =
            named.iter().cloned().partition(|file| has_extension(file, &["c", "i"]));
        if sources.is_empty() {
            return Err(not_a_program(args.first()));
        }
        let libraries = libraries.into_iter().flat_map(|file| ["-Xlinker".into(), file.into()]);
        let data_model = match (stated, args.m32) {
            (Some(DataModel::Lp64), true) => {
                return Err(Failure::Usage(format!(
                    "{name} asks for the LP64 data model, and --m32 for ILP32: leave out --m32"
                )));
            }
            (Some(stated), _) => stated,
            (None, true) => DataModel::Ilp32,
            (None, false) => DataModel::Lp64,
        };
        let mut subject = Self {
            program: sources[0].clone(),
            sources: sources.into_iter().map(Source::from).collect(),
            streams: args.input.streams(),
            harness: None,
            data_model,
            clang_flags: libraries.chain(clang.flags.iter().cloned()).collect(),
            named,
            user_flags: clang.flags.clone(),
        };
        args.harness.apply(&mut subject, session)?;
        Ok(subject)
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
    ) -> slalom_build::Options {
        slalom_build::Options {
            sources: self.sources.clone(),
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

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|&known| found == known))
}

fn is_task(path: &Path) -> bool {
    has_extension(path, &["yml", "yaml"])
}

fn check_file(path: &Path) -> Result<(), Failure> {
    let unreadable = |error| Failure::Usage(format!("cannot read {}: {error}", path.display()));
    let is_known = has_extension(path, &["c", "i", "a", "o", "so"]);
    if !fs::metadata(path).map_err(unreadable)?.is_file() || !is_known {
        return Err(not_a_program(path));
    }
    File::open(path).map(drop).map_err(unreadable)
}

fn not_a_program(path: &Path) -> Failure {
    Failure::Usage(format!(
        "{} is not a C program: give .c or .i files, or one .yml task that names them",
        path.display()
    ))
}
