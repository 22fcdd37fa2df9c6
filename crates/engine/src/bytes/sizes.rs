//! Numbers that count some of an input's bytes, and that follow when bytes are inserted or removed.

use std::ops::Range;

use crate::numbers::{Stored, low};

/// A binary number that holds a size or an offset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SizeField {
    pub stored: Stored,
    /// How many low bits of it hold something else.
    pub shift: u32,
    /// The bytes that it counts. Those of an offset come before the place that it points at.
    pub counted: Range<usize>,
}

impl SizeField {
    /// Counts `more` bytes than before. `None` if the number cannot hold that many.
    pub fn add(&self, content: &mut [u8], more: isize) -> Option<()> {
        content.get(self.stored.range.clone())?;
        let value = self.stored.read(content).checked_add_signed((more as i64) << self.shift)?;
        (low(value, 8 * self.stored.range.len() as u32) == value).then(|| {
            let bytes = self.stored.spell(content, value);
            content[self.stored.range.clone()].copy_from_slice(&bytes);
        })
    }

    /// Follows an edit of `content` that has put `length` bytes in the place of `old`. `None` if
    /// that has destroyed the field.
    pub fn follow(&mut self, content: &mut [u8], old: &Range<usize>, length: usize) -> Option<()> {
        let growth = length as isize - old.len() as isize;
        if growth == 0 {
            return Some(());
        }
        let (field, before) = (self.stored.range.clone(), self.counted.len());
        if old.end <= field.start {
            let moved = |at: usize| at.saturating_add_signed(growth);
            self.stored.range = moved(field.start)..moved(field.end);
        } else if old.start < field.end {
            return None;
        }
        // Bytes that are inserted at either end are counted.
        let moved = |at: usize, stays: bool| match stays {
            true => at,
            false => at.max(old.end).saturating_add_signed(growth),
        };
        let Range { start, end } = self.counted;
        self.counted = moved(start, start <= old.start)
            ..moved(end, end < old.start || (end == old.start && !old.is_empty()));
        self.add(content, self.counted.len() as isize - before as isize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numbers::replace;

    /// An edit of a size of 3 above a flag, with bytes on both sides.
    fn edited(old: Range<usize>, with: &[u8]) -> Option<Vec<u8>> {
        let mut content = b"<\x07abc>".to_vec();
        let mut field = SizeField { stored: Stored::byte(1), shift: 1, counted: 2..5 };
        replace(&mut content, old.clone(), with);
        field.follow(&mut content, &old, with.len()).map(|()| content)
    }

    #[test]
    fn a_size_follows_the_edits_of_its_own_bytes_alone() {
        assert_eq!(edited(2..2, b"x").unwrap(), b"<\x09xabc>");
        assert_eq!(edited(5..5, b"xy").unwrap(), b"<\x0babcxy>");
        assert_eq!(edited(3..6, b"").unwrap(), b"<\x03a");
        assert_eq!(edited(0..0, b"xy").unwrap(), b"xy<\x07abc>");
        assert_eq!(edited(5..6, b"xy").unwrap(), b"<\x07abcxy");
        assert_eq!(edited(0..3, b""), None);
        assert_eq!(edited(3..3, &[0; 200]), None);
    }
}
