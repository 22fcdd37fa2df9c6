//! Files of Slalom's that a power cut, or a copy that broke off, has damaged.
//!
//! A damaged file cannot prove whose it is. So it counts as Slalom's only in a folder that does,
//! and it is moved and never overwritten.

use std::fs;
use std::path::Path;

use serde::de::IgnoredAny;

use super::layout::{self, Folder};
use super::names::{
    ASIDE, DAMAGED, FINDINGS, FORMAT, MANIFEST, MANIFEST_HEADING, METADATA, SUITE, SUMMARY,
    test_number,
};
use super::{OutputError, xml};
use crate::formats::decode;

/// The files that hold JSON, and that a run writes anew.
const JSON_FILES: [&str; 5] =
    [FORMAT, SUMMARY, "findings-data.json", "report-data.json", "export-data.json"];

/// Whether `dir` is an output folder with a damaged file.
pub fn is_damaged(dir: &Path) -> bool {
    !Folder::new(dir).damaged().is_empty()
}

fn is_json(bytes: &[u8]) -> bool {
    serde_json::from_str::<IgnoredAny>(&decode(bytes)).is_ok()
}

/// Whether a file begins as the manifest does.
pub fn has_heading(bytes: &[u8]) -> bool {
    decode(bytes).starts_with(MANIFEST_HEADING)
}

/// The name that the test at this path in the folder has in its own mark.
pub fn marked_name(name: &str) -> Option<&str> {
    match name.split_once('/')? {
        (SUITE, file) => test_number(file).map(|_| file),
        (FINDINGS | ASIDE, file) if file.ends_with(".xml") => Some(name),
        _ => None,
    }
}

impl Folder {
    /// Whether some whole file shows that Slalom has written to the folder.
    pub(super) fn is_own(&self) -> bool {
        let holds =
            |name, is_own: fn(&[u8]) -> bool| self.bytes(name).is_some_and(|it| is_own(&it));
        holds(FORMAT, |bytes| layout::json(bytes)["format_version"].is_u64())
            || holds(METADATA, xml::is_own_metadata)
            || holds(MANIFEST, has_heading)
    }

    /// Whether the file of this name is there, and is not what such a file must be.
    fn is_broken(&self, name: &str) -> bool {
        let fails =
            |is_whole: &dyn Fn(&[u8]) -> bool| self.bytes(name).is_some_and(|it| !is_whole(&it));
        match (name, marked_name(name)) {
            (_, Some(marked)) => fails(&|bytes| !xml::is_broken_test(bytes, marked)),
            (MANIFEST, _) => fails(&|bytes| has_heading(bytes) && bytes.ends_with(b"\n")),
            (METADATA, _) => fails(&xml::is_whole_metadata),
            _ => JSON_FILES.contains(&name) && fails(&is_json),
        }
    }

    /// Whether the file of this name is one of Slalom's, and damaged.
    pub(super) fn is_damaged(&self, name: &str) -> bool {
        self.is_broken(name) && self.is_own()
    }

    /// The names of all damaged files.
    pub(super) fn damaged(&self) -> Vec<String> {
        if !self.is_own() {
            return Vec::new();
        }
        let tests = [SUITE, FINDINGS, ASIDE].into_iter().flat_map(|folder| self.names_in(folder));
        let fixed = JSON_FILES.into_iter().chain([MANIFEST, METADATA]).map(str::to_owned);
        let tests = tests.filter(|name| marked_name(name).is_some());
        fixed.chain(tests).filter(|name| self.is_broken(name)).collect()
    }

    /// Moves a file to [`DAMAGED`] if it is damaged. An empty one is removed.
    pub(super) fn move_if_damaged(&self, name: &str) -> Result<(), OutputError> {
        if !self.is_damaged(name) {
            return Ok(());
        }
        let (path, dir) = (self.path(name), self.path(DAMAGED));
        if path.metadata().is_ok_and(|file| file.len() == 0) {
            return layout::remove(&path);
        }
        if dir.symlink_metadata().is_ok_and(|kind| !kind.is_dir()) {
            return Err(OutputError::Foreign(dir));
        }
        let file = name.rsplit('/').next().unwrap_or(name);
        let mut target = dir.join(file);
        for number in 2.. {
            if !layout::exists(&target) {
                break;
            }
            target = dir.join(format!("{file}.{number}"));
        }
        fs::create_dir_all(&dir)
            .and_then(|()| fs::rename(&path, target))
            .map_err(|error| OutputError::io(&path, error))
    }
}
