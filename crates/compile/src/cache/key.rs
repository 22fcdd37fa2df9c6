//! The hashes by which the cache knows things.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ReadCache};
use ring::digest::{Context, SHA256};

/// A SHA-256 hash.
pub type Digest = [u8; 32];

/// A hash of a list of byte strings.
#[derive(Clone)]
pub struct Key(Context);

impl Default for Key {
    fn default() -> Self {
        Self(Context::new(&SHA256))
    }
}

impl Key {
    pub fn add(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.add_joined(&[bytes.as_ref()])
    }

    pub fn add_text(&mut self, text: impl AsRef<OsStr>) -> &mut Self {
        self.add(text.as_ref().as_encoded_bytes())
    }

    /// Adds the one string that these parts make.
    pub fn add_joined(&mut self, parts: &[&[u8]]) -> &mut Self {
        self.0.update(&parts.iter().map(|part| part.len()).sum::<usize>().to_le_bytes());
        parts.iter().for_each(|part| self.0.update(part));
        self
    }

    pub fn finish(&self) -> Digest {
        let mut digest = Digest::default();
        digest.copy_from_slice(self.0.clone().finish().as_ref());
        digest
    }
}

/// What tells one build of a program or library from all others. A build ID is the linker's hash of
/// the file, and saves reading it.
pub fn identity(binary: &Path) -> io::Result<Digest> {
    let (file, mut key) = (ReadCache::new(File::open(binary)?), Key::default());
    match ElfFile64::<Endianness, _>::parse(&file).and_then(|elf| elf.build_id()) {
        Ok(Some(id)) => key.add(id),
        _ => key.add(fs::read(binary)?),
    };
    Ok(key.finish())
}
