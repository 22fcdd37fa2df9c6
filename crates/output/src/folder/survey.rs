//! Looks at a folder before it is used: its format, and which of its files are Slalom's.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::layout::{Folder, exists, inspect, json, write_whole};
use super::names::{FORMAT, FORMAT_VERSION, METADATA, SUMMARY, test_number};
use super::{OutputError, xml};
use crate::formats::tree::is_xml;

/// What a folder held when it was opened.
#[derive(Debug, Default)]
pub struct Contents {
    /// The numbers of Slalom's own tests, sorted.
    pub tests: Vec<u64>,
    /// The other XML files in the suite, sorted.
    pub others: Vec<PathBuf>,
    /// Whether there is a summary.
    pub has_summary: bool,
}

/// Whether the folder states its format. One that is too new is an error.
pub fn check_version(folder: &Folder) -> Result<bool, OutputError> {
    if folder.is_damaged(FORMAT) {
        return Ok(true);
    }
    let path = folder.path(FORMAT);
    let Some(bytes) = inspect(&path)? else { return Ok(false) };
    check_stated_version(folder, &path, &json(&bytes))?;
    Ok(true)
}

fn check_stated_version(
    folder: &Folder,
    path: &Path,
    json: &serde_json::Value,
) -> Result<(), OutputError> {
    match json["format_version"].as_u64() {
        None => Err(OutputError::Foreign(path.to_owned())),
        Some(version) if version > FORMAT_VERSION.into() => {
            Err(OutputError::TooNew(folder.root().to_owned(), version))
        }
        Some(_) => Ok(()),
    }
}

/// Lists the folder without changing it. Fails if Slalom would have to write over a file that
/// is not its own.
pub fn survey(folder: &Folder) -> Result<Contents, OutputError> {
    let states_version = check_version(folder)?;
    let mut contents = Contents::default();
    if folder.is_damaged(SUMMARY) {
        contents.has_summary = true;
    } else if let Some(bytes) = inspect(&folder.path(SUMMARY))? {
        let summary = json(&bytes);
        if !states_version && summary.get("stop_reason").is_none() {
            return Err(OutputError::Foreign(folder.path(SUMMARY)));
        }
        check_stated_version(folder, &folder.path(SUMMARY), &summary)?;
        contents.has_summary = true;
    }
    if !exists(folder.suite_dir()) {
        return Ok(contents);
    }
    if !folder.suite_dir().is_dir() {
        return Err(OutputError::Foreign(folder.suite_dir().to_owned()));
    }
    let metadata = folder.path(METADATA);
    let is_foreign = inspect(&metadata)?.is_some_and(|bytes| !xml::is_own_metadata(&bytes));
    if is_foreign && !folder.is_damaged(METADATA) {
        return Err(OutputError::Foreign(metadata));
    }
    let failed = |error| OutputError::io(folder.suite_dir(), error);
    for entry in fs::read_dir(folder.suite_dir()).map_err(failed)? {
        let path = entry.map_err(failed)?.path();
        match own_test(&path).map_err(|error| OutputError::io(&path, error))? {
            Some(number) => contents.tests.push(number),
            None if is_xml(&path) && path != metadata => contents.others.push(path),
            None => {}
        }
    }
    contents.tests.sort_unstable();
    contents.others.sort_unstable();
    Ok(contents)
}

/// States the format.
pub fn claim(folder: &Folder) -> Result<(), OutputError> {
    folder.move_if_damaged(FORMAT)?;
    write_whole(folder.root(), &folder.path(FORMAT), |out| {
        writeln!(out, "{{\"format_version\": {FORMAT_VERSION}}}")
    })
}

/// The number of the test at `path`, if Slalom wrote it there.
fn own_test(path: &Path) -> io::Result<Option<u64>> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match test_number(&name) {
        Some(number) if path.is_file() => Ok(xml::own_body(path, &name)?.map(|_| number)),
        _ => Ok(None),
    }
}
