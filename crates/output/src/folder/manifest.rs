//! The manifest: the list of the files that Slalom wrote and that have no room for a mark of their own.
//!
//! A file's hash is listed before the file appears, so a kill never leaves one that is not known.
//! A file whose bytes have none of the hashes listed for its name is the user's.

use std::collections::BTreeMap;
use std::fs::{File, OpenOptions};
use std::io::Write;

use super::OutputError;
use super::damage::has_heading;
use super::hash::Hash;
use super::layout::{self, Folder, write_whole};
use super::names::{MANIFEST, MANIFEST_HEADING, is_extra_name};

/// The names and hashes in `slalom-files.sha256`.
#[derive(Debug, Default)]
pub struct Manifest {
    files: BTreeMap<String, Vec<Hash>>,
    /// The list on disk, if its last line is known to be whole.
    open: Option<File>,
}

impl Manifest {
    /// Reads the list, as far as it can be read. A damaged one is moved away when it is next saved.
    pub fn load(folder: &Folder) -> Result<Self, OutputError> {
        let path = folder.path(MANIFEST);
        let mut manifest = Self::default();
        let Some(bytes) = layout::inspect(&path)? else { return Ok(manifest) };
        if !has_heading(&bytes) && !folder.is_damaged(MANIFEST) {
            return Err(OutputError::Foreign(path));
        }
        let text = String::from_utf8_lossy(&bytes);
        for (hash, name) in text.lines().filter_map(|line| line.split_once("  ")) {
            if let Some(hash) = Hash::parse(hash).filter(|_| is_extra_name(name)) {
                manifest.files.entry(name.to_owned()).or_default().push(hash);
            }
        }
        Ok(manifest)
    }

    /// Every listed name, sorted.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// What the file called `name` may hash to, if it is Slalom's.
    pub fn hashes(&self, name: &str) -> &[Hash] {
        self.files.get(name).map_or(&[], Vec::as_slice)
    }

    /// Lists a file that is about to be written, beside what it is about to replace.
    pub fn announce(&mut self, folder: &Folder, name: &str, hash: Hash) -> Result<(), OutputError> {
        self.files.entry(name.to_owned()).or_default().push(hash);
        let path = folder.path(MANIFEST);
        let file = match self.open.take() {
            Some(mut file) => file.write_all(line(name, hash).as_bytes()).map(|()| file),
            None => {
                self.save(folder)?;
                OpenOptions::new().append(true).open(&path)
            }
        };
        self.open = Some(file.map_err(|error| OutputError::io(&path, error))?);
        Ok(())
    }

    /// Takes note of what a file now holds, or that it is no longer Slalom's.
    pub fn settle(&mut self, name: &str, hash: Option<Hash>) {
        match hash {
            Some(hash) => self.files.insert(name.to_owned(), vec![hash]),
            None => self.files.remove(name),
        };
    }

    /// Writes the list anew, without what has been replaced or removed.
    pub fn save(&mut self, folder: &Folder) -> Result<(), OutputError> {
        self.open = None;
        folder.move_if_damaged(MANIFEST)?;
        if self.files.is_empty() {
            return layout::remove(&folder.path(MANIFEST));
        }
        write_whole(folder.root(), &folder.path(MANIFEST), |out| {
            writeln!(out, "{MANIFEST_HEADING}")?;
            for (name, hashes) in &self.files {
                hashes.iter().try_for_each(|&hash| out.write_all(line(name, hash).as_bytes()))?;
            }
            Ok(())
        })
    }
}

fn line(name: &str, hash: Hash) -> String {
    format!("{hash}  {name}\n")
}
