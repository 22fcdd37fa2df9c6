//! Reads a compilation database, `compile_commands.json`.
//!
//! Its commands are never run. Of each, only the flags that change what the source means are kept.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Deserialize;

use crate::arguments::Arguments;
use crate::os_str::strip;
use crate::{Error, flags};

/// The name of the database in a build folder.
pub const FILE: &str = "compile_commands.json";
/// The flags that name a folder of headers.
const SEARCH: [&str; 4] = ["-I", "-isystem", "-iquote", "-idirafter"];

/// How one source is compiled. Paths in the working folder are relative to it.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The source, which exists.
    pub path: PathBuf,
    /// Each is one word, unless a path has a comma.
    pub flags: Vec<OsString>,
    /// The folders in which it looks for headers.
    pub search: Vec<PathBuf>,
    /// The folder of its object. Most build systems have one for each library and program.
    pub target: PathBuf,
    /// Whether it is compiled with `-m32`.
    pub is_32_bit: bool,
}

#[derive(Deserialize)]
#[serde(expecting = "a command with a directory and a file")]
struct Command {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
    output: Option<PathBuf>,
}

/// The database that a file or a build folder stands for.
pub fn find(path: &Path) -> Option<PathBuf> {
    let is_json = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
    match path.is_dir() {
        true => Some(path.join(FILE)).filter(|file| file.exists()),
        false => is_json.then(|| path.to_owned()),
    }
}

/// The entries in the `text` of the database at `path`, for the files that `is_source` accepts. A
/// file that is compiled several times has its first command.
pub fn parse(
    path: &Path,
    text: &str,
    is_source: impl Fn(&Path) -> bool,
) -> Result<Vec<Entry>, Error> {
    let refuse = |why: String| Error::File(path.to_owned(), why);
    let commands: Vec<Command> = serde_json::from_str(text).map_err(|error| {
        refuse(format!("is not a compilation database: {error}; generate it again"))
    })?;
    let (mut entries, mut seen) = (Vec::new(), HashSet::new());
    for (number, command) in (1..).zip(commands).filter(|(_, it)| is_source(&it.file)) {
        let directory = path.parent().unwrap_or(path).join(&command.directory);
        let file = directory.join(&command.file);
        if !file.is_file() {
            return Err(refuse(format!(
                "names {}, which is not there: build the project if that file is generated, or \
                 else generate the database again",
                file.display()
            )));
        }
        let words = command.arguments.or_else(|| shlex::split(command.command.as_deref()?));
        let words = words.filter(|words| !words.is_empty() && !words.concat().contains('\0'));
        let Some(words) = words else {
            let file = command.file.display();
            return Err(refuse(format!(
                "has no command that can be read in entry {number}, for {file}: generate it again"
            )));
        };
        let entry = Entry::new(&file, &directory, &words, command.output.as_deref());
        if seen.insert(entry.path.clone()) {
            entries.push(entry);
        }
    }
    match entries.is_empty() {
        true => Err(refuse("lists no source: generate it again, from a clean build".into())),
        false => Ok(entries),
    }
}

impl Entry {
    fn new(file: &Path, directory: &Path, words: &[String], output: Option<&Path>) -> Self {
        let anchored = |word: &String| match word.strip_prefix('@') {
            Some(name) => joined("@", directory.join(name)),
            None => word.into(),
        };
        let arguments = Arguments::parse(&Vec::from_iter(words.iter().map(anchored)));
        let forwarded = arguments.forwarded();
        let values = |flags| arguments.values(flags).chain(forwarded.values(flags));
        let switches = || arguments.switches().chain(forwarded.switches());

        let mut flags: Vec<OsString> =
            flags::kept(switches()).into_iter().map(Into::into).collect();
        let given = |(_, value): &(_, &OsStr)| !value.is_empty();
        flags.extend(values(&["-D", "-U"]).filter(given).map(|(flag, value)| joined(flag, value)));
        let mut search = Vec::new();
        for (flag, folder) in values(&SEARCH).filter(given) {
            let folder = shortest(&directory.join(folder));
            flags.push(joined(flag, &folder));
            search.push(folder);
        }
        for (flag, name) in values(&["-include", "--include", "-imacros"]) {
            let flag = if flag == "-imacros" { flag } else { "-include" };
            let beside = Some(directory.join(name)).filter(|path| path.exists());
            let header = beside.map_or_else(|| name.into(), |path| shortest(&path));
            // The driver would take a precompiled header in its place.
            match header.as_os_str().as_encoded_bytes().contains(&b',') {
                true => flags.extend([flag.into(), header.into()]),
                false => flags.push(joined(&format!("-Wp,{flag},"), header)),
            }
        }
        let object = output.or_else(|| Some(arguments.values(&["-o"]).last()?.1.as_ref()));
        let width = switches().filter(|switch| ["-m32", "-m64"].contains(switch)).last();
        Self {
            path: shortest(file),
            flags,
            search,
            target: directory.join(object.and_then(Path::parent).unwrap_or(Path::new(""))),
            is_32_bit: width == Some("-m32"),
        }
    }

    /// Its flags but for the language's standard, which may not suit another file.
    pub fn portable_flags(&self) -> impl Iterator<Item = &OsString> {
        self.flags.iter().filter(|flag| standard(flag).is_none())
    }

    /// The flag by which it asks for C++20 or later. Its headers may then need that too.
    pub fn recent_standard(&self) -> Option<&OsString> {
        let is_recent = |name: &OsStr| name.to_string_lossy().contains("++2");
        let last = self.flags.iter().rfind(|flag| standard(flag).is_some());
        last.filter(|flag| standard(flag).is_some_and(is_recent))
    }
}

fn standard(flag: &OsStr) -> Option<&OsStr> {
    strip(flag, "-std=").or(strip(flag, "--std="))
}

fn joined(flag: &str, value: impl AsRef<OsStr>) -> OsString {
    OsString::from_iter([flag.as_ref(), value.as_ref()])
}

/// One name for a file or folder: with no link among its folders, and from the working folder if it
/// is below that.
pub fn shortest(path: &Path) -> PathBuf {
    let in_folder = || {
        Some(fs::canonicalize(Path::new(".").join(path).parent()?).ok()?.join(path.file_name()?))
    };
    let full = if path.is_dir() { fs::canonicalize(path).ok() } else { in_folder() };
    let full = full.unwrap_or_else(|| path.to_owned());
    match env::current_dir().ok().and_then(|here| full.strip_prefix(here).ok()) {
        Some(below) if below.as_os_str().is_empty() => ".".into(),
        Some(below) => below.to_owned(),
        None => full,
    }
}
