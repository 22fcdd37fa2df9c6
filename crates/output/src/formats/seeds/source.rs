//! One file, a folder or a zip, as a list of files.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use crate::formats::error::ReadError;
use crate::formats::limits::{ZIP_BYTES, check_size};
use crate::formats::text::open_file;
use crate::formats::tree;

/// A file of a [`Source`].
pub struct Member {
    /// Its path within the source.
    pub name: PathBuf,
    pub size: u64,
    /// Its place in a zip.
    index: usize,
}

/// Where seeds are read from.
pub struct Source {
    /// The folder or zip that the members' names are relative to.
    root: PathBuf,
    zip: Option<ZipArchive<BufReader<File>>>,
    unpacked: u64,
}

impl Source {
    /// Opens `path`, and lists its regular files that are not hidden, sorted by name.
    pub fn open(path: &Path) -> Result<(Self, Vec<Member>), ReadError> {
        let source = |root: &Path| Self { root: root.to_owned(), zip: None, unpacked: 0 };
        if path.is_dir() {
            let member = |file: PathBuf| {
                let size = file.metadata().ok().filter(|kind| kind.is_file())?.len();
                Some(Member { name: file.strip_prefix(path).ok()?.to_owned(), size, index: 0 })
            };
            return Ok((source(path), tree::files(path)?.into_iter().filter_map(member).collect()));
        }
        let failed = |error| ReadError::new(path, error);
        let file = open_file(path).map_err(failed)?;
        let size = file.metadata().map_err(failed)?.len();
        if !tree::has_ending(path, "zip") {
            let name = path.file_name().unwrap_or_default().into();
            return Ok((
                source(path.parent().unwrap_or(path)),
                vec![Member { name, size, index: 0 }],
            ));
        }

        check_size(size, ZIP_BYTES).map_err(|cause| ReadError::new(path, cause))?;
        let damaged = |error| ReadError::new(path, format_args!("cannot read the zip: {error}"));
        let mut zip = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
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
        Ok((Self { zip: Some(zip), ..source(path) }, members))
    }

    /// The path that messages give for a member.
    pub fn path(&self, member: &Member) -> PathBuf {
        self.root.join(&member.name)
    }

    /// The first `limit` bytes of a member.
    pub fn read(&mut self, member: &Member, limit: u64) -> Result<Vec<u8>, ReadError> {
        let (path, wanted) = (self.path(member), member.size.min(limit));
        let mut bytes = Vec::new();
        let Some(zip) = &mut self.zip else {
            bytes.reserve_exact(wanted as usize);
            let read = open_file(&path).and_then(|file| file.take(wanted).read_to_end(&mut bytes));
            return read.map(|_| bytes).map_err(|error| ReadError::new(&path, error));
        };
        self.unpacked += wanted;
        check_size(self.unpacked, ZIP_BYTES)
            .map_err(|cause| ReadError::new(&self.root, format!("unpacked, {cause}")))?;
        // Asking for one byte more gets to the end, where the checksum is compared.
        let mut unpack = || -> io::Result<usize> {
            zip.by_index(member.index)?.take(wanted + 1).read_to_end(&mut bytes)
        };
        unpack().map_err(|error| ReadError::new(&path, format!("cannot unpack it: {error}")))?;
        bytes.truncate(wanted as usize);
        bytes.shrink_to_fit();
        Ok(bytes)
    }
}
