//! Runs clang and the other tools.

use std::ffi::OsString;
use std::io;
use std::path::{self, Path};
use std::process::{Command, Stdio};

use slalom_model::DataModel;

use crate::Error;
use crate::arguments::{Arguments, Language, Meaning};
use crate::binary::Elf;
use crate::record::Symbols;

pub const CLANG: &str = "clang-19";

/// Makes clang as lenient as it is in an instrumented build.
const LENIENT: &[&str] = &[
    "-std=gnu11",
    "-w",
    "-Wno-everything",
    "-Qunused-arguments",
    "-fcommon",
    "-fbracket-depth=32768",
    "-fheinous-gnu-extensions",
];

/// clang with `flags`, and with the predefined macros of an instrumented build. Since it does not
/// optimise, glibc's headers give neither their inline functions nor their `_chk` ones.
pub fn unoptimised(
    language: slalom_tools::Language,
    flags: &[OsString],
    data_model: DataModel,
) -> Command {
    let mut command = slalom_tools::command(CLANG);
    command.args(LENIENT.iter().filter(|flag| language.takes(flag)));
    command.args(flags.iter().filter(|flag| language.takes(flag)));
    command.args(["-O0", "-fno-pic", "-fno-pie", "-fno-stack-protector", "-fno-lto"]);
    command.args(match data_model {
        DataModel::Ilp32 => &["-m32", "-msse2", "-mfpmath=sse"][..],
        DataModel::Lp64 => &["-m64"],
    });
    command
}

/// The error for a tool that cannot be started.
pub fn not_started(command: &Command, error: io::Error) -> Error {
    let tool = command.get_program().display().to_string();
    let package = if tool == CLANG { CLANG } else { "binutils" };
    Error::Tool(match error.kind() {
        io::ErrorKind::NotFound => {
            format!("{tool} was not found; install it with `apt install {package}`")
        }
        _ => format!("cannot run {tool}: {error}"),
    })
}

/// Runs a tool quietly, and returns its standard output.
pub fn output(command: &mut Command) -> Result<Vec<u8>, Error> {
    let output = command.output().map_err(|error| not_started(command, error))?;
    if !output.status.success() {
        return Err(Error::Compile(String::from_utf8_lossy(&output.stderr).trim_end().to_owned()));
    }
    Ok(output.stdout)
}

/// What a source defines and needs. Libraries among the `flags` are ignored.
pub fn symbols_of(
    source: &Path,
    flags: &[OsString],
    data_model: DataModel,
) -> Result<Symbols, Error> {
    let arguments = Arguments::parse(flags).0.into_iter();
    let flags = arguments.filter(
        |one| !matches!(&one.meaning, Meaning::Input(input) if input.language == Language::Binary),
    );
    let language = slalom_tools::Language::of(source);
    let mut command =
        unoptimised(language, &flags.flat_map(|one| one.words).collect::<Vec<_>>(), data_model);
    if source.extension().is_some_and(|extension| extension == "i") {
        command.args(["-Ulinux", "-Uunix", "-Ui386"]);
    }
    command.args(["-c", "-o", "-", "-x", language.name()]).arg(path::absolute(source)?);
    Ok(Elf::parse(&output(command.stdin(Stdio::null()))?, source)?.symbols)
}
