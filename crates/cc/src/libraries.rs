//! Finds libraries as the linker and the loader do.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::arguments::{Argument, Arguments, Language, Meaning};
use crate::binary::is_binary;
use crate::os_str::{split, strip};

/// The only one of the system's folders where a project's own libraries are expected.
const INSTALLED: &str = "/usr/local/lib";
/// The linker looks here before it looks in [`INSTALLED`].
const SYSTEM: &str = "/usr/lib/x86_64-linux-gnu";

/// What an argument asks of the linker.
#[derive(Debug)]
pub enum Request {
    /// An ELF file or an archive, and the name that the linker knows it by.
    File(PathBuf, OsString),
    /// A value of `-l` that is left to the system.
    System(OsString),
    Wrap(OsString),
}

/// What the linker is asked for, each with the number of its argument.
pub fn requests(arguments: &Arguments) -> Vec<(usize, Request)> {
    let numbered = arguments.0.iter().enumerate();
    let words: Vec<_> = numbered
        .flat_map(|(index, one)| linker_words(one).into_iter().map(move |word| (index, word)))
        .collect();
    let pairs = || {
        let next = words.iter().skip(1).map(|(_, word)| Some(word.as_os_str())).chain([None]);
        words.iter().zip(next)
    };
    let folders = pairs().filter_map(|((_, word), next)| value("-L", word, next));
    let mut folders: Vec<_> = folders.map(PathBuf::from).collect();
    folders.extend(folders_in("LIBRARY_PATH").into_iter().chain([SYSTEM.into(), INSTALLED.into()]));

    let (mut is_static, mut requests) = (arguments.has("-static"), Vec::new());
    let mut previous = OsStr::new("");
    for ((index, word), next) in pairs() {
        let is_one_of = |flags: &[&str], word: &OsStr| flags.iter().any(|flag| word == *flag);
        if let Some(name) = value("-l", word, next) {
            let file = find(name, &folders, is_static).map(|path| {
                let name = path.file_name().unwrap_or_default().to_owned();
                Request::File(path, name)
            });
            requests.push((*index, file.unwrap_or_else(|| Request::System(name.to_owned()))));
        } else if let Some(name) = value("--wrap", word, next).or(value("-wrap", word, next)) {
            requests.push((*index, Request::Wrap(strip(name, "=").unwrap_or(name).to_owned())));
        } else if is_one_of(&["-Bstatic", "-Bdynamic"], word) {
            is_static = word == "-Bstatic";
        } else if !is_one_of(&["-soname", "--soname", "-h"], previous) && is_binary(word.as_ref()) {
            requests.push((*index, Request::File(word.into(), word.clone())));
        }
        previous = word;
    }
    requests
}

/// The value of `flag`, if `word` is that flag.
fn value<'a>(flag: &str, word: &'a OsStr, next: Option<&'a OsStr>) -> Option<&'a OsStr> {
    strip(word, flag).and_then(|rest| if rest.is_empty() { next } else { Some(rest) })
}

fn linker_words(argument: &Argument) -> Vec<OsString> {
    match &argument.meaning {
        Meaning::Input(input) if input.language == Language::Binary => argument.words.clone(),
        Meaning::Valued(flag @ ("-l" | "-L"), value) => {
            vec![[flag.as_ref(), &**value].into_iter().collect::<OsString>()]
        }
        _ => argument.passed("-Wl,", &["-Xlinker"]),
    }
}

/// The folders in an environment variable.
fn folders_in(variable: &str) -> Vec<PathBuf> {
    let list = env::var_os(variable).unwrap_or_default();
    split(&list, b':').map(PathBuf::from).collect()
}

/// The file that `-lNAME` stands for, unless that is the system's, or a linker script.
fn find(name: &OsStr, folders: &[PathBuf], is_static: bool) -> Option<PathBuf> {
    let with = |end: &str| OsString::from_iter(["lib".as_ref(), name, end.as_ref()]);
    let names = match strip(name, ":") {
        Some(exact) => vec![exact.to_owned()],
        None if is_static => vec![with(".a")],
        None => vec![with(".so"), with(".a")],
    };
    let mut paths = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
    paths.find(|path| path.is_file()).filter(|path| !path.starts_with(SYSTEM) && is_binary(path))
}

/// The shared library that `user` needs by `name`. `linked` is where it was at the link.
pub fn find_needed(
    name: &OsStr,
    user: &Path,
    run_path: &OsStr,
    linked: Option<&Path>,
) -> Option<PathBuf> {
    let origin = user.parent().unwrap_or(user);
    let folders = split(run_path, b':').map(|folder| {
        match strip(folder, "$ORIGIN").or(strip(folder, "${ORIGIN}")) {
            Some(rest) => OsString::from_iter([origin.as_os_str(), rest]).into(),
            None => PathBuf::from(folder),
        }
    });
    // The library of the link comes first: libtool's run path names an installed, older one.
    let others = folders
        .chain([origin.to_owned()])
        .chain(folders_in("LD_LIBRARY_PATH"))
        .chain([INSTALLED.into()]);
    let mut paths = linked.map(Path::to_owned).into_iter().chain(others.map(|one| one.join(name)));
    paths.find(|path| is_binary(path))
}
