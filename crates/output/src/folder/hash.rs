//! The hashes by which Slalom knows a file again.

use std::fmt;
use std::fs::File;
use std::io::{self, BufWriter, Read};
use std::path::PathBuf;

use digest_io::IoWrapper;
use hex::FromHex;
use sha2::{Digest, Sha256};

/// A SHA-256 hash. It prints in hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hash([u8; 32]);

impl Hash {
    /// The hash of all that `write` writes.
    pub fn of(
        write: impl FnOnce(&mut BufWriter<IoWrapper<Sha256>>) -> io::Result<()>,
    ) -> io::Result<Self> {
        let mut out = BufWriter::new(IoWrapper(Sha256::new()));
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
        FromHex::from_hex(text).ok().map(Self)
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

/// The hash of some files together, as text.
pub fn digest<'a>(files: impl Iterator<Item = &'a PathBuf>) -> io::Result<String> {
    let hash = |file| Ok(Hash::of_reader(File::open(file)?)?.to_string());
    let hashes: String = files.map(hash).collect::<io::Result<_>>()?;
    Ok(Hash::of_bytes(hashes.as_bytes()).to_string())
}
