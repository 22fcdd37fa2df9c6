//! Knows Slalom's files by what they hold, for when the list of them has lost lines.
//!
//! Sources are left out. Users edit them, and only the list can tell whether they have.

use slalom_model::{Entry, Stream};

use super::hash::Hash;
use super::layout::Folder;
use super::manifest::Manifest;
use super::names::{ASIDE, CORPUS, FINDINGS, SUITE, is_extra_name, stream_name};
use super::xml;
use crate::formats::{Seed, read_test};

/// The files at the top of the folder, and how each begins.
const STARTS: [(&str, &str); 5] = [
    ("findings-data.json", "{\"slalom_findings\":"),
    ("report-data.json", "{\"format_version\":1,\"invocation\":"),
    ("export-data.json", "{\"directory\":"),
    ("report.html", "<!doctype html>\n<!-- Slalom report -->"),
    ("coverage.lcov", "TN:slalom\n"),
];

/// The streams that a program can have together.
const STREAMS: [Stream; 3] = [Stream::Argv, Stream::File, Stream::Stdin];

/// Lists the files that Slalom wrote and that `manifest` lacks.
pub fn add_unlisted(folder: &Folder, manifest: &mut Manifest) {
    let streams = STREAMS.map(|stream| format!("{CORPUS}/{}", stream_name(stream)));
    let subfolders = [FINDINGS, ASIDE, CORPUS].into_iter().chain(streams.iter().map(|it| &**it));
    let below = subfolders.flat_map(|subfolder| folder.names_in(subfolder));
    for name in STARTS.iter().map(|(name, _)| (*name).to_owned()).chain(below) {
        if manifest.hashes(&name).is_empty()
            && is_extra_name(&name)
            && let Some(bytes) = own_bytes(folder, &name)
        {
            manifest.settle(&name, Some(Hash::of_bytes(&bytes)));
        }
    }
}

/// The bytes of a file, if they are Slalom's.
fn own_bytes(folder: &Folder, name: &str) -> Option<Vec<u8>> {
    if let Some((_, start)) = STARTS.iter().find(|(known, _)| *known == name) {
        return folder.bytes(name).filter(|bytes| bytes.starts_with(start.as_bytes()));
    }
    if name.starts_with(CORPUS) {
        let test = format!("{}.xml", name.rsplit('/').next()?);
        return raw_bytes(folder, name, &format!("{SUITE}/{test}"), &test);
    }
    if let Some(stem) = name.strip_suffix(".bin") {
        let test = format!("{stem}.xml");
        return raw_bytes(folder, name, &test, &test);
    }
    folder.bytes(name).filter(|bytes| bytes.starts_with(xml::head(name).as_bytes()))
}

/// The bytes of a raw file, if they are a stream of the `test` that Slalom wrote as `marked`.
fn raw_bytes(folder: &Folder, name: &str, test: &str, marked: &str) -> Option<Vec<u8>> {
    let path = folder.path(test);
    xml::own_body(&path, marked).ok()??;
    let seed = Seed::of_test(read_test(&path, u64::MAX).ok()?, &Entry(STREAMS.into()), u32::MAX);
    folder.bytes(name).filter(|bytes| seed.streams.contains(bytes))
}
