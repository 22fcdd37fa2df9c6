//! The files of an output folder beside the suite and the summary.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use slalom_model::Value;

use super::layout::{self, Folder};
use super::names::{SUMMARY, is_extra_name};
use super::store::Store;
use super::survey::check_version;
use super::{OutputError, TestEnding, xml};

/// Reads and writes further files of an output folder.
///
/// A name is relative to the folder, and may start with one subfolder. Links are never followed.
/// A file that the user made or has changed is never overwritten or removed. Under `--force`, the
/// first write removes the earlier results. `.c` and `.h` files are not results: they stay, and
/// writing one removes nothing.
#[derive(Clone, Debug)]
pub struct Extras {
    folder: Folder,
    store: Arc<Mutex<Store>>,
    /// Whether a run holds the folder's lock. If not, each change takes it.
    is_locked: bool,
}

impl Extras {
    pub(super) fn of_run(folder: &Folder, store: Store) -> Self {
        Self { folder: folder.clone(), store: Arc::new(Mutex::new(store)), is_locked: true }
    }

    /// Opens the folder of an earlier run, without changing it.
    pub fn open(dir: &Path) -> Result<Self, OutputError> {
        let folder = Folder::new(dir);
        if !dir.is_dir() || !check_version(&folder)? {
            return Err(OutputError::NotOutput(dir.to_owned()));
        }
        Ok(Self { is_locked: false, ..Self::of_run(&folder, Store::load(&folder)?) })
    }

    /// The output folder, as it was named.
    pub fn dir(&self) -> &Path {
        self.folder.root()
    }

    /// Writes a file whole or not at all, and returns its path. If the user's file is in the way
    /// nothing changes, and the error is [`OutputError::Foreign`].
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, OutputError> {
        self.change(name, |store| store.write(name, bytes))
    }

    /// Writes values as a Test-Comp test that is not part of the suite.
    pub fn write_test(&self, name: &str, values: &[Value]) -> Result<PathBuf, OutputError> {
        self.write(name, &xml::test(name, values))
    }

    /// Removes a file that this run or an earlier one wrote. One of the user's stays.
    pub fn remove(&self, name: &str) -> Result<(), OutputError> {
        self.change(
            name,
            |store| if store.outdated.is_some() { Ok(()) } else { store.remove(name) },
        )
    }

    /// Whether the user made or has changed the file of this name, so that it cannot be written.
    pub fn is_users(&self, name: &str) -> Result<bool, OutputError> {
        check(name)?;
        self.store().is_users(name)
    }

    /// The sorted names, such as `findings/a.xml`, of the files that Slalom wrote in a subfolder.
    /// Results that `--force` is about to replace are not among them.
    pub fn list(&self, subfolder: &str) -> Vec<String> {
        let start = format!("{}/", subfolder.trim_end_matches('/'));
        self.store().names().filter(|name| name.starts_with(&start)).map(str::to_owned).collect()
    }

    /// The bytes of a file, whoever wrote them, unless `--force` is about to replace it.
    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>, OutputError> {
        check(name)?;
        let path = self.folder.path(name);
        let bytes = self.store().is_current(name).then(|| fs::read(&path));
        bytes.transpose().map_err(|error| OutputError::Unreadable(path, error))
    }

    /// The bytes of `summary.json`, which is there once a run has ended.
    pub fn summary(&self) -> Result<Option<Vec<u8>>, OutputError> {
        layout::inspect(&self.folder.path(SUMMARY))
    }

    /// How the test of the suite with this name ended, if Slalom wrote it and recorded that.
    pub fn ending(&self, test: &str) -> Option<TestEnding> {
        let path = self.folder.path(test);
        xml::own_body(&path, path.file_name()?.to_str()?).ok()??.0
    }

    pub(super) fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(
        &self,
        name: &str,
        change: impl FnOnce(&mut Store) -> Result<T, OutputError>,
    ) -> Result<T, OutputError> {
        check(name)?;
        let mut store = self.store();
        if self.is_locked {
            return change(&mut store);
        }
        let _lock = self.folder.lock()?;
        *store = Store::load(&self.folder)?;
        let result = change(&mut store)?;
        store.tidy().map(|()| result)
    }
}

fn check(name: &str) -> Result<(), OutputError> {
    match is_extra_name(name) && name.matches('/').count() <= 1 {
        true => Ok(()),
        false => Err(OutputError::BadName(name.to_owned())),
    }
}
