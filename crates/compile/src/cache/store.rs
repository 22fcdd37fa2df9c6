//! The cache's folder: one file for each entry, within a bound on their size.
//!
//! It has no lock. An entry appears whole, by a rename, and its reader takes a copy. So any process
//! can replace or remove any entry at any time.

use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::key::{Digest, Key};

/// Ends the name of each entry, finished or not. No other file is ever removed.
const ENDING: &str = ".entry";
/// A file with a byte for each block that entries take, so that adding one lists no folder.
const USAGE: &str = "usage";
const BLOCK: u64 = 4096;

#[derive(Clone, Debug)]
pub struct Store {
    dir: PathBuf,
    /// The most blocks that entries may take.
    blocks: u64,
}

impl Store {
    /// Makes the folder if need be, and closes it to other users.
    pub fn open(dir: PathBuf, size: u64) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(&dir)?;
        let metadata = fs::metadata(&dir)?;
        if !is_own(&metadata) {
            return Err(io::Error::other("it belongs to another user"));
        }
        if metadata.mode() & 0o077 != 0 {
            fs::set_permissions(&dir, Permissions::from_mode(metadata.mode() & 0o700))?;
        }
        Ok(Self { dir, blocks: size / BLOCK })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    fn path(&self, key: Digest) -> PathBuf {
        self.dir.join(key.map(|byte| format!("{byte:02x}")).concat() + ENDING)
    }

    /// What this user has written under a key, unless it is damaged.
    pub fn read(&self, key: Digest) -> Option<Vec<u8>> {
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
        let mut file = File::options().read(true).custom_flags(flags).open(self.path(key)).ok()?;
        let metadata = file.metadata().ok()?;
        if !metadata.is_file() || !is_own(&metadata) || metadata.len() / BLOCK > self.blocks {
            return None;
        }
        let (mut sum, mut content) = (Digest::default(), Vec::new());
        file.read_exact(&mut sum).and_then(|()| file.read_to_end(&mut content)).ok()?;
        // The time of its last use decides when it is removed.
        let _ = file.set_modified(SystemTime::now());
        (checksum(key, &[&content]) == sum).then_some(content)
    }

    /// Writes the entry that these parts make.
    pub fn write(&self, key: Digest, parts: &[&[u8]]) -> io::Result<()> {
        let sum = checksum(key, parts);
        let parts = [&[&sum[..]], parts].concat();
        self.make_room(parts.iter().map(|part| part.len() as u64).sum::<u64>().div_ceil(BLOCK))?;
        let mut file = tempfile::Builder::new().suffix(ENDING).tempfile_in(&self.dir)?;
        parts.iter().try_for_each(|part| file.write_all(part))?;
        file.persist(self.path(key))?;
        Ok(())
    }

    /// Counts `blocks` more. If they do not fit, the entries that were used longest ago are removed
    /// until a quarter of the room will be free.
    fn make_room(&self, blocks: u64) -> io::Result<()> {
        if blocks > self.blocks / 2 {
            return Err(io::Error::other("a build would take more than half of its size"));
        }
        let mut usage =
            File::options().append(true).create(true).mode(0o600).open(self.dir.join(USAGE))?;
        let is_counted = usage.metadata()?.len() > 0;
        usage.write_all(&vec![0; blocks as usize])?;
        if is_counted && usage.metadata()?.len() <= self.blocks {
            return Ok(());
        }
        let describe = |entry: fs::DirEntry| {
            let is_entry = entry.file_name().as_encoded_bytes().ends_with(ENDING.as_bytes());
            let metadata = entry.metadata().ok().filter(|_| is_entry)?;
            Some((metadata.modified().ok()?, metadata.len().div_ceil(BLOCK), entry.path()))
        };
        let mut entries: Vec<_> = fs::read_dir(&self.dir)?.flatten().filter_map(describe).collect();
        entries.sort();
        let mut used = blocks + entries.iter().map(|entry| entry.1).sum::<u64>();
        for (_, blocks, path) in entries {
            if used <= self.blocks - self.blocks / 4 {
                break;
            }
            // Another process may have been quicker.
            let _ = fs::remove_file(path);
            used -= blocks;
        }
        usage.set_len(used)
    }
}

/// It has the key, so that an entry is of no use under another name.
fn checksum(key: Digest, parts: &[&[u8]]) -> Digest {
    Key::default().add(key).add_joined(parts).finish()
}

fn is_own(metadata: &Metadata) -> bool {
    // SAFETY: the call takes no arguments.
    metadata.uid() == unsafe { libc::geteuid() }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn store(blocks: u64) -> (Store, tempfile::TempDir) {
        let folder = tempfile::tempdir().unwrap();
        (Store::open(folder.path().join("cache"), blocks * BLOCK).unwrap(), folder)
    }

    #[test]
    fn an_entry_that_is_changed_cut_or_renamed_is_none() {
        let (store, _folder) = store(8);
        store.write([1; 32], &[b"ab", b"c"]).unwrap();
        assert_eq!(store.read([1; 32]).unwrap(), b"abc");
        let whole = fs::read(store.path([1; 32])).unwrap();
        fs::write(store.path([2; 32]), &whole).unwrap();
        assert_eq!(store.read([2; 32]), None);
        for place in 0..whole.len() {
            let mut changed = whole.clone();
            changed[place] ^= 1;
            for damaged in [&changed[..], &whole[..place]] {
                fs::write(store.path([1; 32]), damaged).unwrap();
                assert_eq!(store.read([1; 32]), None);
            }
        }
    }

    #[test]
    fn the_entries_that_were_used_longest_ago_make_room() {
        let (store, _folder) = store(8);
        fs::write(store.dir.join("notes"), "mine").unwrap();
        for number in 0..8 {
            store.write([number; 32], &[b"x"]).unwrap();
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(number.into());
            File::open(store.path([number; 32])).unwrap().set_modified(time).unwrap();
        }
        store.read([0; 32]).unwrap();
        store.write([8; 32], &[b"x"]).unwrap();
        let left: Vec<_> = (0..9).filter(|&number| store.path([number; 32]).exists()).collect();
        assert_eq!(left, [0, 4, 5, 6, 7, 8]);
        assert!(store.dir.join("notes").exists());
        assert!(store.write([9; 32], &[&[0; 5 * BLOCK as usize]]).is_err());
    }

    #[test]
    fn the_folder_is_closed_to_other_users() {
        let (store, _folder) = store(8);
        let mode = || fs::metadata(&store.dir).unwrap().mode() & 0o777;
        assert_eq!(mode(), 0o700);
        fs::set_permissions(&store.dir, Permissions::from_mode(0o777)).unwrap();
        Store::open(store.dir.clone(), 0).unwrap();
        assert_eq!(mode(), 0o700);
    }
}
