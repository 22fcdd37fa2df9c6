//! Finding the tests in a file, a folder or a zip.

use std::io::{self, BufReader, Read, Seek};
use std::path::Path;

use slalom_model::Literal;
use zip::ZipArchive;

use super::error::{Problem, ReadError, quote};
use super::limits::{TEST_BYTES, VALUES, ZIP_BYTES, check_size};
use super::testcase::{self, Document};
use super::text::{open_file, read_bytes};
use super::tree::{self, has_ending};
use crate::folder::Folder;

/// One test that was read.
#[derive(Clone, Debug, PartialEq)]
pub struct TestFile {
    /// Its path within the folder or zip that was read, or else its file name.
    pub name: String,
    /// Its values, in the order in which the program reads them.
    pub values: Vec<Literal>,
}

/// Reads one test, or all those in a folder, an output folder or a zip, sorted by name.
pub fn read_tests(path: &Path) -> Result<Vec<TestFile>, ReadError> {
    let failed = |error| ReadError::new(path, error);
    if path.is_dir() {
        return read_folder(path);
    }
    let mut file = open_file(path).map_err(failed)?;
    let mut magic = [0; 2];
    if file.read_exact(&mut magic).is_ok() && magic == *b"PK" {
        let size = file.metadata().map_err(failed)?.len();
        check_size(size, ZIP_BYTES).map_err(|cause| ReadError::new(path, cause))?;
        return read_zip(path, BufReader::new(file));
    }
    Ok(vec![read_test(path, TEST_BYTES)?])
}

/// Reads a file of at most `limit` bytes that must be a test.
pub fn read_test(path: &Path, limit: u64) -> Result<TestFile, ReadError> {
    match testcase::parse(&read_bytes(path, limit)?).map_err(|problem| problem.in_file(path))? {
        Document::Test(values) => {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            Ok(TestFile { name, values })
        }
        Document::Other(root) => {
            let cause = format!("expected a <testcase>, but its root element is {}", quote(&root));
            Err(ReadError::new(path, cause))
        }
    }
}

/// Whether a file's name allows it to be a test. Editors and macOS leave hidden twins of files.
pub fn is_xml(path: &Path) -> bool {
    has_ending(path, "xml")
}

fn read_folder(root: &Path) -> Result<Vec<TestFile>, ReadError> {
    let folder = Folder::new(root);
    let is_output = folder.check_version().map_err(|error| ReadError::new(root, error))?;
    let (mut found, mut zips) = (Found::new(root), Vec::new());
    for path in tree::files(if is_output { folder.suite_dir() } else { root })? {
        if is_xml(&path) {
            let name = path.strip_prefix(root).unwrap_or(&path).to_string_lossy();
            found.add(&name, &read_bytes(&path, TEST_BYTES)?)?;
        } else if has_ending(&path, "zip") {
            zips.push(path);
        }
    }
    // Test-Comp tools deliver a folder that holds `test-suite.zip`.
    if let ([zip], true) = (zips.as_slice(), found.tests.is_empty() && !is_output) {
        return read_tests(zip);
    }
    found.finish()
}

/// Reads the tests of the zip at `path` from `source`. Nothing is unpacked to disk.
pub fn read_zip(path: &Path, source: impl Read + Seek) -> Result<Vec<TestFile>, ReadError> {
    let damaged = |error| ReadError::new(path, format_args!("cannot read the zip: {error}"));
    let mut zip = ZipArchive::new(source).map_err(damaged)?;
    let mut found = Found::new(path);
    tree::check_entries(path, zip.len())?;

    // Sizes are checked before anything is unpacked, and each entry is then held to its own.
    let mut wanted = Vec::new();
    let mut total = 0;
    for index in 0..zip.len() {
        let entry = zip.by_index_raw(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
        if entry.is_file() && is_xml(Path::new(&name)) {
            let too_large = |path, cause| ReadError::new(path, format!("unpacked, {cause}"));
            let inner = found.path_of(&name);
            check_size(entry.size(), TEST_BYTES).map_err(|cause| too_large(&inner, cause))?;
            total += entry.size();
            wanted.push((index, name, entry.size()));
        }
    }
    check_size(total, ZIP_BYTES)
        .map_err(|cause| ReadError::new(path, format!("unpacked, {cause}")))?;

    for (index, name, size) in wanted {
        let mut unpack = || {
            let mut bytes = Vec::new();
            zip.by_index(index)?.take(size + 1).read_to_end(&mut bytes)?;
            match bytes.len() as u64 == size {
                true => Ok(bytes),
                false => Err(io::Error::other("its size is not the one that the zip states")),
            }
        };
        let bytes = unpack().map_err(|error| {
            ReadError::new(&found.path_of(&name), format_args!("cannot unpack it: {error}"))
        })?;
        found.add(&name, &bytes)?;
    }
    found.finish()
}

/// The tests found so far in a folder or zip.
struct Found<'a> {
    root: &'a Path,
    tests: Vec<TestFile>,
    values: usize,
    has_metadata: bool,
}

impl<'a> Found<'a> {
    fn new(root: &'a Path) -> Self {
        Self { root, tests: Vec::new(), values: 0, has_metadata: false }
    }

    fn path_of(&self, name: &str) -> std::path::PathBuf {
        self.root.join(name.trim_start_matches('/'))
    }

    /// Takes an XML file, which need not be a test.
    fn add(&mut self, name: &str, bytes: &[u8]) -> Result<(), ReadError> {
        if Path::new(name).ends_with("metadata.xml") {
            self.has_metadata = true;
            return Ok(());
        }
        let in_file = |problem: Problem| problem.in_file(&self.path_of(name));
        if let Document::Test(values) = testcase::parse(bytes).map_err(in_file)? {
            self.values += values.len();
            self.tests.push(TestFile { name: name.to_owned(), values });
        }
        if self.values > VALUES {
            return Err(ReadError::new(self.root, format!("it holds more than {VALUES} values")));
        }
        Ok(())
    }

    /// A suite may be empty, but a place with no trace of one is most likely the wrong place.
    fn finish(mut self) -> Result<Vec<TestFile>, ReadError> {
        if self.tests.is_empty() && !self.has_metadata {
            let cause = "it holds no Test-Comp tests, which are .xml files with a <testcase>";
            return Err(ReadError::new(self.root, cause));
        }
        self.tests.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(self.tests)
    }
}
