//! The files below a folder.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::error::ReadError;
use super::limits::{DEPTH, ENTRIES};

/// Whether the name starts with a dot. Editors, macOS and AFL++ leave such files about.
pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Whether a file that is not hidden has this extension, in any case.
pub fn has_ending(path: &Path, wanted: &str) -> bool {
    !is_hidden(path) && path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case(wanted))
}

/// Whether a file's name allows it to be a test. Editors and macOS leave hidden twins of files.
pub fn is_xml(path: &Path) -> bool {
    has_ending(path, "xml")
}

/// Refuses a folder or zip with too many entries.
pub fn check_entries(root: &Path, entries: usize) -> Result<(), ReadError> {
    if entries > ENTRIES {
        return Err(ReadError::new(root, format!("it holds more than {ENTRIES} files")));
    }
    Ok(())
}

/// Everything below `root` that is neither hidden nor a folder, sorted. Links are followed.
pub fn files(root: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let real_root = fs::canonicalize(root).map_err(|error| ReadError::new(root, error))?;
    let mut pending = vec![(root.to_owned(), 0)];
    let (mut entries, mut visited, mut files) = (0, HashSet::new(), Vec::new());
    while let Some((dir, depth)) = pending.pop() {
        let failed = |error| ReadError::new(&dir, error);
        if depth > DEPTH {
            return Err(ReadError::new(&dir, format!("folders nest more than {DEPTH} deep")));
        }
        // Links can lead to one folder in several ways, or up to one that holds the root.
        let real = fs::canonicalize(&dir).map_err(failed)?;
        if (depth > 0 && real_root.starts_with(&real)) || !visited.insert(real) {
            continue;
        }
        for entry in fs::read_dir(&dir).map_err(failed)? {
            entries += 1;
            check_entries(root, entries)?;
            match entry.map_err(failed)?.path() {
                path if is_hidden(&path) => {}
                path if path.is_dir() => pending.push((path, depth + 1)),
                path => files.push(path),
            }
        }
    }
    files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(files)
}
