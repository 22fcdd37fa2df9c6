//! The inputs of a translation unit: the headers that clang read, and those that it would have
//! preferred or tested for.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use memchr::{memchr, memmem, memrchr};
use rustc_hash::FxHashMap;

use crate::cache::{Files, Inputs};

/// Text with one of these can mean something else in each build.
const CHANGING: [&str; 4] = ["__DATE__", "__TIME__", "__TIMESTAMP__", "__has_embed"];
const TEST: &str = "__has_include";

/// The names that a text tests for with `__has_include`. It is `None` if they cannot be told.
type Tested = Option<Arc<[OsString]>>;

/// Looks at each file of a build once.
#[derive(Default)]
pub struct Headers(Mutex<FxHashMap<PathBuf, Tested>>);

impl Headers {
    /// The inputs of a unit that has this Make `rule` from clang, this `search` path, and `flags`
    /// that may define macros. There are none if files alone do not decide what it means.
    pub fn inputs(&self, rule: &[u8], search: &[PathBuf], flags: &[u8]) -> Option<Inputs> {
        let files = prerequisites(rule)?;
        let search: Vec<_> = search.iter().map(|folder| plain(folder)).collect();
        // `-include` looks in the working folder first, and `#include "..."` beside its own file.
        let mut folders = BTreeSet::from_iter(search.iter().cloned().chain([PathBuf::new()]));
        let mut names = BTreeSet::from_iter(tested(flags)?.iter().cloned());
        for file in &files {
            names.extend(self.tested_in(file)?.iter().cloned());
            let file = plain(file);
            let spellings = search.iter().filter_map(|folder| file.strip_prefix(folder).ok());
            names.extend(spellings.map(OsString::from));
            folders.extend(file.parent().map(Path::to_owned));
        }
        Some(Inputs {
            files: files.into_iter().map(Into::into).collect(),
            folders: folders.into_iter().map(Into::into).collect(),
            names: names.into_iter().collect(),
        })
    }

    fn tested_in(&self, file: &Path) -> Tested {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(file.to_owned()).or_insert_with(|| tested(&Files::read(file)?)).clone()
    }
}

/// clang leaves out a `./` at the start of some paths.
fn plain(path: &Path) -> PathBuf {
    path.components().filter(|&part| part != Component::CurDir).collect()
}

/// The files after the colon of the first rule.
fn prerequisites(rule: &[u8]) -> Option<Vec<PathBuf>> {
    let mut rest = &rule[memmem::find(rule, b": ")? + 2..];
    let (mut files, mut name) = (Vec::new(), Vec::new());
    loop {
        let (byte, length) = match rest {
            [b'\\', byte @ (b' ' | b'#'), ..] | [b'$', byte @ b'$', ..] => (Some(*byte), 2),
            [b'\\', b'\n', ..] => (None, 2),
            [b' ' | b'\n', ..] => (None, 1),
            [byte, ..] => (Some(*byte), 1),
            [] => return None,
        };
        name.extend(byte);
        if byte.is_none() && !name.is_empty() {
            files.push(OsString::from_vec(std::mem::take(&mut name)).into());
        }
        if rest[0] == b'\n' {
            return Some(files).filter(|files| !files.is_empty());
        }
        rest = &rest[length..];
    }
}

/// Comments and parts that are left out count too, which can only cost a compilation.
fn tested(text: &[u8]) -> Tested {
    if CHANGING.iter().any(|word| memmem::find(text, word.as_bytes()).is_some()) {
        return None;
    }
    let mut names = Vec::new();
    for place in memmem::find_iter(text, TEST) {
        let after = &text[place + TEST.len()..];
        let after = without_blanks(after.strip_prefix(b"_next").unwrap_or(after));
        let before = line_before(text, place);
        let definition = before.trim_ascii().strip_prefix(b"#").map(without_blanks);
        let definition = definition.and_then(|directive| directive.strip_prefix(b"define"));
        match (definition, after.strip_prefix(b"(").map(without_blanks)) {
            // It is defined for other compilers, or is only asked about.
            (Some([]), _) | (None, None) => {}
            (_, Some([open @ (b'<' | b'"'), rest @ ..])) => {
                let end = memchr(if *open == b'<' { b'>' } else { b'"' }, rest)?;
                // In a macro, a name between brackets may have parameters in it.
                if definition.is_some() && *open == b'<' {
                    return None;
                }
                names.push(OsString::from_vec(rest[..end].to_vec()));
            }
            _ => return None,
        }
    }
    Some(names.into())
}

/// What comes before a place in its line, which may have been continued with backslashes.
fn line_before(text: &[u8], place: usize) -> &[u8] {
    let mut end = place;
    while let Some(newline) = memrchr(b'\n', &text[..end]) {
        if !text[..newline].ends_with(b"\\") && !text[..newline].ends_with(b"\\\r") {
            return &text[newline + 1..place];
        }
        end = newline;
    }
    &text[..place]
}

/// Skips blanks, comments and the backslashes that continue a line.
fn without_blanks(mut text: &[u8]) -> &[u8] {
    loop {
        text = match text {
            [b' ' | b'\t', rest @ ..]
            | [b'\\', b'\n', rest @ ..]
            | [b'\\', b'\r', b'\n', rest @ ..] => rest,
            [b'/', b'*', rest @ ..] => {
                memmem::find(rest, b"*/").map_or(&[], |end| &rest[end + 2..])
            }
            _ => return text,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_gives_its_files_without_their_escapes() {
        let files = prerequisites(b"unit: a\\ b.c \\\n  c\\#$$.h /d.h\n\n/d.h:\n").unwrap();
        assert_eq!(files, ["a b.c", "c#$.h", "/d.h"].map(PathBuf::from));
        assert_eq!(prerequisites(b"unit: a.c b"), None);
    }

    #[test]
    fn only_names_that_are_written_out_can_be_told() {
        let names = |text: &str| tested(text.as_bytes()).map(|names| names.join(" ".as_ref()));
        let usual = "#ifndef __has_include\n# define __has_include(x) 0\n#endif\n\
                     /* The __has_include argument. */\n\
                     #if defined(__has_include) && __has_include (<a/b.h>) || \\\n\
                     __has_include_next/**/( \"c.h\")\n";
        assert_eq!(names(usual).unwrap(), "a/b.h c.h");
        for text in [
            "#if __has_include(NAME)",
            "#define HAS(x) __has_include(x)",
            "#define HAS(x) __has_include(<x.h>)",
            "#define HAS \\\n __has_include\n",
            "char *day = __DATE__;",
            "char *changed = __TIMESTAMP__;",
        ] {
            assert_eq!(names(text), None, "{text}");
        }
    }
}
