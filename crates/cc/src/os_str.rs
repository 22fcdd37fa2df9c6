//! What `str` has and `OsStr` lacks.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// `word` without its `start`, if it has that.
pub fn strip<'a>(word: &'a OsStr, start: &str) -> Option<&'a OsStr> {
    word.as_bytes().strip_prefix(start.as_bytes()).map(OsStr::from_bytes)
}

/// The parts of a list that are not empty.
pub fn split(list: &OsStr, separator: u8) -> impl Iterator<Item = &OsStr> {
    let parts = list.as_bytes().split(move |&byte| byte == separator);
    parts.filter(|part| !part.is_empty()).map(OsStr::from_bytes)
}
