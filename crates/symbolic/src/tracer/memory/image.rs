//! What an executable's global variables hold when a run starts.

use std::error::Error;
use std::ops::Range;
use std::path::Path;

use object::{Object, ObjectSegment};

/// The most bytes of a segment that are read from the running program.
const MAX_UPDATED: u64 = 32 << 20;

/// The segments of an executable that is not position-independent.
#[derive(Default)]
pub struct Image {
    /// The addresses of each, and its first bytes. The rest are zero.
    segments: Vec<(Range<u64>, Vec<u8>)>,
}

impl Image {
    pub fn read(path: &Path) -> Result<Self, Box<dyn Error>> {
        let bytes = std::fs::read(path)?;
        let mut segments = Vec::new();
        for segment in object::File::parse(&bytes[..])?.segments() {
            let addresses = segment.address()..segment.address().saturating_add(segment.size());
            segments.push((addresses, segment.data()?.to_vec()));
        }
        Ok(Self { segments })
    }

    /// Takes in what the program's set-up has written, through a function that reads its memory.
    pub fn update(&mut self, read: impl Fn(u64, &mut [u8]) -> bool) {
        // The variables are in the segment that ends in zeroes.
        for (addresses, bytes) in
            self.segments.iter_mut().filter(|one| one.0.end - one.0.start > one.1.len() as u64)
        {
            let size = (addresses.end - addresses.start).min(MAX_UPDATED) as usize;
            let mut present = vec![0; size.max(bytes.len())];
            if read(addresses.start, &mut present) {
                *bytes = present;
            }
        }
    }

    pub fn byte(&self, address: u64) -> Option<u8> {
        let (addresses, bytes) = self.segments.iter().find(|one| one.0.contains(&address))?;
        Some(bytes.get((address - addresses.start) as usize).copied().unwrap_or(0))
    }
}
