//! From a file to its bytes and its text.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::error::ReadError;
use super::limits::check_size;

/// Opens a regular file. Pipes and devices are refused, since reading them may never end.
pub fn open_file(path: &Path) -> io::Result<File> {
    match fs::metadata(path)? {
        kind if kind.is_file() => File::open(path),
        kind if kind.is_dir() => Err(io::Error::other("it is a folder, not a file")),
        _ => Err(io::Error::other("it is not a regular file")),
    }
}

/// The bytes of a file that has at most `limit` of them.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>, ReadError> {
    let read = || {
        let file = open_file(path)?;
        let size = file.metadata()?.len();
        check_size(size, limit).map_err(io::Error::other)?;
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(size).read_to_end(&mut bytes)?;
        io::Result::Ok(bytes)
    };
    read().map_err(|error| ReadError::new(path, error))
}

/// Decodes UTF-8, or what a byte order mark says. Bytes that are not valid become U+FFFD, and every
/// line ends in `\n`.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}
