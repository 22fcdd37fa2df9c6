//! The files of an output folder: their paths, and how one is written whole.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use super::OutputError;
use super::names::{SUITE, test_name};
use crate::formats::{decode, open_file};

/// Where a file is until it is whole, and where `test-suite` is until it has its metadata.
const PARTIAL_FILE: &str = ".slalom-partial";
const PARTIAL_SUITE: &str = ".slalom-partial-suite";

/// How much of a file is read to see whose it is. No summary comes near this.
const INSPECTED_BYTES: u64 = 64 << 20;

/// The paths of an output folder.
#[derive(Clone, Debug)]
pub struct Folder {
    root: PathBuf,
    suite: PathBuf,
}

impl Folder {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), suite: root.join(SUITE) }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn suite_dir(&self) -> &Path {
        &self.suite
    }

    pub fn test(&self, number: u64) -> PathBuf {
        self.suite.join(test_name(number))
    }

    /// The bytes of a regular file.
    pub fn bytes(&self, name: &str) -> Option<Vec<u8>> {
        let path = self.path(name);
        path.symlink_metadata().ok().filter(|kind| kind.is_file())?;
        fs::read(path).ok()
    }

    /// The sorted names, such as `findings/a.xml`, in a subfolder that is not a link.
    pub fn names_in(&self, subfolder: &str) -> Vec<String> {
        let path = Some(self.path(subfolder)).filter(|path| !path.is_symlink());
        let entries = path.and_then(|path| fs::read_dir(path).ok()).into_iter().flatten().flatten();
        let name =
            |entry: fs::DirEntry| Some(format!("{subfolder}/{}", entry.file_name().to_str()?));
        let mut names: Vec<_> = entries.filter_map(name).collect();
        names.sort();
        names
    }

    /// Makes the folder if need be, and locks it until the result is dropped or the process dies.
    pub fn lock(&self) -> Result<File, OutputError> {
        let failed = |error| OutputError::io(&self.root, error);
        match fs::create_dir_all(&self.root) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                return Err(OutputError::Foreign(self.root.clone()));
            }
            result => result.map_err(failed)?,
        }
        lock(File::open(&self.root).map_err(failed)?, &self.root)
    }

    /// Writes `metadata.xml`. If there is no suite yet, the two appear in one step.
    pub fn write_metadata(&self, text: &str) -> Result<(), OutputError> {
        let write = |dir: &Path| {
            write_whole(&self.root, &dir.join("metadata.xml"), |o| o.write_all(text.as_bytes()))
        };
        if exists(&self.suite) {
            return write(&self.suite);
        }
        let partial = self.root.join(PARTIAL_SUITE);
        let failed = |error| OutputError::io(&self.suite, error);
        if partial.is_symlink() {
            return Err(OutputError::Foreign(partial));
        }
        fs::create_dir_all(&partial).map_err(failed)?;
        write(&partial)?;
        fs::rename(&partial, &self.suite).map_err(failed)
    }
}

/// Takes the lock of `folder`, which is on `file`, until the result is dropped or the process dies.
pub fn lock(file: File, folder: &Path) -> Result<File, OutputError> {
    // A run that was just killed, or a child that it had just forked, lets go within moments.
    for _ in 0..30 {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(10)),
            Err(TryLockError::Error(error)) => return Err(OutputError::io(folder, error)),
        }
    }
    Err(OutputError::Locked(folder.to_owned()))
}

/// Gives `path` what `content` writes: all of it, or else `path` stays as it was. Until then the
/// file is in `folder`, where only the holder of a lock may write.
pub fn write_whole(
    folder: &Path,
    path: &Path,
    content: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<(), OutputError> {
    let partial = folder.join(PARTIAL_FILE);
    // A killed process may have been writing it.
    remove(&partial)?;
    let write = || {
        let mut out = BufWriter::with_capacity(64 << 10, File::create_new(&partial)?);
        content(&mut out)?;
        out.into_inner()?;
        fs::rename(&partial, path)
    };
    write().map_err(|error| {
        // The first failure is the one to report, and the next write clears what is left.
        let _ = fs::remove_file(&partial);
        OutputError::io(path, error)
    })
}

/// Whether anything has this name, be it only a broken link.
pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Removes a file if it is there.
pub fn remove(path: &Path) -> Result<(), OutputError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(OutputError::io(path, error)),
        _ => Ok(()),
    }
}

/// The bytes of a file with one of Slalom's names, if there is one. An empty file, such as a
/// power cut leaves, holds nothing to lose and counts as none.
pub fn inspect(path: &Path) -> Result<Option<Vec<u8>>, OutputError> {
    if !exists(path) {
        return Ok(None);
    }
    if !path.is_file() {
        return Err(OutputError::Foreign(path.to_owned()));
    }
    let mut bytes = Vec::new();
    open_file(path)
        .and_then(|file| file.take(INSPECTED_BYTES).read_to_end(&mut bytes))
        .map_err(|error| OutputError::io(path, error))?;
    Ok((!bytes.is_empty()).then_some(bytes))
}

/// The JSON in `bytes`, or null.
pub fn json(bytes: &[u8]) -> serde_json::Value {
    serde_json::from_str(&decode(bytes)).unwrap_or_default()
}
