//! The program as the user names it, and the flags that name it again in a printed command.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use slalom_compile::Streams;
use slalom_model::Stream;
use slalom_output::text::command_line;
use slalom_output::{Purpose, stream_name};

use super::file_name;
use super::sanitize::Sanitize;

/// The most that `--max-length` can be.
pub const MAX_LENGTH: u32 = 1 << 20;

/// A program, and how it is built, fed and confined.
#[derive(Clone, Debug, Default)]
pub struct ProgramOptions {
    /// C files and binaries, or one task file. There is at least one.
    pub files: Vec<PathBuf>,
    /// Whether to build for ILP32.
    pub m32: bool,
    /// Whether to confine the program.
    pub sandbox: bool,
    /// The streams that `main` reads.
    pub inputs: Vec<Stream>,
    /// The program's arguments in every run.
    pub arguments: Vec<OsString>,
    /// The name of the file that it reads.
    pub input_name: Option<String>,
    /// Its variables in every run, each as `NAME=VALUE`.
    pub environment: Vec<OsString>,
    /// The files that the figures leave out.
    pub excluded: Vec<glob::Pattern>,
    /// The most bytes in each stream, if the user has set that.
    pub max_length: Option<u32>,
    /// The headers whose functions are tested.
    pub headers: Vec<PathBuf>,
    /// The names and patterns of the functions that are tested.
    pub functions: Vec<String>,
    /// Those of the functions that are never called.
    pub skipped: Vec<String>,
    /// The file that says what functions expect.
    pub contracts: Option<PathBuf>,
    /// Whether a generated harness lets allocations fail.
    pub fails_allocations: bool,
    /// The items of `--sanitize`.
    pub sanitize: Vec<Sanitize>,
    /// The user's flags for clang.
    pub clang_flags: Vec<OsString>,
}

impl ProgramOptions {
    /// Whether a flag says which functions are to be tested.
    pub(crate) fn names_functions(&self) -> bool {
        !self.headers.is_empty() || !self.functions.is_empty()
    }

    /// The streams that were asked for. An argument with `@@` asks for the file. Unless the user
    /// has set their length, they have room for the `inputs` at these paths.
    pub(crate) fn streams(&self, inputs: &[(&Path, Purpose)]) -> Streams {
        let names_file = self.arguments.iter().any(|word| word.to_string_lossy().contains("@@"));
        let mut wanted = self.inputs.clone();
        wanted.extend((names_file || self.input_name.is_some()).then_some(Stream::File));
        wanted.sort();
        wanted.dedup();
        let max_length = self.max_length.unwrap_or_else(|| {
            let longest =
                |least, &(path, purpose)| slalom_output::longest_input(path, purpose, least);
            let usual = Streams::default().max_length.into();
            inputs.iter().fold(usual, longest).min(MAX_LENGTH.into()) as u32
        });
        let (mut arguments, mut file_name) = (self.arguments.clone(), self.input_name.clone());
        if file_name.is_none() {
            file_name = file_name::take_extension(&mut arguments).map(|end| format!("input{end}"));
        } else if !names_file && self.inputs.contains(&Stream::File) {
            arguments.push("@@".into());
        }
        Streams { wanted, max_length, arguments, file_name, environment: self.environment.clone() }
    }

    /// The command that replays `test` on this program, with some `extra` flags.
    pub fn replay_command(&self, test: &Path, extra: &[OsString]) -> String {
        let files = self.files.iter().map(Into::into);
        let start = ["slalom".into(), "replay".into()].into_iter().chain(files);
        self.command(start.chain([test.into()]).collect(), extra)
    }

    /// A command line: the `words`, the flags for this program, the `extra` ones, and clang's.
    pub(crate) fn command(&self, mut words: Vec<OsString>, extra: &[OsString]) -> String {
        words.extend(self.m32.then(|| "--m32".into()));
        words.extend((!self.sandbox).then(|| "--no-sandbox".into()));
        words.extend(list_flag("--input", self.inputs.iter().copied().map(stream_name)));
        // Joined to its flag, an argument cannot be taken for another flag.
        let joined = |flag: &str, word: &OsStr| OsString::from_iter([flag.as_ref(), word]);
        words.extend(self.arguments.iter().map(|word| joined("--arg=", word)));
        words.extend(self.input_name.iter().map(|name| joined("--input-name=", name.as_ref())));
        words.extend(self.environment.iter().map(|word| joined("--env=", word)));
        words.extend(self.excluded.iter().map(|it| joined("--exclude=", it.as_str().as_ref())));
        words.extend(list_flag("--max-length", self.max_length.map(|length| length.to_string())));
        let each = |flag: &str, values: Vec<OsString>| {
            Vec::from_iter(values.into_iter().flat_map(|value| [flag.into(), value]))
        };
        words.extend(each("--api", self.headers.iter().map(Into::into).collect()));
        words.extend(each("--function", self.functions.iter().map(Into::into).collect()));
        words.extend(each("--skip", self.skipped.iter().map(Into::into).collect()));
        words.extend(each("--contracts", self.contracts.iter().map(Into::into).collect()));
        words.extend(self.fails_allocations.then(|| "--fail-allocations".into()));
        words.extend_from_slice(extra);
        words.extend((!self.clang_flags.is_empty()).then(|| "--".into()));
        command_line(words.iter().chain(&self.clang_flags))
    }

    /// `--sanitize` as it was given, which only the commands about findings repeat.
    pub(crate) fn sanitize_flag(&self) -> Vec<OsString> {
        list_flag("--sanitize", self.sanitize.iter().map(|item| item.name()))
    }
}

/// A flag with its values, or nothing if it has none.
fn list_flag(flag: &str, values: impl IntoIterator<Item = impl ToString>) -> Vec<OsString> {
    let values: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
    if values.is_empty() { Vec::new() } else { vec![flag.into(), values.join(",").into()] }
}
