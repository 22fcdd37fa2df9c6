//! Finds the tests in a file, a folder or a zip.

use std::io::{Cursor, Read};
use std::path::Path;

use super::source::{Listing, Source};
use crate::folder::{Folder, check_version};
use crate::formats::limits::{TEST_BYTES, VALUES};
use crate::formats::tree::{has_ending, is_xml};
use crate::formats::{ReadError, TestFile, open_file, read_test};

/// Reads one test, or all those in a folder, an output folder or a zip, sorted by name.
pub fn read_tests(path: &Path) -> Result<Vec<TestFile>, ReadError> {
    if !path.is_dir() {
        let mut magic = [0; 2];
        let _ = open_file(path).and_then(|mut file| file.read_exact(&mut magic));
        return match &magic {
            b"PK" => tests_in(path, Source::open_zip(path)?),
            _ => Ok(vec![read_test(path, TEST_BYTES)?]),
        };
    } else if is_output_folder(path)? {
        return tests_in(path, Source::open_folder(path, Folder::new(path).suite_dir())?);
    }
    let (source, members) = Source::open_folder(path, path)?;
    let zips = members.iter().filter(|member| has_ending(&member.name, "zip"));
    let zips: Vec<_> = zips.map(|member| source.path(member)).collect();
    let (tests, has_metadata) = read_all(path, (source, members))?;
    match &zips[..] {
        // Test-Comp tools deliver a folder that holds `test-suite.zip`.
        [zip] if tests.is_empty() => read_tests(zip),
        _ => require_suite(path, (tests, has_metadata)),
    }
}

/// Reads the tests of a zip in memory.
pub fn read_zip(bytes: Vec<u8>) -> Result<Vec<TestFile>, ReadError> {
    let path = Path::new("suite.zip");
    tests_in(path, Source::of_zip(path, Box::new(Cursor::new(bytes)))?)
}

/// Whether Slalom wrote a folder. One whose format is too new is an error.
pub fn is_output_folder(path: &Path) -> Result<bool, ReadError> {
    check_version(&Folder::new(path)).map_err(|error| ReadError::new(path, error))
}

fn tests_in(path: &Path, listing: Listing) -> Result<Vec<TestFile>, ReadError> {
    require_suite(path, read_all(path, listing)?)
}

/// The tests among the XML files, and whether one of those is a suite's metadata.
fn read_all(path: &Path, listing: Listing) -> Result<(Vec<TestFile>, bool), ReadError> {
    let (mut source, mut members) = listing;
    let has_metadata = members.iter().any(|member| member.name.ends_with("metadata.xml"));
    members.retain(|member| is_xml(&member.name) && !member.name.ends_with("metadata.xml"));
    source
        .check_unpacking(members.iter().map(|member| member.size).fold(0, u64::saturating_add))?;
    let (mut tests, mut count) = (Vec::new(), 0);
    for member in &members {
        let Some(values) = source.values(member)? else { continue };
        count += values.len();
        if count > VALUES {
            return Err(ReadError::new(path, format!("it holds more than {VALUES} values")));
        }
        tests.push(TestFile { name: member.name.to_string_lossy().into_owned(), values });
    }
    Ok((tests, has_metadata))
}

/// A suite may be empty, but a place with no trace of one is most likely the wrong place.
fn require_suite(path: &Path, found: (Vec<TestFile>, bool)) -> Result<Vec<TestFile>, ReadError> {
    let cause = "it holds no Test-Comp tests, which are .xml files with a <testcase>";
    match found {
        (tests, false) if tests.is_empty() => Err(ReadError::new(path, cause)),
        (tests, _) => Ok(tests),
    }
}
