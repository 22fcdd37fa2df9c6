//! Questions about the paths that users give.

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

use crate::Error;

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// One path for all names of a file or folder, which need not exist yet.
pub fn canonical(path: &Path) -> PathBuf {
    let in_folder = || Some(fs::canonicalize(folder_of(path)).ok()?.join(path.file_name()?));
    let resolved = fs::canonicalize(path).ok().or_else(in_folder);
    resolved.or_else(|| path::absolute(path).ok()).unwrap_or_else(|| path.to_owned())
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|&known| found == known))
}

/// Whether a file is a source in C or C++.
pub fn is_source(path: &Path) -> bool {
    slalom_tools::Language::of_source(path).is_some()
}

/// A source's text. One that cannot be read is empty here, and the build reports it.
pub fn source_text(path: &Path) -> String {
    slalom_output::decode(&fs::read(path).unwrap_or_default()).into_owned()
}

/// Refuses a `path` that holds anything but an earlier file of the kind that starts with `magic`.
/// That protects every input, also the headers that only the compiler knows about.
pub fn check_replaceable(flag: &str, path: &Path, magic: &[u8]) -> Result<(), Error> {
    let Ok(metadata) = fs::metadata(path) else { return Ok(()) };
    let refuse = |why| Err(Error::Usage(format!("{flag} {}: {why}", path.display())));
    if metadata.is_dir() {
        return refuse("this is a folder; give the name of a file");
    }
    if !metadata.is_file() || metadata.len() == 0 {
        return Ok(());
    }
    let mut start = vec![0; magic.len()];
    match File::open(path).and_then(|mut file| file.read_exact(&mut start)) {
        Ok(()) if start == magic => Ok(()),
        _ => refuse("this would overwrite a file that holds something else; give another name"),
    }
}

/// Writes a file whole or not at all, over nothing but what [`check_replaceable`] allows.
pub fn replace(
    flag: &str,
    path: &Path,
    magic: &[u8],
    bytes: &[u8],
    mode: u32,
) -> Result<(), Error> {
    check_replaceable(flag, path, magic)?;
    let refuse = |why: String| Error::Usage(format!("cannot write {}: {why}", path.display()));
    if path.symlink_metadata().is_ok_and(|kind| !kind.is_file()) {
        return Err(refuse("it is not a regular file; give another name".into()));
    }
    let mut partial = tempfile::Builder::new()
        .prefix(".slalom-partial")
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(folder_of(path))
        .map_err(|error| refuse(error.kind().to_string()))?;
    let written = partial.write_all(bytes).and_then(|()| Ok(partial.persist(path).map(drop)?));
    written.map_err(|error| Error::fault(format_args!("write {}", path.display()), error))
}

/// Whether both paths lead to one file.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}
