//! The arguments that name a program.

use std::ffi::OsString;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Args, Command, Error, FromArgMatches};

use crate::harness::HarnessArgs;
use crate::input::InputArgs;

/// The id of all positional arguments before `--`.
const FILES: &str = "files";
/// The id of a group that commands with [`Tests`] put those in.
const ENDS_IN_TESTS: &str = "ends_in_tests";
/// The id of the arguments after `--`.
const REST: &str = "clang_flags";

const FILES_HELP: &str = "C files and libraries, a binary that slalom-cc built, or a .yml task";

/// The compiler's flags that need no `--`.
const SHORT_FLAGS: [(&str, char, &str, &str); 5] = [
    ("-I", 'I', "DIR", "Look for headers in this folder"),
    ("-D", 'D', "NAME[=VALUE]", "Define a macro"),
    ("-U", 'U', "NAME", "Undefine a macro"),
    ("-L", 'L', "DIR", "Look for libraries in this folder"),
    ("-l", 'l', "NAME", "Link with this library"),
];

/// The program, and how it is built and confined.
#[derive(Debug, Args)]
pub struct ProgramArgs {
    #[command(flatten)]
    pub files: Files,
    /// Build for ILP32: 32-bit long and pointers
    #[arg(long)]
    pub m32: bool,
    /// Let the program change files, use the network and signal other processes
    #[arg(long)]
    pub no_sandbox: bool,
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub harness: HarnessArgs,
}

impl ProgramArgs {
    /// The first file that was named.
    pub fn first(&self) -> &Path {
        &self.files[0]
    }
}

/// The files of a program; there is at least one.
#[derive(Debug)]
pub struct Files(Vec<PathBuf>);

/// The path that follows a program's files. It comes after [`ProgramArgs`] in a command.
///
/// clap cannot tell the last positional argument from the others once flags come between them, so
/// this and [`Files`] share one list.
#[derive(Debug)]
pub struct Tests(PathBuf);

/// The flags for clang: `-I` and its like, in their order, and then what follows `--`.
#[derive(Debug)]
pub struct ClangArgs {
    pub flags: Vec<OsString>,
}

impl Deref for Files {
    type Target = [PathBuf];

    fn deref(&self) -> &[PathBuf] {
        &self.0
    }
}

impl Deref for Tests {
    type Target = PathBuf;

    fn deref(&self) -> &PathBuf {
        &self.0
    }
}

impl Files {
    fn declare(command: Command) -> Command {
        let files = Arg::new(FILES).value_name("PROGRAM").help(FILES_HELP).required(true);
        command.arg(files.action(ArgAction::Append).value_parser(PathBufValueParser::new()))
    }

    fn read(matches: &ArgMatches) -> Result<Self, Error> {
        let mut files: Vec<_> = values(matches, FILES).collect();
        if matches.ids().any(|id| id == ENDS_IN_TESTS) {
            files.pop();
        }
        if files.is_empty() {
            let message = "name the program first, and then its tests, as in \
                           `slalom replay a.c slalom-out`";
            return Err(Error::raw(ErrorKind::MissingRequiredArgument, message));
        }
        Ok(Self(files))
    }
}

impl Tests {
    fn declare(command: Command) -> Command {
        let name = command.get_name().to_owned();
        let (tests, help) = match name.as_str() {
            "trace" => ("TEST", "one test"),
            _ => ("SUITE-OR-TEST", "one test, a folder or zip of tests, or an output folder"),
        };
        let usage = format!("slalom {name} [OPTIONS] <PROGRAM>... <{tests}> [-- <CLANG FLAGS>...]");
        let help = format!("{FILES_HELP}. After them comes <{tests}>: {help}");
        (command.mut_arg(FILES, |files| files.help(help)).override_usage(usage))
            .group(ArgGroup::new(ENDS_IN_TESTS).arg(FILES).multiple(true))
    }

    fn read(matches: &ArgMatches) -> Result<Self, Error> {
        let last = values(matches, FILES).last();
        last.map(Self).ok_or_else(|| Error::new(ErrorKind::MissingRequiredArgument))
    }
}

impl ClangArgs {
    fn declare(command: Command) -> Command {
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

    fn read(matches: &ArgMatches) -> Result<Self, Error> {
        let mut placed = Vec::new();
        for (id, ..) in SHORT_FLAGS {
            let places = matches.indices_of(id).into_iter().flatten();
            let joined = |value: OsString| OsString::from_iter([id.into(), value]);
            placed.extend(places.zip(values(matches, id).map(joined)));
        }
        placed.sort();
        let short = placed.into_iter().map(|(_, flag)| flag);
        Ok(Self { flags: short.chain(values(matches, REST)).collect() })
    }
}

fn values<T: Clone + Send + Sync + 'static>(
    matches: &ArgMatches,
    id: &str,
) -> impl Iterator<Item = T> {
    matches.get_many(id).into_iter().flatten().cloned()
}

/// Lets types with `declare` and `read` be flattened into a command.
macro_rules! flattened {
    ($($name:ty),*) => {$(
        impl Args for $name {
            fn augment_args(command: Command) -> Command {
                Self::declare(command)
            }

            fn augment_args_for_update(command: Command) -> Command {
                Self::declare(command)
            }
        }

        impl FromArgMatches for $name {
            fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
                Self::read(matches)
            }

            fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
                Self::read(matches).map(|new| *self = new)
            }
        }
    )*};
}

flattened!(Files, Tests, ClangArgs);
