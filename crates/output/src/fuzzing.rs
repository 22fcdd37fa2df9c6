//! The readers on bytes in memory, for fuzzers. Each says whether it accepts its input.

use std::io::Cursor;

use crate::formats::{dictionary, property, task, testcase};
use crate::seeds::Source;

/// Reads a task file, without looking for its sources.
pub fn task(bytes: &[u8]) -> bool {
    task::parse(bytes).is_ok()
}

/// Reads a property file.
pub fn property(bytes: &[u8]) -> bool {
    property::parse(bytes).is_ok()
}

/// Reads a test and its values.
pub fn test(bytes: &[u8]) -> bool {
    matches!(testcase::parse(bytes), Ok(testcase::Document::Test(_)))
}

/// Reads a dictionary.
pub fn dictionary(bytes: &[u8]) -> bool {
    dictionary::parse(bytes, u64::MAX).is_ok()
}

/// Reads a zip of tests.
pub fn zip(bytes: &[u8]) -> bool {
    let listing = Source::of_zip("suite.zip".as_ref(), Box::new(Cursor::new(bytes.to_vec())));
    listing.is_ok_and(|(mut zip, members)| members.iter().all(|one| zip.values(one).is_ok()))
}
