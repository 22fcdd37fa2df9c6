//! The files of an output folder: their names, whose they are, and how one is written whole.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use super::{FORMAT_VERSION, OutputError, xml};
use crate::formats::{is_xml, open_file};

pub const FORMAT: &str = "slalom-format.json";
pub const SUMMARY: &str = "summary.json";
pub const SUITE: &str = "test-suite";
pub const LEDGER: &str = "slalom-files.sha256";
pub const METADATA: &str = "test-suite/metadata.xml";
/// The folder of the findings' inputs.
pub const FINDINGS: &str = "findings";
/// Where a file is until it is whole, and where `test-suite` is until it has its metadata.
const PARTIAL_FILE: &str = ".slalom-partial";
const PARTIAL_SUITE: &str = ".slalom-partial-suite";

/// How much of a file is read to see whose it is. No summary comes near this.
const INSPECTED_BYTES: u64 = 64 << 20;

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

/// The paths of an output folder.
#[derive(Clone, Debug)]
pub struct Folder {
    root: PathBuf,
    suite: PathBuf,
}

/// The file name of a test.
pub fn test_name(number: u64) -> String {
    format!("test-{number:06}.xml")
}

/// The number in the file name of a test.
pub fn test_number(name: &str) -> Option<u64> {
    let number: u32 = name.strip_prefix("test-")?.strip_suffix(".xml")?.parse().ok()?;
    Some(number.into()).filter(|&number| test_name(number) == name)
}

/// Whether a file beside the suite may have this name, which then stays inside the folder.
pub fn is_extra_name(name: &str) -> bool {
    let is_plain = |part: &str| {
        (1..=255).contains(&part.len())
            && !part.starts_with('.')
            && !part.contains(|c: char| c.is_control() || c == '\\')
    };
    let first = name.split('/').next().unwrap_or_default();
    name.split('/').all(is_plain) && ![FORMAT, SUMMARY, SUITE, LEDGER].contains(&first)
}

impl Folder {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), suite: root.join(SUITE) }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn extra(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn ledger(&self) -> PathBuf {
        self.root.join(LEDGER)
    }

    pub fn suite_dir(&self) -> &Path {
        &self.suite
    }

    pub fn test(&self, number: u64) -> PathBuf {
        self.suite.join(test_name(number))
    }

    pub fn summary(&self) -> PathBuf {
        self.root.join(SUMMARY)
    }

    /// Makes the folder if need be, and locks it until the result is dropped or the process dies.
    pub fn lock(&self) -> Result<File, OutputError> {
        let failed = |error| OutputError::io(&self.root, error);
        match fs::create_dir_all(&self.root) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                return Err(OutputError::Foreign(self.root.clone()));
            }
            result => result.map_err(failed)?,
        }
        let lock = File::open(&self.root).map_err(failed)?;
        // A run that was just killed, or a child that it had just forked, lets go within moments.
        for _ in 0..30 {
            match lock.try_lock() {
                Ok(()) => return Ok(lock),
                Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(10)),
                Err(TryLockError::Error(error)) => return Err(failed(error)),
            }
        }
        Err(OutputError::Locked(self.root.clone()))
    }

    /// Whether the folder states its format. One that is too new is an error.
    pub fn check_version(&self) -> Result<bool, OutputError> {
        if self.is_damaged(FORMAT) {
            return Ok(true);
        }
        let path = self.root.join(FORMAT);
        let Some(bytes) = inspect(&path)? else { return Ok(false) };
        self.check_stated_version(&path, &json(&bytes))?;
        Ok(true)
    }

    fn check_stated_version(
        &self,
        path: &Path,
        json: &serde_json::Value,
    ) -> Result<(), OutputError> {
        match json["format_version"].as_u64() {
            None => Err(OutputError::Foreign(path.to_owned())),
            Some(version) if version > FORMAT_VERSION.into() => {
                Err(OutputError::TooNew(self.root.clone(), version))
            }
            Some(_) => Ok(()),
        }
    }

    /// Lists the folder without changing it. Fails if Slalom would have to write over a file that
    /// is not its own.
    pub fn survey(&self) -> Result<Contents, OutputError> {
        let states_version = self.check_version()?;
        let mut contents = Contents::default();
        if self.is_damaged(SUMMARY) {
            contents.has_summary = true;
        } else if let Some(bytes) = inspect(&self.summary())? {
            let summary = json(&bytes);
            if !states_version && summary.get("stop_reason").is_none() {
                return Err(OutputError::Foreign(self.summary()));
            }
            self.check_stated_version(&self.summary(), &summary)?;
            contents.has_summary = true;
        }
        if !exists(&self.suite) {
            return Ok(contents);
        }
        if !self.suite.is_dir() {
            return Err(OutputError::Foreign(self.suite.clone()));
        }
        let metadata = self.root.join(METADATA);
        let is_foreign = inspect(&metadata)?.is_some_and(|bytes| !xml::is_own_metadata(&bytes));
        if is_foreign && !self.is_damaged(METADATA) {
            return Err(OutputError::Foreign(metadata));
        }
        let failed = |error| OutputError::io(&self.suite, error);
        for entry in fs::read_dir(&self.suite).map_err(failed)? {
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

    /// Clears the file that a killed process was writing.
    pub fn clear_partial(&self) -> Result<(), OutputError> {
        remove(&self.root.join(PARTIAL_FILE))
    }

    /// Clears what a killed run was writing, and states the format.
    pub fn claim(&self) -> Result<(), OutputError> {
        self.clear_partial()?;
        self.move_if_damaged(FORMAT)?;
        self.write(&self.root.join(FORMAT), |out| {
            writeln!(out, "{{\"format_version\": {FORMAT_VERSION}}}")
        })
    }

    /// Writes `metadata.xml`. If there is no suite yet, the two appear in one step.
    pub fn write_metadata(&self, text: &str) -> Result<(), OutputError> {
        let write =
            |dir: &Path| self.write(&dir.join("metadata.xml"), |o| o.write_all(text.as_bytes()));
        if exists(&self.suite) {
            return write(&self.suite);
        }
        let partial = self.root.join(PARTIAL_SUITE);
        let failed = |error| OutputError::io(&self.suite, error);
        if partial.is_symlink() {
            return Err(OutputError::Foreign(partial));
        }
        fs::create_dir_all(&partial).map_err(failed)?;
        write(&partial)?;
        fs::rename(&partial, &self.suite).map_err(failed)
    }

    /// Gives `path` what `content` writes: all of it, or else `path` stays as it was.
    pub fn write(
        &self,
        path: &Path,
        content: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<(), OutputError> {
        let partial = self.root.join(PARTIAL_FILE);
        let write = || {
            let mut out = BufWriter::with_capacity(64 << 10, File::create_new(&partial)?);
            content(&mut out)?;
            out.into_inner()?;
            fs::rename(&partial, path)
        };
        write().map_err(|error| {
            // The first failure is the one to report, and the next run clears what is left.
            let _ = fs::remove_file(&partial);
            OutputError::io(path, error)
        })
    }
}

/// Whether anything has this name, be it only a broken link.
pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Removes a file if it is there.
pub fn remove(path: &Path) -> Result<(), OutputError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(OutputError::io(path, error)),
        _ => Ok(()),
    }
}

/// The number of the test at `path`, if Slalom wrote it there.
fn own_test(path: &Path) -> io::Result<Option<u64>> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match test_number(&name) {
        Some(number) if path.is_file() => Ok(xml::own_body(path, &name)?.map(|_| number)),
        _ => Ok(None),
    }
}

/// The bytes of a file with one of Slalom's names, if there is one. An empty file, such as a
/// power cut leaves, holds nothing to lose and counts as none.
pub fn inspect(path: &Path) -> Result<Option<Vec<u8>>, OutputError> {
    if !exists(path) {
        return Ok(None);
    }
    if !path.is_file() {
        return Err(OutputError::Foreign(path.to_owned()));
    }
    let mut bytes = Vec::new();
    open_file(path)
        .and_then(|file| file.take(INSPECTED_BYTES).read_to_end(&mut bytes))
        .map_err(|error| OutputError::io(path, error))?;
    Ok((!bytes.is_empty()).then_some(bytes))
}

/// The JSON in `bytes`, or null.
pub fn json(bytes: &[u8]) -> serde_json::Value {
    serde_json::from_slice(without_bom(bytes)).unwrap_or_default()
}

/// UTF-8 text without the byte order mark that an editor may have added.
pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)
}
