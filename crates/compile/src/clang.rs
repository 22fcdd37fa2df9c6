//! The front end: C and C++ sources to unoptimised bitcode.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use slalom_model::{DataModel, Kind};
use slalom_tools::Language;

use crate::cache::TEMPORARY;
use crate::process::{CLANG, Job};
use crate::{Error, Options, Replay, Source, Variant, sanitizers};

/// Accepts the old GNU C that gcc accepts. The user's flags come after these, and so can undo them.
pub fn dialect(kind: Kind) -> impl Iterator<Item = &'static str> {
    let lenient = [
        "-std=gnu11",
        "-Wno-everything",
        "-fcommon",
        "-fbracket-depth=32768",
        "-fheinous-gnu-extensions",
        "-fno-stack-protector",
    ];
    // Tasks that were cut from Linux have aliases of functions that are not in them.
    lenient.into_iter().chain((kind == Kind::Task).then_some("-D__alias__(x)="))
}

/// Keeps every comparison of the source, and leaves the optimiser nothing undefined to exploit.
const SEMANTICS: &[&str] = &[
    "-O0",
    "-Xclang",
    "-disable-O0-optnone",
    "-fwrapv",
    "-fno-strict-aliasing",
    "-fno-delete-null-pointer-checks",
    "-fno-finite-loops",
    "-ffp-contract=off",
    "-fno-omit-frame-pointer",
    "-fasynchronous-unwind-tables",
    "-fno-pic",
    "-fno-pie",
];

/// Those of [`SEMANTICS`] that define what UBSan is to report.
const DEFINING: &[&str] = &["-fwrapv", "-fno-delete-null-pointer-checks"];

/// Computes with the precision of the x87, as gcc does, but rounds where optimisation cannot move it.
const GCC_ILP32: &[&str] = &["-m32", "-msse2", "-mfpmath=sse", "-ffp-eval-method=extended"];

/// Has clang find the decisions and mark their conditions, and leave both as they can be read.
const MCDC: &[&str] = &[
    "-fprofile-instr-generate",
    "-fcoverage-mapping",
    "-fcoverage-mcdc",
    "-fcoverage-compilation-dir=.",
    "-fno-discard-value-names",
    "-mllvm",
    "-enable-name-compression=false",
    "-Xclang",
    "-disable-llvm-passes",
];

/// Functions whose calls clang would expand even if the program has its own. Otherwise builtins
/// stay, since `alloca`, `setjmp` and the types of undeclared library functions depend on them.
const EXPANDED: &str = "memcpy memmove memset mempcpy bzero bcopy ceil ceilf floor floorf trunc \
                        truncf round roundf rint rintf nearbyint nearbyintf fmax fmaxf fmin fminf";

/// Whether C text seems to define a function: its name and parameters, and then a brace or the
/// declarations of an old-style definition. A mistake costs little either way.
fn defines(text: &str, name: &str) -> bool {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let after_parameters = |start: usize| {
        let rest = text[start + name.len()..].trim_start().strip_prefix('(')?;
        let mut depth = 1;
        let end = rest.find(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            depth == 0
        })?;
        Some(rest[end + 1..].trim_start())
    };
    let starts = text.match_indices(name).map(|(start, _)| start);
    (starts.filter(|&start| !text[..start].ends_with(is_word)).filter_map(after_parameters))
        .any(|next| next.starts_with(|letter: char| letter == '{' || letter.is_alphabetic()))
}

/// Splits the user's flags into those for the compiler and those for the linker.
pub fn split_flags(flags: &[OsString]) -> (Vec<OsString>, Vec<OsString>) {
    let (mut compiler, mut linker) = (Vec::new(), Vec::new());
    let mut flags = flags.iter().cloned();
    while let Some(flag) = flags.next() {
        let text = flag.to_string_lossy().into_owned();
        let is_library =
            !text.starts_with('-') && [".a", ".o", ".so"].iter().any(|end| text.ends_with(end));
        if ["-l", "-L", "-Xlinker"].contains(&text.as_str()) {
            linker.push(flag);
            linker.extend(flags.next());
        } else if is_library || ["-l", "-L", "-Wl,"].iter().any(|start| text.starts_with(start)) {
            linker.push(flag);
        } else {
            compiler.push(flag);
        }
    }
    (compiler, linker)
}

/// A path that no tool takes for an option or a response file.
pub fn operand(path: &Path) -> PathBuf {
    match path.as_os_str().as_encoded_bytes().first() {
        Some(b'-' | b'@') => Path::new(".").join(path),
        _ => path.to_owned(),
    }
}

/// Compiles a source to `output`. It can also write a Make `rule` with all the files that it reads.
pub fn compile(
    options: &Options,
    source: &Source,
    replay: Replay,
    output: &Path,
    rule: Option<&Path>,
) -> Result<Vec<u8>, Error> {
    let Source { path: source, flags } = source;
    // If the source cannot be read, clang says so.
    let bytes = std::fs::read(source).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let defined = EXPANDED.split_whitespace().filter(|name| defines(&text, name));
    let mut own: Vec<OsString> =
        defined.map(|name| format!("-fno-builtin-{name}").into()).collect();
    own.extend(expanded_flags(source));
    let language = Language::of(source);
    let mut command = command(options, language, &[&own, &flags[..]].concat(), replay);
    if has_mcdc(options, replay) {
        // This name tells the mappings of two sources' `static` functions apart.
        command.args(["-Xclang", "-main-file-name", "-Xclang"]).arg(std::path::absolute(source)?);
    }
    if let Some(rule) = rule {
        let words = ["-sys-header-deps", "-MT", "unit", "-dependency-file"].map(Path::new);
        command.args(words.into_iter().chain([rule]).flat_map(|word| ["-Xclang".as_ref(), word]));
    }
    command.arg("-o").arg(operand(output)).args(["-x", language.name()]).arg(operand(source));

    let finished = Job::spawn(command)?.wait(&options.stop, None)?;
    let lacks = |header: &str| finished.message.contains(&format!("'{header}' file not found"));
    if ["bits/libc-header-start.h", "gnu/stubs-32.h", "asm/errno.h", "stdio.h"]
        .into_iter()
        .any(lacks)
    {
        return Err(missing_library(options.data_model));
    }
    if language == Language::Cxx
        && ["bits/c++config.h", "cstddef", "cstdint"].into_iter().any(lacks)
    {
        return Err(missing_cxx_library(options.data_model));
    }
    finished.check(CLANG)?;
    std::fs::read(output)
        .map_err(|_| Error::Compile("clang wrote no bitcode; check its flags".into()))
}

/// The flags for a source whose macros are already expanded, in which no name is one.
fn expanded_flags(source: &Path) -> impl Iterator<Item = OsString> {
    let is_expanded = source.extension().is_some_and(|extension| extension == "i");
    ["-Ulinux", "-Uunix", "-Ui386"].into_iter().filter(move |_| is_expanded).map(Into::into)
}

/// Expands the macros of a C source into `output`, and gives that text.
pub fn expand(options: &Options, source: &Source, output: &Path) -> Result<Vec<u8>, Error> {
    let flags = Vec::from_iter(expanded_flags(&source.path).chain(source.flags.iter().cloned()));
    let mut command = command(options, Language::C, &flags, Replay::default());
    command.args(["-E", "-P", "-o"]).arg(output).args(["-x", "c"]).arg(operand(&source.path));
    Job::spawn(command)?.wait(&options.stop, None)?.check(CLANG)?;
    Ok(std::fs::read(output)?)
}

/// The command for a source that has these `flags` of its own. It lacks the source and the output.
pub fn command(
    options: &Options,
    language: Language,
    flags: &[OsString],
    replay: Replay,
) -> Command {
    let mut command = slalom_tools::command(CLANG);
    command.args(dialect(options.kind).filter(|flag| language.takes(flag)));
    if let Some(temporary) = options.temporary() {
        let words = ["-ffile-prefix-map=".as_ref(), temporary.as_os_str(), "=".as_ref()];
        command.arg(OsString::from_iter(words.into_iter().chain([TEMPORARY.as_ref()])));
    }
    let checks = replay.sanitizers;
    command.args(checks.compiler_flags());
    let given = flags.iter().cloned().chain(split_flags(&options.clang_flags).0);
    let given = given.filter(|flag| language.takes(flag));
    command.args(given.filter_map(|flag| sanitizers::adapt_flag(flag, checks)));
    command.args(SEMANTICS.iter().filter(|flag| !(checks.undefined && DEFINING.contains(flag))));
    command.args(match (options.data_model, options.kind) {
        (DataModel::Ilp32, Kind::Task) => GCC_ILP32,
        (DataModel::Ilp32, _) => &["-m32"],
        (DataModel::Lp64, _) => &["-m64"],
    });
    command.args(MCDC.iter().filter(|_| has_mcdc(options, replay)));
    if options.kind == Kind::Task {
        // clang's passes would inline calls before they are in gcc's order.
        command.args(["-Xclang", "-disable-llvm-passes"]);
    }
    let lines = ["-gline-tables-only", "-fdebug-compilation-dir=."];
    command.args(if replay.standalone { &["-g"][..] } else { &lines });
    // Keeping the order of each value's uses costs a sixth of the time.
    command.args(["-Xclang", "-no-emit-llvm-uselists"]);
    command.args(["-fno-crash-diagnostics", "-c", "-emit-llvm"]);
    command
}

/// Whether the sources are compiled for MC/DC.
pub fn has_mcdc(options: &Options, replay: Replay) -> bool {
    options.has_mcdc && Variant::Replay(replay).has_sites()
}

/// The error for a machine that cannot build C programs in this data model.
pub fn missing_library(model: DataModel) -> Error {
    let (what, package) = match model {
        DataModel::Ilp32 => ("32-bit C library", "gcc-multilib"),
        DataModel::Lp64 => ("C library's development files", "libc6-dev"),
    };
    Error::Missing(format!("cannot find the {what}; install with `apt install {package}`"))
}

/// The same for C++ programs.
pub fn missing_cxx_library(model: DataModel) -> Error {
    let package = if model == DataModel::Ilp32 { "g++-multilib" } else { "g++" };
    Error::Missing(format!(
        "cannot find the C++ library's development files; install with `apt install {package}`"
    ))
}
