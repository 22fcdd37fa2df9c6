//! The files that an entry was made from, and whether they are still the same.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use memchr::memmem;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::key::{Digest, Key};

/// The lasting name of the run's temporary folder, whose real one differs from run to run.
pub const TEMPORARY: &str = "/<slalom>";

/// How far the kernel's times of files can lag behind the clock.
const TICK: Duration = Duration::from_millis(10);
/// The same on a file system that has no fractions of seconds.
const COARSE_TICK: Duration = Duration::from_secs(2);

/// What a tool has read, and where it would have found something else.
#[derive(Default, Serialize, Deserialize)]
pub struct Inputs {
    /// The files whose content matters.
    pub files: Vec<OsString>,
    /// It matters which of these folders have which of the `names`.
    pub folders: Vec<OsString>,
    pub names: Vec<OsString>,
}

/// The file system as one build sees it. It reads each file once.
pub struct Files {
    temporary: Option<PathBuf>,
    start: (SystemTime, Instant),
    digests: Mutex<FxHashMap<OsString, Option<Digest>>>,
    /// Whether a folder has a file of a name.
    listings: Mutex<FxHashMap<OsString, FxHashMap<OsString, bool>>>,
}

impl Files {
    pub fn new(temporary: Option<&Path>) -> Self {
        let (temporary, (digests, listings)) = (temporary.map(Path::to_owned), Default::default());
        Self { temporary, start: (SystemTime::now(), Instant::now()), digests, listings }
    }

    /// Text with [`TEMPORARY`] wherever it named the temporary folder.
    pub fn lasting(&self, text: impl AsRef<OsStr>) -> OsString {
        let Some(temporary) = &self.temporary else { return text.as_ref().to_owned() };
        let (name, mut rest) =
            (temporary.as_os_str().as_encoded_bytes(), text.as_ref().as_encoded_bytes());
        let mut result = Vec::with_capacity(rest.len());
        while let Some(place) = memmem::find(rest, name) {
            result.extend([&rest[..place], TEMPORARY.as_bytes()].concat());
            rest = &rest[place + name.len()..];
        }
        result.extend_from_slice(rest);
        OsString::from_vec(result)
    }

    pub fn lasting_inputs(&self, inputs: &Inputs) -> Inputs {
        let all = |paths: &[OsString]| paths.iter().map(|path| self.lasting(path)).collect();
        Inputs {
            files: all(&inputs.files),
            folders: all(&inputs.folders),
            names: all(&inputs.names),
        }
    }

    /// Where a path with a lasting name is in this run.
    fn locate(&self, path: impl AsRef<Path>) -> PathBuf {
        match (&self.temporary, path.as_ref().strip_prefix(TEMPORARY)) {
            (Some(temporary), Ok(rest)) => temporary.join(rest),
            _ => path.as_ref().to_owned(),
        }
    }

    /// The hash of a regular file.
    pub fn digest(&self, path: &OsStr) -> Option<Digest> {
        if let Some(&known) = lock(&self.digests).get(path) {
            return known;
        }
        // A change from now on gives the file a later time than the start.
        thread::sleep(TICK.saturating_sub(self.start.1.elapsed()));
        let file = self.locate(path);
        let is_temporary = self.temporary.as_ref().is_some_and(|dir| file.starts_with(dir));
        let digest = Self::read(&file).map(OsString::from_vec).map(|text| {
            Key::default().add_text(if is_temporary { self.lasting(text) } else { text }).finish()
        });
        *lock(&self.digests).entry(path.to_owned()).or_insert(digest)
    }

    /// The content of a regular file. What is read from a pipe would be lost to the compiler.
    pub fn read(path: &Path) -> Option<Vec<u8>> {
        path.is_file().then(|| fs::read(path).ok())?
    }

    /// The paths at which a folder has one of the names.
    fn found(&self, inputs: &Inputs) -> Vec<PathBuf> {
        let (mut listings, mut found) = (lock(&self.listings), Vec::new());
        for folder in &inputs.folders {
            let listing = listings.entry(folder.clone()).or_default();
            for name in &inputs.names {
                let path = || Path::new(folder).join(name);
                let look = || fs::metadata(self.locate(path())).is_ok_and(|it| !it.is_dir());
                let known = listing.get(name).copied();
                if known.unwrap_or_else(|| *listing.entry(name.clone()).or_insert_with(look)) {
                    found.push(path());
                }
            }
        }
        found
    }

    /// A hash of how the inputs are now, if all can be read.
    pub fn state(&self, inputs: &Inputs) -> Option<Digest> {
        let mut key = Key::default();
        for file in &inputs.files {
            key.add(self.digest(file)?);
        }
        for path in self.found(inputs) {
            key.add_text(path);
        }
        Some(key.finish())
    }

    /// Whether no input has changed since the start. Only then has a tool that ran meanwhile seen
    /// what [`Self::state`] describes.
    pub fn are_unchanged(&self, inputs: &Inputs) -> bool {
        let is_old = |metadata: fs::Metadata| {
            let (seconds, fraction) = (metadata.ctime().max(0), metadata.ctime_nsec());
            let doubt = if fraction == 0 { COARSE_TICK } else { Duration::ZERO };
            let changed = Duration::new(seconds as u64, fraction as u32).saturating_add(doubt);
            self.start.0.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|start| changed <= start)
        };
        let paths = inputs.files.iter().map(PathBuf::from).chain(self.found(inputs));
        paths.map(|path| self.locate(path)).all(|path| {
            fs::metadata(&path).is_ok_and(is_old) && fs::symlink_metadata(&path).is_ok_and(is_old)
        })
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_changes_during_a_build_is_noticed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.h");
        fs::write(&path, "old").unwrap();
        let files = Files::new(None);
        let inputs = Inputs { files: vec![path.clone().into()], ..Inputs::default() };
        let state = files.state(&inputs).unwrap();
        assert!(files.are_unchanged(&inputs));
        fs::write(&path, "new").unwrap();
        assert!(!files.are_unchanged(&inputs));
        assert_ne!(Files::new(None).state(&inputs).unwrap(), state);
    }
}
