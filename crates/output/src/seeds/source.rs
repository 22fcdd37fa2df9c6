//! One file, a folder or a zip, as a list of files.

use std::io::{self, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use slalom_model::Literal;
use zip::ZipArchive;

use crate::formats::limits::{TEST_BYTES, ZIP_BYTES, check_size};
use crate::formats::testcase::{self, Document};
use crate::formats::tree::{self, has_ending, is_xml};
use crate::formats::{ReadError, open_file};

/// A file of a [`Source`].
pub struct Member {
    /// Its path within the source.
    pub name: PathBuf,
    pub size: u64,
    /// Its place in a zip.
    index: usize,
}

pub trait Seekable: Read + Seek {}

impl<T: Read + Seek> Seekable for T {}

/// Where tests and seeds are read from. Nothing is unpacked to disk.
pub struct Source {
    /// The folder or zip that the members' names are relative to.
    root: PathBuf,
    zip: Option<ZipArchive<Box<dyn Seekable>>>,
    unpacked: u64,
}

/// A source, and its files that are not hidden, sorted by name.
pub type Listing = (Source, Vec<Member>);

/// Whether a file of a suite is one of its tests, to judge by its name.
pub fn may_be_test(name: &Path) -> bool {
    is_xml(name) && !name.ends_with("metadata.xml")
}

impl Source {
    /// Opens a folder, a zip, or any other file as a list of itself. A folder with no tests stands
    /// for its one zip, as Test-Comp tools deliver it. For a program that `takes_raw` files, a zip
    /// could be an input, so there only its name makes it a source.
    pub fn open(path: &Path, takes_raw: bool) -> Result<Listing, ReadError> {
        if !path.is_dir() {
            let metadata = open_file(path).and_then(|file| file.metadata());
            let size = metadata.map_err(|error| ReadError::new(path, error))?.len();
            let name = path.file_name().unwrap_or_default().into();
            let (mut source, member) =
                (Self::at(path.parent().unwrap_or(path)), Member { name, size, index: 0 });
            let is_zip = has_ending(path, "zip") || !takes_raw && source.read(&member, 2)? == b"PK";
            return if is_zip { Self::open_zip(path) } else { Ok((source, vec![member])) };
        }
        // What is named like a test is listed even if it is no regular file, so that reading it
        // says so.
        let member = |file: PathBuf| {
            let size = file.metadata().ok().filter(|kind| kind.is_file()).map(|kind| kind.len());
            let size = size.or(is_xml(&file).then_some(0))?;
            Some(Member { name: file.strip_prefix(path).ok()?.to_owned(), size, index: 0 })
        };
        let members: Vec<_> = tree::files(path)?.into_iter().filter_map(member).collect();
        let names = || members.iter().map(|member| member.name.as_path());
        let is_suite = |name: &&Path| {
            *name == Path::new("test-suite.zip") || !takes_raw && has_ending(name, "zip")
        };
        match Vec::from_iter(names().filter(is_suite))[..] {
            [zip] if !names().any(may_be_test) => Self::open_zip(&path.join(zip)),
            _ => Ok((Self::at(path), members)),
        }
    }

    fn open_zip(path: &Path) -> Result<Listing, ReadError> {
        let failed = |error| ReadError::new(path, error);
        let file = open_file(path).map_err(failed)?;
        let size = file.metadata().map_err(failed)?.len();
        check_size(size, ZIP_BYTES).map_err(|cause| ReadError::new(path, cause))?;
        Self::of_zip(path, Box::new(BufReader::new(file)))
    }

    /// Lists the zip that `bytes` hold, and that messages call `path`.
    pub fn of_zip(path: &Path, bytes: Box<dyn Seekable>) -> Result<Listing, ReadError> {
        let damaged = |error| ReadError::new(path, format_args!("cannot read the zip: {error}"));
        let mut zip = ZipArchive::new(bytes).map_err(damaged)?;
        tree::check_entries(path, zip.len())?;
        let mut members = Vec::new();
        for index in 0..zip.len() {
            let entry = zip.by_index_raw(index).map_err(damaged)?;
            let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
            let name: PathBuf = name.split('/').filter(|part| !["", "."].contains(part)).collect();
            if entry.is_file() && !name.ancestors().any(tree::is_hidden) {
                members.push(Member { name, size: entry.size(), index });
            }
        }
        members.sort_by(|a, b| a.name.as_os_str().cmp(b.name.as_os_str()));
        Ok((Self { zip: Some(zip), ..Self::at(path) }, members))
    }

    fn at(root: &Path) -> Self {
        Self { root: root.to_owned(), zip: None, unpacked: 0 }
    }

    /// The path that messages give for a member.
    pub fn path(&self, member: &Member) -> PathBuf {
        self.root.join(&member.name)
    }

    /// Refuses to unpack this many more bytes, if they would pass the limit.
    pub fn check_unpacking(&self, size: u64) -> Result<(), ReadError> {
        let total = if self.zip.is_some() { self.unpacked.saturating_add(size) } else { 0 };
        check_size(total, ZIP_BYTES)
            .map_err(|cause| ReadError::new(&self.root, format!("unpacked, {cause}")))
    }

    /// The first `limit` bytes of a member.
    pub fn read(&mut self, member: &Member, limit: u64) -> Result<Vec<u8>, ReadError> {
        let (path, wanted) = (self.path(member), member.size.min(limit));
        self.check_unpacking(wanted)?;
        let mut bytes = Vec::new();
        let Some(zip) = &mut self.zip else {
            bytes.reserve_exact(wanted as usize);
            let read = open_file(&path).and_then(|file| file.take(wanted).read_to_end(&mut bytes));
            return read.map(|_| bytes).map_err(|error| ReadError::new(&path, error));
        };
        self.unpacked += wanted;
        let mut unpack = || {
            // Asking for one byte more gets to the end, where the checksum is compared.
            let count = zip.by_index(member.index)?.take(wanted + 1).read_to_end(&mut bytes)?;
            match count as u64 == member.size.min(wanted + 1) {
                true => Ok(()),
                false => Err(io::Error::other("its size is not the one that the zip states")),
            }
        };
        unpack().map_err(|error| ReadError::new(&path, format!("cannot unpack it: {error}")))?;
        bytes.truncate(wanted as usize);
        bytes.shrink_to_fit();
        Ok(bytes)
    }

    /// The values of a member that is XML, unless that is another document than a test.
    pub fn values(&mut self, member: &Member) -> Result<Option<Vec<Literal>>, ReadError> {
        let path = self.path(member);
        check_size(member.size, TEST_BYTES).map_err(|cause| ReadError::new(&path, cause))?;
        match testcase::parse(&self.read(member, TEST_BYTES)?) {
            Ok(Document::Test(values)) => Ok(Some(values)),
            Ok(Document::Other(_)) => Ok(None),
            Err(problem) => Err(problem.in_file(&path)),
        }
    }
}
