//! The cache of bitcode and executables, which all runs of one user share.
//!
//! An entry's *key* says what was asked for. Its *inputs* are the files that the tool then read or
//! looked for, and it is used only while they are as they were.

mod files;
mod key;
mod store;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{env, fs, io};

pub use self::files::{Files, Inputs, TEMPORARY};
pub use self::key::{Digest, Key, identity};
use self::store::Store;

/// A cache that can be read.
#[derive(Clone, Debug)]
pub struct Cache {
    store: Store,
    /// What all keys of this process have: its code, its LLVM and its working folder.
    process: Digest,
    failure: Arc<OnceLock<io::Error>>,
}

impl Cache {
    /// Opens or makes the cache in `dir`, which is to hold at most `size` bytes.
    pub fn open(dir: PathBuf, size: u64) -> io::Result<Self> {
        let store = Store::open(dir, size)?;
        let mut key = Key::default();
        key.add(identity(Path::new("/proc/self/exe"))?).add_text(env::current_dir()?);
        let maps = String::from_utf8_lossy(&fs::read("/proc/self/maps")?).into_owned();
        let mut mapped = maps.lines().filter_map(|line| Some(&line[line.find('/')?..]));
        if let Some(library) = mapped.find(|path| path.contains("/libLLVM")) {
            key.add(identity(Path::new(library))?);
        }
        Ok(Self { store, process: key.finish(), failure: Arc::default() })
    }

    /// Its folder.
    pub fn dir(&self) -> &Path {
        self.store.dir()
    }

    /// Why an entry could not be written, if one could not.
    pub fn failure(&self) -> Option<&io::Error> {
        self.failure.get()
    }

    /// The start of a key for this kind of entry.
    pub(crate) fn key(&self, kind: &str) -> Key {
        let mut key = Key::default();
        key.add(self.process).add(kind);
        key
    }

    /// An entry's content, if it is whole and its inputs have not changed.
    pub(crate) fn get(&self, key: &Key, files: &Files) -> Option<Vec<u8>> {
        let mut entry = self.store.read(key.finish())?;
        let ((inputs, state), content): ((Inputs, Digest), _) =
            postcard::take_from_bytes(&entry).ok()?;
        let start = entry.len() - content.len();
        (files.state(&inputs)? == state).then(|| {
            entry.drain(..start);
            entry
        })
    }

    /// Adds an entry whose content is these `parts`, unless an input has changed while it was made.
    pub(crate) fn put(&self, key: &Key, files: &Files, inputs: &Inputs, parts: &[&[u8]]) {
        let inputs = files.lasting_inputs(inputs);
        let state = files.state(&inputs).filter(|_| files.are_unchanged(&inputs));
        if let Some(head) = state.and_then(|state| postcard::to_stdvec(&(inputs, state)).ok())
            && let Err(error) = self.store.write(key.finish(), &[&[&head[..]], parts].concat())
        {
            self.failure.get_or_init(|| error);
        }
    }
}
