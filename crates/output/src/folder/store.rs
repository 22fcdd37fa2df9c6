//! What all writers of one output folder share: whose files are whose, and what `--force` removes.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::hash::Hash;
use super::layout::{self, Folder, write_whole};
use super::manifest::Manifest;
use super::names::SUMMARY;
use super::{OutputError, recognise};
use crate::formats::open_file;

/// The results that `--force` has yet to replace.
#[derive(Debug)]
pub struct Outdated {
    pub tests: Vec<u64>,
    pub new_metadata: String,
}

/// What has a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Occupant {
    Nothing,
    /// A regular file with this hash.
    File(Hash),
    /// A link, a folder or a device, or anything below a link.
    Other,
}

/// The files of an output folder that are known by their hashes.
#[derive(Debug)]
pub struct Store {
    folder: Folder,
    manifest: Manifest,
    pub outdated: Option<Outdated>,
}

/// Whether `--force` removes a file. Sources and headers stay, since the new run may be built from them.
fn is_result(name: &str) -> bool {
    Path::new(name).extension().is_none_or(|ending| ending != "c" && ending != "h")
}

impl Store {
    pub fn load(folder: &Folder) -> Result<Self, OutputError> {
        let mut manifest = Manifest::load(folder)?;
        if folder.is_own() {
            recognise::add_unlisted(folder, &mut manifest);
        }
        Ok(Self { folder: folder.clone(), manifest, outdated: None })
    }

    /// The files that Slalom wrote and that are still there, changed since or not.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.manifest.names().filter(|name| self.is_current(name))
    }

    /// Whether an earlier run left any file that `--force` would remove.
    pub fn has_results(&self) -> bool {
        self.names().any(|name| is_result(name) && self.is_users(name).is_ok_and(|users| !users))
    }

    /// Whether there is a regular file of this name, which `--force` is not about to remove.
    pub fn is_current(&self, name: &str) -> bool {
        !(self.outdated.is_some() && is_result(name))
            && self.obstacle(name).is_none()
            && self.folder.path(name).symlink_metadata().is_ok_and(|kind| kind.is_file())
    }

    /// The link or file that stands where a folder above `name` should be.
    pub fn obstacle(&self, name: &str) -> Option<PathBuf> {
        let mut above = name.match_indices('/').map(|(end, _)| self.folder.path(&name[..end]));
        above.find(|path| path.symlink_metadata().is_ok_and(|kind| !kind.is_dir()))
    }

    fn occupant(&self, name: &str) -> Result<Occupant, OutputError> {
        if self.obstacle(name).is_some() {
            return Ok(Occupant::Other);
        }
        let path = self.folder.path(name);
        let occupant = match path.symlink_metadata() {
            Ok(kind) if kind.is_file() => {
                open_file(&path).and_then(Hash::of_reader).map(Occupant::File)
            }
            other => other.map(|_| Occupant::Other),
        };
        match occupant {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Occupant::Nothing),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(Occupant::Other),
            other => other.map_err(|error| OutputError::io(&path, error)),
        }
    }

    /// Whether `occupant` can go without loss: Slalom wrote it, or a power cut has emptied it.
    fn is_own(&self, name: &str, occupant: Occupant) -> bool {
        let listed = self.manifest.hashes(name);
        match occupant {
            Occupant::Nothing => true,
            Occupant::File(hash) => {
                listed.contains(&hash) || (!listed.is_empty() && hash == Hash::of_bytes(&[]))
            }
            Occupant::Other => false,
        }
    }

    /// Whether something has this name that the user made or changed.
    pub fn is_users(&self, name: &str) -> Result<bool, OutputError> {
        Ok(!self.is_own(name, self.occupant(name)?))
    }

    /// Writes a file whole or not at all, unless the user's is in the way.
    pub fn write(&mut self, name: &str, bytes: &[u8]) -> Result<PathBuf, OutputError> {
        let (path, hash) = (self.folder.path(name), Hash::of_bytes(bytes));
        let mut occupant = self.occupant(name)?;
        if !self.is_own(name, occupant) && self.obstacle(name).is_none() {
            self.folder.move_if_damaged(name)?;
            occupant = self.occupant(name)?;
        }
        if occupant != Occupant::File(hash) && !self.is_own(name, occupant) {
            return Err(OutputError::Foreign(self.obstacle(name).unwrap_or(path)));
        }
        if self.outdated.is_some() && is_result(name) {
            self.clear_outdated()?;
            occupant = self.occupant(name)?;
        }
        if occupant == Occupant::File(hash) {
            return Ok(path);
        }
        if let Some(above) = path.parent().filter(|above| !above.is_dir()) {
            fs::create_dir_all(above).map_err(|error| OutputError::io(above, error))?;
        }
        self.manifest.announce(&self.folder, name, hash)?;
        write_whole(self.folder.root(), &path, |out| out.write_all(bytes))?;
        self.manifest.settle(name, Some(hash));
        Ok(path)
    }

    /// Removes a file if it is Slalom's own, and the folders that this leaves empty.
    pub fn remove(&mut self, name: &str) -> Result<(), OutputError> {
        // A changed file stays listed, or its mark would make it Slalom's again.
        if self.manifest.hashes(name).is_empty() || self.is_users(name)? {
            return Ok(());
        }
        layout::remove(&self.folder.path(name))?;
        for (end, _) in name.rmatch_indices('/') {
            // This fails, as it should, if the folder holds anything.
            let _ = fs::remove_dir(self.folder.path(&name[..end]));
        }
        self.manifest.settle(name, None);
        Ok(())
    }

    /// Removes the results that this run replaces, if they are still there.
    pub fn clear_outdated(&mut self) -> Result<(), OutputError> {
        let Some(outdated) = self.outdated.take() else { return Ok(()) };
        self.clear(&outdated).inspect_err(|_| self.outdated = Some(outdated))
    }

    fn clear(&mut self, outdated: &Outdated) -> Result<(), OutputError> {
        self.folder.damaged().iter().try_for_each(|name| self.folder.move_if_damaged(name))?;
        layout::remove(&self.folder.path(SUMMARY))?;
        let results = self.manifest.names().filter(|name| is_result(name)).map(str::to_owned);
        results.collect::<Vec<_>>().iter().try_for_each(|name| self.remove(name))?;
        self.tidy()?;
        outdated.tests.iter().try_for_each(|&number| layout::remove(&self.folder.test(number)))?;
        self.folder.write_metadata(&outdated.new_metadata)
    }

    /// Drops from the list on disk what has been replaced or removed.
    pub fn tidy(&mut self) -> Result<(), OutputError> {
        self.manifest.save(&self.folder)
    }
}
