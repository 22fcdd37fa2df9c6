//! Reads a command line of clang, as far as it matters here.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::os_str::{split, strip};
use crate::response;

/// Makes `clang` into `clang++`.
pub const CXX_MODE: &str = "--driver-mode=g++";

/// Flags whose value is the next word, or else the rest of their own.
const JOINED_OR_SEPARATE: &str = "-o -x -D -U -I -L -l -B -F -T -MF -MT -MQ -MJ -isystem -iquote \
    -idirafter -iprefix -iwithprefixbefore -iwithprefix -isysroot -include -imacros";
/// Flags whose value is the next word. Those with two dashes also take it after `=`.
const SEPARATE: &str = "-Xlinker -Xclang -Xassembler -Xpreprocessor -Xanalyzer -mllvm -target -u \
    -e -z -arch -rpath -include-pch -ivfsoverlay -resource-dir -dumpdir -serialize-diagnostics \
    --serialize-diagnostics --sysroot --param --config --output --include --target --define-macro \
    --undefine-macro --include-directory";
/// The long names of flags, and what each stands for.
const ALIASES: [(&str, &str); 3] =
    [("--define-macro", "-D"), ("--undefine-macro", "-U"), ("--include-directory", "-I")];

/// What an input file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    /// C that has been preprocessed.
    Preprocessed,
    /// C++, if the call is one of `slalom-c++`.
    Cxx,
    Header,
    /// Assembly, and whatever else clang compiles.
    Other,
    /// Anything for the linker.
    Binary,
}

/// A file to compile or link.
#[derive(Clone, Debug)]
pub struct Input {
    /// `-` stands for standard input.
    pub path: PathBuf,
    pub language: Language,
    /// The value of the `-x` that holds for it.
    pub stated: OsString,
}

impl Input {
    pub fn is_stdin(&self) -> bool {
        self.path == Path::new("-") || self.path == Path::new("/dev/stdin")
    }

    /// Whether its source is kept.
    pub fn is_kept(&self) -> bool {
        matches!(self.language, Language::C | Language::Preprocessed | Language::Cxx)
    }
}

/// What some words of a command line mean.
#[derive(Clone, Debug)]
pub enum Meaning {
    Input(Input),
    /// A flag that takes a value, and that value.
    Valued(&'static str, OsString),
    Switch(String),
}

/// A flag with its value, or a file.
#[derive(Clone, Debug)]
pub struct Argument {
    pub words: Vec<OsString>,
    pub meaning: Meaning,
}

/// A command line, with its response files read.
#[derive(Debug)]
pub struct Arguments(pub Vec<Argument>);

impl Arguments {
    pub fn parse(words: &[OsString]) -> Self {
        let words = response::expand(words);
        let is_cxx = words.iter().any(|word| word == CXX_MODE);
        let mut words = words.into_iter();
        let (mut arguments, mut stated) = (Vec::new(), OsString::from("none"));
        while let Some(word) = words.next() {
            let mut own = vec![word.clone()];
            let meaning = if word == "-" || !word.as_bytes().starts_with(b"-") {
                let language = language(Path::new(&word), &stated, is_cxx);
                Meaning::Input(Input { path: word.into(), language, stated: stated.clone() })
            } else if let Some((flag, joined)) = valued(&word) {
                let value = joined.map(OsStr::to_owned).unwrap_or_else(|| {
                    own.extend(words.next());
                    own.get(1).cloned().unwrap_or_default()
                });
                if flag == "-x" {
                    stated.clone_from(&value);
                }
                let alias = ALIASES.iter().find(|(long, _)| *long == flag);
                Meaning::Valued(alias.map_or(flag, |(_, short)| short), value)
            } else {
                Meaning::Switch(word.to_string_lossy().into_owned())
            };
            arguments.push(Argument { words: own, meaning });
        }
        Self(arguments)
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.0.iter().filter_map(|argument| match &argument.meaning {
            Meaning::Input(input) => Some(input),
            _ => None,
        })
    }

    pub fn switches(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|argument| match &argument.meaning {
            Meaning::Switch(switch) => Some(switch.as_str()),
            _ => None,
        })
    }

    /// Each use of one of `flags`, with its value.
    pub fn values(&self, flags: &[&str]) -> impl Iterator<Item = (&'static str, &OsStr)> {
        self.0.iter().filter_map(move |argument| match &argument.meaning {
            Meaning::Valued(flag, value) if flags.contains(flag) => Some((*flag, &**value)),
            _ => None,
        })
    }

    pub fn has(&self, switch: &str) -> bool {
        self.switches().any(|found| found == switch)
    }

    /// The flags that are handed to the preprocessor past clang's driver.
    pub fn forwarded(&self) -> Self {
        let words =
            self.0.iter().flat_map(|one| one.passed("-Wp,", &["-Xpreprocessor", "-Xclang"]));
        Self::parse(&words.collect::<Vec<_>>())
    }
}

impl Argument {
    /// The words that this hands to another tool: as a `list` with commas, or by a `single` flag.
    pub fn passed(&self, list: &str, single: &[&str]) -> Vec<OsString> {
        match (&self.meaning, strip(&self.words[0], list)) {
            (Meaning::Valued(flag, value), _) if single.contains(flag) => vec![value.clone()],
            (_, Some(words)) => split(words, b',').map(OsStr::to_owned).collect(),
            _ => Vec::new(),
        }
    }
}

/// The flag that `word` starts with, if it takes a value, and the value if `word` has it.
fn valued(word: &OsStr) -> Option<(&'static str, Option<&OsStr>)> {
    let (joined, separate) = (JOINED_OR_SEPARATE.split_whitespace(), SEPARATE.split_whitespace());
    if let Some(flag) = joined.clone().chain(separate.clone()).find(|&flag| word == flag) {
        return Some((flag, None));
    }
    let mut long = separate.filter(|flag| flag.starts_with("--"));
    (long.find_map(|flag| Some((flag, Some(strip(strip(word, flag)?, "=")?)))))
        .or_else(|| joined.clone().find_map(|flag| Some((flag, Some(strip(word, flag)?)))))
}

fn language(path: &Path, stated: &OsStr, is_cxx: bool) -> Language {
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    match (&*stated.to_string_lossy(), &*extension) {
        ("c++", _) | ("none", "c" | "cc" | "cpp" | "cxx" | "c++" | "C") if is_cxx => Language::Cxx,
        ("c", _) | ("none", "c") => Language::C,
        ("cpp-output", _) | ("none", "i") => Language::Preprocessed,
        ("c-header" | "c++-header", _) | ("none", "h" | "hh" | "hpp" | "hxx") => Language::Header,
        ("none", "s" | "S" | "cc" | "cpp" | "cxx" | "c++" | "C" | "ii" | "ll" | "bc" | "m") => {
            Language::Other
        }
        ("none", _) => Language::Binary,
        _ => Language::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Arguments {
        Arguments::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn the_values_of_flags_are_not_inputs() {
        let arguments =
            parse("-MT a.c -MFb.c -include c.c -o d.c e.c -x c f -x none g.S h.so.1 -o");
        let inputs: Vec<_> =
            arguments.inputs().map(|one| (one.path.clone(), one.language)).collect();
        let expected = [
            ("e.c", Language::C),
            ("f", Language::C),
            ("g.S", Language::Other),
            ("h.so.1", Language::Binary),
        ];
        assert_eq!(inputs, expected.map(|(path, language)| (path.into(), language)));
    }

    #[test]
    fn long_names_stand_for_the_short_ones() {
        let arguments = parse("--define-macro A=1 --undefine-macro=B --include-directory c");
        let found: Vec<_> = arguments.values(&["-D", "-U", "-I"]).collect();
        assert_eq!(found, [("-D", "A=1".as_ref()), ("-U", "B".as_ref()), ("-I", "c".as_ref())]);
    }

    #[test]
    fn flags_for_the_preprocessor_are_unwrapped() {
        let line = "-Wp,-DA=1,-MD,x.d -Xclang -include-pch -Xclang p -Xclang -include -Xclang h";
        let forwarded = parse(line).forwarded();
        let found: Vec<_> = forwarded.values(&["-D", "-include"]).collect();
        assert_eq!(found, [("-D", "A=1".as_ref()), ("-include", "h".as_ref())]);
    }
}
