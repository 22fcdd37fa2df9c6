//! The arguments that name a program, and say how it is built and fed.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{OsStringValueParser, PathBufValueParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, Error, FromArgMatches};
use glob::{Pattern, PatternError};
use slalom_driver::{MAX_LENGTH, ProgramOptions, Sanitize};
use slalom_model::Stream;
use slalom_output::stream_name;

use super::one_of;
use super::units::Scale;

/// The id of the arguments after `--`.
const REST: &str = "clang_flags";

/// The compiler's flags that need no `--`.
const SHORT_FLAGS: [(&str, char, &str, &str); 5] = [
    ("-I", 'I', "DIR", "Look for headers in this folder"),
    ("-D", 'D', "NAME[=VALUE]", "Define a macro"),
    ("-U", 'U', "NAME", "Undefine a macro"),
    ("-L", 'L', "DIR", "Look for libraries in this folder"),
    ("-l", 'l', "NAME", "Link with this library"),
];

#[derive(Debug, Args)]
pub struct ProgramArgs {
    /// C and C++ files and libraries, a compile_commands.json or its folder, a binary that slalom-cc built, or a .yml task
    #[arg(value_name = "PROGRAM", required = true)]
    pub files: Vec<PathBuf>,
    /// Build for ILP32: 32-bit long and pointers
    #[arg(long)]
    m32: bool,
    /// Let the program change files, use the network and signal other processes
    #[arg(long)]
    no_sandbox: bool,
    /// Search what `main` reads: its standard input, a file that its last argument names, or its
    /// arguments (repeatable, or with commas)
    #[arg(long, value_name = "WAY", value_delimiter = ',')]
    #[arg(value_parser = one_of(&[Stream::Stdin, Stream::File, Stream::Argv], stream_name))]
    input: Vec<Stream>,
    /// Give the program this argument in every run; @@ stands for the file's name, and @@.png for
    /// one with that extension (repeatable)
    #[arg(long, value_name = "WORD", allow_hyphen_values = true)]
    arg: Vec<OsString>,
    /// Search a file that has this name in the working folder
    #[arg(long, value_name = "NAME", value_parser = file_name)]
    input_name: Option<String>,
    /// Give the program this variable in every run (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = OsStringValueParser::new().try_map(variable))]
    env: Vec<OsString>,
    /// Leave the files and folders that match, such as 'vendor' or '*_test.c', out of the figures
    /// (repeatable)
    #[arg(long, value_name = "PATTERN", value_parser = pattern)]
    exclude: Vec<Pattern>,
    /// The most bytes in the fuzzer entry's buffer, and in each --input [default: 4K, or the
    /// longest input that is given, up to 1M]
    #[arg(long, value_name = "BYTES", value_parser = Scale::Bytes.parser(1..=MAX_LENGTH.into()))]
    max_length: Option<u64>,
    /// Test the functions that this header declares, by sequences of calls (repeatable)
    #[arg(long, value_name = "HEADER")]
    api: Vec<PathBuf>,
    /// Test this function, or those that match a pattern such as 'list_*' (repeatable)
    #[arg(long, value_name = "NAME", value_parser = function_name)]
    function: Vec<String>,
    /// Never call this function, or those that match a pattern (repeatable)
    #[arg(long, value_name = "NAME", value_parser = function_name)]
    skip: Vec<String>,
    /// What the functions expect of their callers, as a run saves it in contracts.txt
    #[arg(long, value_name = "FILE")]
    contracts: Option<PathBuf>,
    /// With --api or --function, let each malloc, calloc and realloc fail
    #[arg(long)]
    fail_allocations: bool,
}

#[derive(Debug, Default, Args)]
pub struct SanitizeArgs {
    /// What to look for beside crashes and hangs: address, undefined, leak, memory (reads of
    /// uninitialised memory) or none. With address, a fuzzer entry or a library gets leak too, unless the list
    /// has no-leak [default: address,undefined, or none for a task]
    #[arg(long, value_name = "LIST", value_delimiter = ',', hide_possible_values = true)]
    #[arg(value_parser = one_of(Sanitize::ALL, Sanitize::name))]
    sanitize: Vec<Sanitize>,
}

/// The flags for clang: `-I` and its like, in their order, and then what follows `--`.
#[derive(Debug)]
pub struct ClangArgs(Vec<OsString>);

impl ProgramArgs {
    /// Removes the folders and zips that are corpora, as libFuzzer takes them, unless they are all.
    pub fn take_corpora(&mut self) -> Vec<PathBuf> {
        let is_corpus = |path: &PathBuf| match path.is_dir() {
            true => slalom_cc::database::find(path).is_none(),
            false => path.extension().is_some_and(|extension| extension == "zip"),
        };
        if self.files.iter().all(is_corpus) {
            return Vec::new();
        }
        self.files.extract_if(.., |path| is_corpus(path)).collect()
    }

    pub fn options(self, sanitize: SanitizeArgs, clang: ClangArgs) -> ProgramOptions {
        ProgramOptions {
            files: self.files,
            m32: self.m32,
            sandbox: !self.no_sandbox,
            inputs: self.input,
            arguments: self.arg,
            input_name: self.input_name,
            environment: self.env,
            excluded: self.exclude,
            max_length: self.max_length.map(|length| length as u32),
            headers: self.api,
            functions: self.function,
            skipped: self.skip,
            contracts: self.contracts,
            fails_allocations: self.fail_allocations,
            sanitize: sanitize.sanitize,
            clang_flags: clang.0,
        }
    }
}

/// Adds to the help of [`ProgramArgs::files`] that its last path is `what`. clap cannot tell that
/// path from the others once flags come between them, so they share one list.
pub fn followed_by(what: &'static str) -> impl Fn(Arg) -> Arg {
    move |arg| match arg.get_help().filter(|_| arg.get_id() == "files") {
        Some(help) => arg.clone().help(format!("{help}. After them comes {what}")),
        None => arg,
    }
}

fn file_name(text: &str) -> Result<String, &'static str> {
    match matches!(text, "" | "." | "..") || text.contains('/') || text.len() > 255 {
        true => Err("give the name of a file, with no folder"),
        false => Ok(text.to_owned()),
    }
}

fn variable(word: OsString) -> Result<OsString, &'static str> {
    match word.as_encoded_bytes().iter().position(|&byte| byte == b'=') {
        Some(1..) => Ok(word),
        _ => Err("give a name, `=` and a value"),
    }
}

fn pattern(text: &str) -> Result<Pattern, PatternError> {
    Pattern::new(text.trim_start_matches("./").trim_end_matches('/'))
}

fn function_name(text: &str) -> Result<String, &'static str> {
    let is_word = |letter: char| letter.is_alphanumeric() || "_$*?".contains(letter);
    match text {
        "main" => Err("a program is run from `main` anyway; see --input for how to feed it"),
        "LLVMFuzzerTestOneInput" => Err("this function needs no harness; leave out --function"),
        _ if text.is_empty() || !text.chars().all(is_word) => {
            Err("give only the function's name, with * or ? for a pattern")
        }
        _ => Ok(text.to_owned()),
    }
}

impl Args for ClangArgs {
    fn augment_args(command: Command) -> Command {
        let short = SHORT_FLAGS.map(|(id, letter, value, help)| {
            // The parser of paths takes any bytes, but not an empty value.
            let parser = PathBufValueParser::new().map(PathBuf::into_os_string);
            let flag = Arg::new(id).short(letter).value_name(value).help(help);
            flag.action(ArgAction::Append).value_parser(parser).help_heading("Compiler")
        });
        let rest = Arg::new(REST).value_name("CLANG FLAGS").help("More flags for clang").last(true);
        let rest = rest.action(ArgAction::Append).value_parser(clap::value_parser!(OsString));
        command.args(short).arg(rest.help_heading(None))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ClangArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        let values = |id| matches.get_many::<OsString>(id).into_iter().flatten().cloned();
        let mut placed = Vec::new();
        for (id, ..) in SHORT_FLAGS {
            let places = matches.indices_of(id).into_iter().flatten();
            placed.extend(
                places.zip(values(id).map(|value| OsString::from_iter([id.into(), value]))),
            );
        }
        placed.sort();
        Ok(Self(placed.into_iter().map(|(_, flag)| flag).chain(values(REST)).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}
