//! The files below a folder.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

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

/// The sorted files that a name in a task or set file stands for. It starts at `dir`, and its
/// wildcards may look at `budget` more folder entries.
///
/// `glob`'s own search takes only UTF-8 paths, and never ends if links below a `**` form a loop.
pub fn matching(dir: &Path, name: &str, budget: &mut usize) -> Result<Vec<PathBuf>, String> {
    if dir.join(name).is_file() {
        return Ok(vec![dir.join(name)]);
    } else if name.contains(char::REPLACEMENT_CHARACTER) {
        return Err("it is not UTF-8: save this file as UTF-8, or write * for those letters".into());
    }
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let mut paths = vec![dir.to_owned()];
    for part in Path::new(name) {
        let Some(wildcard) = part.to_str().filter(|part| part.contains(['*', '?', '['])) else {
            paths.iter_mut().for_each(|path| path.push(part));
            continue;
        };
        let pattern = Pattern::new(wildcard).map_err(|error| error.msg)?;
        for parent in std::mem::take(&mut paths) {
            let folder = Path::new(".").join(&parent);
            if wildcard == "**" && folder.is_dir() {
                let below = files(&folder).map_err(|error| error.to_string())?;
                let below = below.iter().flat_map(|file| file.strip_prefix(&folder));
                let below = BTreeSet::from_iter(below.flat_map(Path::ancestors));
                spend(budget, below.len())?;
                paths.extend(below.into_iter().map(|path| parent.iter().chain(path).collect()));
                continue;
            }
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                spend(budget, 1)?;
                if pattern.matches_with(&entry.file_name().to_string_lossy(), options) {
                    paths.push(parent.join(entry.file_name()));
                }
            }
        }
    }
    paths.retain(|path| path.is_file());
    paths.sort();
    Ok(paths)
}

fn spend(budget: &mut usize, entries: usize) -> Result<(), String> {
    let too_many = || format!("its wildcards search more than {ENTRIES} files");
    budget.checked_sub(entries).map(|left| *budget = left).ok_or_else(too_many)
}
