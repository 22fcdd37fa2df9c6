//! Response files, read by clang's rules. Those are not a shell's.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::mem;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use crate::os_str::strip;

/// What separates words. A form feed does not.
const BLANKS: &[u8] = b" \t\r\n";

type Split = fn(&[u8]) -> Vec<Vec<u8>>;

/// Puts the words of each response file in its place. If one cannot be read, clang says so.
pub fn expand(words: &[OsString]) -> Vec<OsString> {
    let quoting = words.iter().rev().find_map(|word| strip(word, "--rsp-quoting="));
    let split = if quoting.is_some_and(|it| it == "windows") { split_windows } else { split_posix };
    expand_within(words.to_vec(), split, &[])
}

/// `open` are the files that are being read, none of which may be named again.
fn expand_within(words: Vec<OsString>, split: Split, open: &[PathBuf]) -> Vec<OsString> {
    let read = |word: &OsStr| {
        let path = fs::canonicalize(strip(word, "@")?).ok();
        // What is read from a pipe would be lost to clang.
        let path = path.filter(|path| path.is_file() && !open.contains(path))?;
        let words = split(&decode(fs::read(&path).ok()?)?).into_iter().map(|mut word| {
            word.truncate(word.iter().position(|&byte| byte == 0).unwrap_or(word.len()));
            OsString::from_vec(word)
        });
        Some(expand_within(words.collect(), split, &[open, &[path]].concat()))
    };
    words.into_iter().flat_map(|word| read(&word).unwrap_or_else(|| vec![word])).collect()
}

/// clang takes UTF-16 after a byte order mark, and otherwise the bytes as they are.
fn decode(bytes: Vec<u8>) -> Option<Vec<u8>> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<_> = rest.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16(&units).ok().map(String::into_bytes)
    };
    match &bytes[..] {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => Some(rest.to_vec()),
        _ => Some(bytes),
    }
}

/// A backslash escapes any byte, also between single quotes. There are no comments and no empty
/// words, and a quote need not be closed.
fn split_posix(text: &[u8]) -> Vec<Vec<u8>> {
    let (mut words, mut word, mut quote) = (Vec::new(), Vec::new(), None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word.push(bytes.next().unwrap_or(byte)),
            (b'"' | b'\'', None) => quote = Some(byte),
            (_, Some(open)) if byte == open => quote = None,
            (_, None) if BLANKS.contains(&byte) => words.push(mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

/// Only double quotes group, and two of them in a quoted part stand for one. Backslashes escape
/// only where they come before a double quote.
fn split_windows(mut text: &[u8]) -> Vec<Vec<u8>> {
    let (mut words, mut word, mut is_quoted) = (Vec::new(), None::<Vec<u8>>, false);
    while let Some(&byte) = text.first() {
        let (meant, length) = match text {
            [b'\\', ..] => {
                let count = text.iter().take_while(|&&byte| byte == b'\\').count();
                match text.get(count) {
                    Some(b'"') if count % 2 == 1 => (&text[count / 2 + 1..=count], count + 1),
                    Some(b'"') => (&text[..count / 2], count),
                    _ => (&text[..count], count),
                }
            }
            [b'"', b'"', ..] if is_quoted => (&text[..1], 2),
            [b'"', ..] => {
                is_quoted = !is_quoted;
                (&text[..0], 1)
            }
            _ if !is_quoted && (byte == 0 || BLANKS.contains(&byte)) => {
                words.extend(word.take());
                text = &text[1..];
                continue;
            }
            _ => (&text[..1], 1),
        };
        word.get_or_insert_default().extend(meant);
        text = &text[length..];
    }
    words.extend(word);
    words
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clang::CLANG;

    /// Each word names a file that does not exist, so clang lists them all.
    fn assert_read_as_by_clang(quoting: &str, text: &[u8]) {
        let folder = tempfile::tempdir().expect("a folder");
        let path = folder.path().join("words");
        fs::write(&path, text).expect("a file");
        let words = [quoting.into(), OsString::from_iter(["@".as_ref(), path.as_os_str()])];
        let [clangs, ours] = [words.to_vec(), expand(&words)].map(|words| {
            let mut command = slalom_tools::command(CLANG);
            command.args(words).current_dir(folder.path()).output().expect("clang").stderr
        });
        assert!(!expand(&words).contains(&words[1]), "the file was not read");
        assert_eq!(ours.escape_ascii().to_string(), clangs.escape_ascii().to_string());
    }

    #[test]
    fn random_texts_have_the_words_that_clang_finds() {
        let (alphabet, mut state) = (b"ab  \\\\\"\"''\n\r\t\x0c#\0\xe9", 1u32);
        for length in [1, 2, 3, 5, 8, 13, 600, 601, 602, 603] {
            let mut draw = || {
                state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                alphabet[(state >> 16) as usize % alphabet.len()]
            };
            let text: Vec<_> = (0..length).map(|_| draw()).collect();
            assert_read_as_by_clang("--rsp-quoting=posix", &text);
            assert_read_as_by_clang("--rsp-quoting=windows", &text);
        }
    }

    #[test]
    fn byte_order_marks_and_a_last_backslash_are_read_as_by_clang() {
        for text in [&b"\xef\xbb\xbfa b\\"[..], b"\xff\xfea\0 \0\xe9\0", b"\xfe\xff\0a\0 \0\xe9"] {
            assert_read_as_by_clang("--rsp-quoting=posix", text);
        }
    }

    #[test]
    fn a_file_may_name_another_but_not_itself() {
        let folder = tempfile::tempdir().expect("a folder");
        let name = |file: &str| format!("@{}", folder.path().join(file).display());
        fs::write(folder.path().join("a"), format!("1 {0} {0}", name("b"))).expect("a file");
        fs::write(folder.path().join("b"), format!("2 {}", name("a"))).expect("a file");
        assert_eq!(expand(&[name("a").into()]), ["1", "2", &name("a"), "2", &name("a")]);
    }
}
