//! Makes one self-contained text of a source and its headers.
//!
//! Only the `#include`s are expanded. Macros and spacing stay, so lines and columns are the source's.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;

use super::call::Call;
use super::markers;
use super::variants::Variants;
use crate::arguments::{Input, Language};
use crate::binary::read_file;
use crate::record::{self, MAX_BYTES, Packed, Unit};
use crate::{Error, clang, flags, ignorelist};

/// The flags that say where headers are.
const SEARCH: &[&str] = &[
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-iprefix",
    "-iwithprefix",
    "-iwithprefixbefore",
    "-isysroot",
    "--sysroot",
];
const NO_SEARCH: &[&str] = &["-nostdinc", "-nostdinc++", "-nostdlibinc", "-nobuiltininc"];
const INCLUDE: &[&str] = &["-include", "--include", "-imacros"];
/// clang's own default, which is not that of an instrumented build.
const STANDARD: &str = "-std=gnu17";
/// The same for C++. By it, a kept source is known to be in that language.
const CXX_STANDARD: &str = "-std=gnu++17";

pub fn capture(call: &Call<'_>, input: &Input) -> Result<Unit, Error> {
    let (arguments, forwarded) = (&call.arguments, call.arguments.forwarded());
    let values = |flags| arguments.values(flags).chain(forwarded.values(flags));
    let switches = || arguments.switches().chain(forwarded.switches());
    let kept = flags::kept(switches());
    let (language, standard, copy) = match input.language {
        Language::Cxx => (slalom_tools::Language::Cxx, CXX_STANDARD, "unit.cc"),
        _ => (slalom_tools::Language::C, STANDARD, "unit.c"),
    };
    let flags = [vec![standard.to_owned()], kept].concat();
    let words: Vec<_> = flags.iter().map(OsString::from).collect();
    let macros: Vec<_> = match input.language {
        Language::Preprocessed => {
            ["linux", "unix", "i386"].map(|name| ("-U", name.as_ref())).into()
        }
        _ => values(&["-D", "-U"]).collect(),
    };

    let clang = |more: &[OsString]| {
        let mut command = clang::unoptimised(language, &words, call.data_model);
        let changes_search = |it: &&str| NO_SEARCH.contains(it) || it.starts_with("-stdlib=");
        command.args(arguments.switches().filter(changes_search));
        for (flag, value) in values(SEARCH).chain(macros.iter().copied()) {
            command.arg(flag).arg(value);
        }
        for (_, header) in values(INCLUDE).filter(|_| input.language != Language::Preprocessed) {
            // The driver would take a precompiled header in its place.
            command.args(["-Xclang", "-include", "-Xclang"]).arg(header);
        }
        command.args(more).args(["-x", language.name()]).arg(&input.path);
        call.give_stdin(&mut command)?;
        clang::output(&mut command)
    };
    let rewrite = |more: &[String]| {
        let words = more.iter().map(String::as_str).chain(["-E", "-frewrite-includes"]);
        Ok(markers::made_absolute(&clang(&Vec::from_iter(words.map(OsString::from)))?))
    };
    let head: Vec<u8> = macros.iter().flat_map(|&(flag, value)| directive(flag, value)).collect();
    let variants = Variants::new(&head, &rewrite)?;

    let symbols_of = |text: &[u8]| {
        clang::symbols_of(&call.write(copy, [&head, text].concat())?, &words, call.data_model)
    };
    let mut symbols = symbols_of(&variants.distinct[0])?;
    // A text that does not compile needs nothing: the build that chooses it gives the error.
    for other in variants.distinct[1..].iter().filter_map(|text| symbols_of(text).ok()) {
        let known: HashSet<_> = symbols.defined.iter().chain(&symbols.undefined).cloned().collect();
        symbols.undefined.extend(other.undefined.into_iter().filter(|name| !known.contains(name)));
    }

    let lists = ignorelist::by_names(switches(), &clang)?;
    let path = fs::canonicalize(&input.path).ok().filter(|_| !input.is_stdin()).unwrap_or_default();
    Ok(Unit {
        checksum: record::checksum(&read_file(&path, MAX_BYTES).unwrap_or_default()),
        path: path.into(),
        spelling: input.path.to_string_lossy().into_owned(),
        flags,
        symbols,
        text: Packed::new(&[head, variants.whole()].concat())?,
        ignorelists: lists
            .iter()
            .map(|list| Packed::new(list.as_bytes()))
            .collect::<Result<_, _>>()?,
    })
}

pub fn warn_of_loss(input: &Input, why: &str) {
    let _ = writeln!(
        io::stderr(),
        "slalom-cc: warning: {} does not compile at -O0, so Slalom will not instrument it:\n{why}",
        input.path.display()
    );
}

/// The lines that do what `-D` or `-U` does.
fn directive(flag: &str, value: &OsStr) -> Vec<u8> {
    let line = value.as_bytes().split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
    let mut parts = line.splitn(2, |&byte| byte == b'=');
    let (name, body) = (parts.next().unwrap_or_default(), parts.next().unwrap_or(b"1"));
    match flag {
        // The empty line ends a body whose last character is a backslash.
        "-D" => [b"#define ", name, b" ", body, b"\n\n"].concat(),
        _ => [b"#undef ", name, b"\n"].concat(),
    }
}
