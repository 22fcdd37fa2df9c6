//! The text of a program's files, as it was when the program was built.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::data::File;
use crate::formats::read_bytes;

/// The most text that is kept of one file, and of all together.
const FILE_BYTES: u64 = 32 << 20;
const TOTAL_BYTES: u64 = 64 << 20;

/// A growing list of files, in which each is once under whatever names.
pub struct Sources {
    pub files: Vec<File>,
    indices: HashMap<PathBuf, u32>,
    temporary: PathBuf,
    room: u64,
}

impl Sources {
    /// `temporary` is the folder of the files that Slalom makes.
    pub fn new(temporary: &Path) -> Self {
        let temporary = identity(temporary);
        Self { files: Vec::new(), indices: HashMap::new(), temporary, room: TOTAL_BYTES }
    }

    /// The index of a file, which is read if it is new.
    pub fn add(&mut self, path: &Path) -> u32 {
        *self.indices.entry(identity(path)).or_insert_with_key(|identity| {
            let text = read(path, self.room.min(FILE_BYTES));
            self.room = self.room.saturating_sub(text.as_ref().map_or(0, |text| text.len() as u64));
            self.files.push(File {
                name: path.to_string_lossy().into_owned(),
                text,
                compiled: false,
                temporary: identity.starts_with(&self.temporary),
            });
            self.files.len() as u32 - 1
        })
    }

    /// Adds a file that the compiler was given. One that Slalom made is needed only if it stands
    /// in for others that cannot be read.
    pub fn add_compiled(&mut self, path: &Path) {
        let identity = identity(path);
        let is_needed = !identity.starts_with(&self.temporary)
            || self.indices.contains_key(&identity)
            || self.files.iter().any(|file| file.text.is_none() && !file.name.is_empty());
        if is_needed {
            let index = self.add(path);
            self.files[index as usize].compiled = true;
        }
    }
}

fn identity(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// The text of a regular file of at most `limit` bytes. A directive can name anything, so no more
/// is read than the file says it has, which is nothing for those in `/proc`.
pub fn read(path: &Path, limit: u64) -> Option<String> {
    let bytes = read_bytes(path, limit).ok().filter(|bytes| !bytes.is_empty())?;
    Some(replace_invalid(&bytes))
}

/// The bytes of a regular file that is not too large to be shown.
pub fn read_raw(path: &Path) -> Option<Vec<u8>> {
    read_bytes(path, FILE_BYTES).ok()
}

/// Whether `path` holds `text` now.
pub fn is_unchanged(path: &Path, text: &str) -> bool {
    read(path, FILE_BYTES).is_some_and(|now| now == text)
}

/// Puts one U+FFFD for each byte that is not UTF-8, so that columns can still be counted.
fn replace_invalid(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    text
}

/// The lines of a text as clang counts them: a lone carriage return ends one too.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_regular_files_within_the_limit_are_read() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.c");
        fs::write(&path, b"a\xe9\xe9b").unwrap();
        assert_eq!(read(&path, 4).unwrap(), "a\u{fffd}\u{fffd}b");
        assert_eq!(read(&path, 3), None);
        assert_eq!(read(folder.path(), FILE_BYTES), None);
        assert_eq!(read(Path::new("/dev/zero"), FILE_BYTES), None);
    }

    #[test]
    fn two_names_of_one_file_share_its_index() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("sub")).unwrap();
        fs::write(folder.path().join("a.h"), "int a;").unwrap();
        let mut sources = Sources::new(&folder.path().join("sub"));
        let indices =
            ["a.h", "b.h", "sub/../a.h"].map(|name| sources.add(&folder.path().join(name)));
        assert_eq!(indices, [0, 1, 0]);
    }
}
