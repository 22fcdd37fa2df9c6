//! The part of shared memory that a target writes, and may change at any moment.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::protocol::{self, Report};

/// The memory that a target writes.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// All that comes before the log: the report, the results, the notices and the faults.
    pub header: &'a [AtomicU32],
    pub log: &'a [[AtomicU64; 3]],
    /// A byte for each segment of code.
    pub hits: &'a [AtomicU64],
}

impl View<'_> {
    /// A copy of some of the header. `offset` and `size` are multiples of four.
    pub fn bytes(&self, offset: usize, size: usize) -> Option<Vec<u8>> {
        let words = self.header.get(offset / 4..(offset + size) / 4)?;
        Some(words.iter().flat_map(|word| word.load(Relaxed).to_le_bytes()).collect())
    }

    /// Adds the segments that have been entered to `segments`, and forgets them.
    pub fn take_hits(&self, segments: &mut Vec<u32>) {
        for (word, first) in self.hits.iter().zip((0..).step_by(8)) {
            let bytes = word.load(Relaxed).to_le_bytes();
            if bytes != [0; 8] {
                word.store(0, Relaxed);
                segments.extend((first..).zip(bytes).filter(|hit| hit.1 != 0).map(|hit| hit.0));
            }
        }
    }

    pub fn report(&self, word: Report) -> Option<u32> {
        Some(self.header.get(word as usize)?.load(Relaxed))
    }

    #[inline]
    pub fn result(&self, index: usize) -> Option<[u32; 4]> {
        let words = self.header.get(protocol::RESULTS / 4 + 4 * index..)?.first_chunk()?;
        Some(words.each_ref().map(|word| word.load(Relaxed)))
    }
}
