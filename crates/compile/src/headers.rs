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
const TEST: &[u8] = b"__has_include";

/// How a text uses `__has_include`, or a macro that stands for it.
#[derive(Default)]
struct Uses {
    /// The headers that it tests for.
    names: Vec<OsString>,
    /// The macros that it makes stand for the test too.
    aliases: Vec<Vec<u8>>,
}

/// Those of each file and word, if they can be told.
type Known = FxHashMap<(PathBuf, Vec<u8>), Option<Arc<Uses>>>;

/// Looks at each file of a build once.
#[derive(Default)]
pub struct Headers(Mutex<Known>);

impl Headers {
    /// The inputs of a unit that has this Make `rule` from clang, this `search` path, and `flags`
    /// that may define macros. There are none if files alone do not decide what it means.
    pub fn inputs(&self, rule: &[u8], search: &[PathBuf], flags: &[u8]) -> Option<Inputs> {
        let files = prerequisites(rule)?;
        let search: Vec<_> = search.iter().map(|folder| plain(folder)).collect();
        // `-include` looks in the working folder first, and `#include "..."` beside its own file.
        let mut folders = BTreeSet::from_iter(search.iter().cloned().chain([PathBuf::new()]));
        let mut names = self.tested(&files, flags)?;
        for file in &files {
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

    /// The names that a unit's files and flags test for, if they can be told.
    fn tested(&self, files: &[PathBuf], flags: &[u8]) -> Option<BTreeSet<OsString>> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut names, mut seen, mut words) =
            (BTreeSet::new(), BTreeSet::new(), vec![TEST.to_vec()]);
        while let Some(word) = words.pop() {
            let in_file = |file: &PathBuf| {
                let read = || uses(&Files::read(file)?, &word).map(Arc::new);
                known.entry((file.clone(), word.clone())).or_insert_with(read).clone()
            };
            for found in files.iter().map(in_file).chain([uses(flags, &word).map(Arc::new)]) {
                let Uses { names: more, aliases } = &*found?;
                names.extend(more.iter().cloned());
                words.extend(aliases.iter().filter(|&alias| seen.insert(alias.clone())).cloned());
            }
        }
        Some(names)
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
fn uses(text: &[u8], word: &[u8]) -> Option<Uses> {
    if CHANGING.iter().any(|word| memmem::find(text, word.as_bytes()).is_some()) {
        return None;
    }
    let mut uses = Uses::default();
    for place in memmem::find_iter(text, word) {
        let (whole, after) = split_word(&text[place..]);
        let is_word = whole == word || whole.strip_suffix(b"_next") == Some(word);
        if !is_word || text[..place].last().is_some_and(is_in_word) {
            continue;
        }
        let before = without_blanks(line_before(text, place));
        let directive =
            before.strip_prefix(b"#").or(before.strip_prefix(b"%:")).map(without_blanks);
        let definition = directive.and_then(|directive| directive.strip_prefix(b"define"));
        let definition = definition.map(|definition| split_word(without_blanks(definition)));
        match (definition, operand(after)) {
            // It is defined for other compilers, or is only asked about.
            (Some(([], [])), _) | (None, None) => {}
            // In a macro, a name between brackets may have parameters in it.
            (None, Some([open @ b'<', rest @ ..])) | (_, Some([open @ b'"', rest @ ..])) => {
                let end = memchr(if *open == b'<' { b'>' } else { b'"' }, rest)?;
                uses.names.push(OsString::from_vec(rest[..end].to_vec()));
            }
            // One with no parameters is how libstdc++ looks for a header.
            (Some((_, [b' ' | b'\t', ..])), Some([b'<', rest @ ..])) => {
                uses.names.push(OsString::from_vec(rest[..memchr(b'>', rest)?].to_vec()));
            }
            (Some((alias @ [_, ..], _)), None) => uses.aliases.push(alias.to_vec()),
            (Some((alias @ [_, ..], [b'(', parameters @ ..])), Some(operand))
                if lone_word(operand).is_some_and(|word| lone_word(parameters) == Some(word)) =>
            {
                uses.aliases.push(alias.to_vec());
            }
            // Only a directive can have the test, though a comment may have broken its line.
            _ if directive.is_none() && memmem::find(before, b"*/").is_none() => {}
            _ => return None,
        }
    }
    Some(uses)
}

/// The text after an opening bracket, if it starts with one.
fn operand(text: &[u8]) -> Option<&[u8]> {
    without_blanks(text).strip_prefix(b"(").map(without_blanks)
}

/// The word that text starts with, if a closing bracket follows it.
fn lone_word(text: &[u8]) -> Option<&[u8]> {
    let (word, rest) = split_word(without_blanks(text));
    without_blanks(rest).starts_with(b")").then_some(word)
}

fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| is_in_word(byte)).count())
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$".contains(byte) || !byte.is_ascii()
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
        let tested = |text: &str| Headers::default().tested(&[], text.as_bytes());
        let names = |text: &str| tested(text).map(|names| Vec::from_iter(names).join(" ".as_ref()));
        let usual = "#ifndef __has_include\n# define __has_include(x) 0\n#endif\n\
                     /* The __has_include argument. */\n\
                     #if defined(__has_include) && __has_include (<a/b.h>) || \\\n\
                     __has_include_next/**/( \"c.h\")\n";
        assert_eq!(names(usual).unwrap(), "a/b.h c.h");
        let aliases = "#define A \\\n __has_include\n#define B(x) A(x)\n#define C(x) 0\n\
                       /* Not as\n * A(x). */\n#if A(<a.h>) || B(<b.h>) || AB(x) || C(<c.h>)\n";
        assert_eq!(names(aliases).unwrap(), "a.h b.h");
        for text in [
            "#if __has_include(NAME)",
            "#if /* a\n */ __has_include(NAME)",
            "#define HAS(x, y) __has_include(y)",
            "#define HAS(x) __has_include(<x.h>)",
            "#define HAS __has_include\n#if HAS(NAME)",
            "char *day = __DATE__;",
            "char *changed = __TIMESTAMP__;",
        ] {
            assert_eq!(names(text), None, "{text}");
        }
    }
}
