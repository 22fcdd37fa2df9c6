//! The dictionaries of libFuzzer and AFL++.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use super::error::{Problem, ReadError, quote};
use super::limits::DICTIONARY_BYTES;
use super::text::{self, read_bytes};
use super::tree;

const FORM: &str = "expected a word in double quotes, as in name=\"word\"";

/// How many bad lines of one file get a warning of their own.
const LISTED: usize = 5;

/// What a dictionary gives.
#[derive(Debug, Default)]
pub struct Dictionary {
    /// The words, in their order.
    pub words: Vec<Vec<u8>>,
    /// Sentences about the lines that were left out.
    pub warnings: Vec<String>,
}

/// The lines of one file.
#[derive(Default)]
pub struct Lines {
    words: Vec<Vec<u8>>,
    /// The first few that cannot be read, and the number of the others.
    bad: Vec<Problem>,
    unlisted: usize,
}

/// Reads the words of a dictionary, or of a folder that has one word in each file.
///
/// As for AFL++, `FILE@N` leaves out the words whose level is above N, and a bad line is left out
/// with a warning. A file that has only bad lines is no dictionary, and is refused.
pub fn read_dictionary(path: &Path) -> Result<Dictionary, ReadError> {
    if path.is_dir() {
        return read_folder(path);
    }
    let with_level = || {
        let (file, level) = path.to_str()?.rsplit_once('@')?;
        Some((Path::new(file), level.parse().ok()?)).filter(|_| !path.exists())
    };
    let (path, max_level) = with_level().unwrap_or((path, u64::MAX));
    let mut dictionary = Dictionary::default();
    dictionary.add(path, &read_bytes(path, DICTIONARY_BYTES)?, max_level)?;
    Ok(dictionary)
}

fn read_folder(root: &Path) -> Result<Dictionary, ReadError> {
    let (mut dictionary, mut total) = (Dictionary::default(), 0);
    for path in tree::files(root)?.iter().filter(|path| path.is_file()) {
        let bytes = read_bytes(path, DICTIONARY_BYTES)?;
        total += bytes.len() as u64;
        if total > DICTIONARY_BYTES {
            let cause = format!("it holds more than {} MiB of words", DICTIONARY_BYTES >> 20);
            return Err(ReadError::new(root, cause));
        }
        if tree::has_ending(path, "dict") {
            dictionary.add(path, &bytes, u64::MAX)?;
        } else if !bytes.is_empty() {
            dictionary.words.push(bytes);
        }
    }
    Ok(dictionary)
}

impl Dictionary {
    fn add(&mut self, path: &Path, bytes: &[u8], max_level: u64) -> Result<(), ReadError> {
        let lines = parse(bytes, max_level).map_err(|problem| problem.in_file(path))?;
        self.words.extend(lines.words);
        let warning = |problem: Problem| format!("{}; the line is left out", problem.in_file(path));
        self.warnings.extend(lines.bad.into_iter().map(warning));
        if lines.unlisted > 0 {
            let cause = format!("{} bad lines in all are left out", LISTED + lines.unlisted);
            self.warnings.push(ReadError::new(path, cause).to_string());
        }
        Ok(())
    }
}

/// Reads the words up to `max_level`. Bytes that are not escaped stand for themselves.
pub fn parse(bytes: &[u8], max_level: u64) -> Result<Lines, Problem> {
    let is_utf16 = Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8);
    let decoded = is_utf16.then(|| text::decode(bytes));
    let bytes = decoded.as_deref().map_or(bytes, str::as_bytes);
    let lines = bytes.split(|&byte| byte == b'\n');
    let lines = lines.flat_map(|line| line.trim_ascii_end().split(|&byte| byte == b'\r'));
    let (mut read, mut has_entry) = (Lines::default(), false);
    for (number, line) in (1..).zip(lines) {
        let line = trim(line);
        if line.is_empty() || line.starts_with(b"#") {
            continue;
        }
        match entry(line) {
            Ok((level, word)) => {
                has_entry = true;
                read.words.extend((level <= max_level && !word.is_empty()).then_some(word));
            }
            Err(_) if read.bad.len() == LISTED => read.unlisted += 1,
            Err(cause) => {
                let line = quote(&String::from_utf8_lossy(line));
                read.bad.push(Problem::new(number, format_args!("cannot read {line}: {cause}")));
            }
        }
    }
    if has_entry || read.bad.is_empty() { Ok(read) } else { Err(read.bad.remove(0)) }
}

/// `line` without the white space around it, and the byte order mark of a file that was appended.
fn trim(mut line: &[u8]) -> &[u8] {
    loop {
        line = line.trim_ascii();
        let shorter = ["\u{feff}", "\u{a0}"]
            .map(str::as_bytes)
            .into_iter()
            .find_map(|blank| line.strip_prefix(blank).or_else(|| line.strip_suffix(blank)));
        match shorter {
            Some(shorter) => line = shorter,
            None => return line,
        }
    }
}

/// The level and the word of one line. The word runs from the first quote to the last.
fn entry(line: &[u8]) -> Result<(u64, Vec<u8>), &'static str> {
    let start = line.iter().position(|&byte| byte == b'"').ok_or(FORM)?;
    let (name, quoted) = (String::from_utf8_lossy(&line[..start]), &line[start + 1..]);
    let Some(word) = quoted.strip_suffix(b"\"") else {
        return Err(match quoted.contains(&b'"') {
            true => "the line must end with the closing quote; give a comment a line of its own",
            false => "the closing quote is missing",
        });
    };
    let level = name.trim_end_matches(|c: char| c == '=' || c.is_whitespace()).rsplit_once('@');
    Ok((level.and_then(|(_, level)| level.parse().ok()).unwrap_or(0), unescape(word)?))
}

fn unescape(mut rest: &[u8]) -> Result<Vec<u8>, &'static str> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16).ok_or(r"\x needs two hex digits");
    let mut word = Vec::new();
    loop {
        let (byte, length) = match rest {
            [] => return Ok(word),
            [b'\\', b'x', high, low, ..] => ((digit(high)? * 16 + digit(low)?) as u8, 4),
            [b'\\', b'x', ..] => return Err(r"\x needs two hex digits"),
            [b'\\', byte @ (b'\\' | b'"'), ..] => (*byte, 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\'] => return Err(r"the closing quote is escaped; write a backslash as \\"),
            [b'\\', ..] => return Err(r#"the escapes are \\, \", \n, \r, \t and \xNN"#),
            [byte, ..] => (*byte, 1),
        };
        word.push(byte);
        rest = &rest[length..];
    }
}
