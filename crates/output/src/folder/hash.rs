//! The hashes by which Slalom knows a file again.

use std::fmt;
use std::io::{self, BufWriter, Read, Write};

use sha2::{Digest, Sha256};

/// A SHA-256 hash. It prints in hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hash([u8; 32]);

impl Hash {
    /// The hash of all that `write` writes.
    pub fn of(write: impl FnOnce(&mut BufWriter<Hasher>) -> io::Result<()>) -> io::Result<Self> {
        let mut out = BufWriter::new(Hasher(Sha256::new()));
        write(&mut out)?;
        Ok(Self(out.into_inner()?.0.finalize().into()))
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    pub fn of_reader(mut reader: impl Read) -> io::Result<Self> {
        Self::of(|out| io::copy(&mut reader, out).map(drop))
    }

    /// Reads a hash as it prints.
    pub fn parse(text: &str) -> Option<Self> {
        let mut bytes = [0; 32];
        for (index, byte) in bytes.iter_mut().enumerate() {
            *byte = u8::from_str_radix(text.get(2 * index..2 * index + 2)?, 16).ok()?;
        }
        (text.len() == 64).then_some(Self(bytes))
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// The writer behind [`Hash::of`].
pub struct Hasher(Sha256);

impl Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
