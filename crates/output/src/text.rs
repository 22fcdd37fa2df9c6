//! Names, counts and commands as people and shells read them.

use std::ffi::OsStr;
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;

/// Whether a character could move the cursor or reorder the text around it.
fn is_disruptive(c: char) -> bool {
    (c.is_control() && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` on one line, with its control characters escaped.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_disruptive(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// The first `length` characters of `text`, and dots if it has more.
pub fn shortened(text: &str, length: usize) -> String {
    match text.char_indices().nth(length) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// `word` as a shell reads it back.
pub fn quoted(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref();
    let plain = |c: char| c.is_alphanumeric() || "%+,-./:=@_".contains(c);
    match word.to_str() {
        Some(text) if !text.is_empty() && text.chars().all(plain) => text.to_owned(),
        Some(text) if !text.chars().any(is_disruptive) => {
            format!("'{}'", text.replace('\'', r"'\''"))
        }
        _ => {
            let mut escaped = String::new();
            for &byte in word.as_bytes() {
                if byte.is_ascii() && plain(byte.into()) {
                    escaped.push(byte.into());
                } else {
                    let _ = write!(escaped, "\\x{byte:02x}");
                }
            }
            format!("$'{escaped}'")
        }
    }
}

/// A command that a shell reads back as these `words`.
pub fn command_line(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    words.into_iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// "1 test", "2 tests".
pub fn counted(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with('h') => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_escaped_and_letters_kept() {
        assert_eq!(printable("é\x1b[2J\r\n\u{202e}"), r"é\u{1b}[2J\r\n\u{202e}");
    }

    #[test]
    fn words_are_quoted_only_as_far_as_needed() {
        assert_eq!(quoted("dir/prüfung.c"), "dir/prüfung.c");
        assert_eq!(quoted("it's $HOME"), r"'it'\''s $HOME'");
        assert_eq!(quoted(""), "''");
        assert_eq!(quoted(OsStr::from_bytes(b"a\n\xff")), r"$'a\x0a\xff'");
    }

    #[test]
    fn nouns_are_counted() {
        assert_eq!([counted(1, "crash"), counted(2, "crash")], ["1 crash", "2 crashes"]);
    }
}
