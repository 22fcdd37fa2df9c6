//! Reads a solver's replies, which are S-expressions, as their bytes arrive.

use std::collections::VecDeque;
use std::mem;

use crate::smt::fault::Fault;

/// No reply to a query that Slalom makes is longer.
const MAX_BYTES: usize = 16 << 20;

/// The words of one reply. Its parentheses only say where it ends.
pub type Reply = Vec<String>;

/// The bit-vectors in a reply, each written in any of the three ways.
pub fn values(reply: &Reply) -> Vec<u128> {
    let bits = |word: &String| match word.split_at_checked(2)? {
        ("#b", digits) => u128::from_str_radix(digits, 2).ok(),
        ("#x", digits) => u128::from_str_radix(digits, 16).ok(),
        ("bv", digits) => digits.parse().ok(),
        _ => None,
    };
    reply.iter().filter_map(bits).collect()
}

/// Bytes on their way to being replies.
#[derive(Default)]
pub struct Reader {
    unread: VecDeque<u8>,
    /// The current reply so far: its length, its open lists, its words and the next of those.
    length: usize,
    depth: usize,
    words: Reply,
    word: String,
    /// The byte that ends the current string, quoted symbol or comment.
    closer: Option<u8>,
}

impl Reader {
    pub fn feed(&mut self, bytes: &[u8]) {
        self.unread.extend(bytes);
    }

    /// The next reply, if all of it has arrived.
    pub fn next(&mut self) -> Result<Option<Reply>, Fault> {
        while let Some(byte) = self.unread.pop_front() {
            self.length += 1;
            match (self.closer, byte) {
                _ if self.length > MAX_BYTES => return Err(Fault::Nonsense),
                (Some(closer), _) if closer == byte => self.closer = None,
                (Some(b'\n'), _) => {}
                (None, b'"' | b'|') => self.closer = Some(byte),
                (None, b';') => self.closer = Some(b'\n'),
                (None, b'(') => self.depth += 1,
                (None, b')') => self.depth = self.depth.checked_sub(1).ok_or(Fault::Nonsense)?,
                (None, _) if byte.is_ascii_whitespace() => {}
                _ => {
                    self.word.push(byte.into());
                    continue;
                }
            }
            self.words.extend(Some(mem::take(&mut self.word)).filter(|word| !word.is_empty()));
            if self.depth == 0 && self.closer.is_none() && (byte == b')' || !self.words.is_empty())
            {
                self.length = 0;
                return Ok(Some(mem::take(&mut self.words)));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replies_are_read_however_their_bytes_are_split() {
        let text =
            b"sat\n; (a comment\n((v0 #x1f) (|v 1| #b101) (v2 (_ bv7 8)))(error \"a ) b\")\n";
        for size in 1..text.len() {
            let (mut reader, mut replies) = (Reader::default(), Vec::new());
            for piece in text.chunks(size) {
                reader.feed(piece);
                replies.extend(std::iter::from_fn(|| reader.next().unwrap()));
            }
            let [verdict, model, error] = &replies[..] else { panic!("{replies:?}") };
            assert_eq!(verdict, &["sat"]);
            assert_eq!(values(model), [31, 5, 7]);
            assert_eq!(error, &["error", "a ) b"]);
        }
    }

    #[test]
    fn endless_and_unbalanced_replies_are_nonsense() {
        for text in [vec![b')'], vec![b'('; MAX_BYTES + 1], vec![b'x'; MAX_BYTES + 1]] {
            let mut reader = Reader::default();
            reader.feed(&text);
            assert!(matches!(reader.next(), Err(Fault::Nonsense)));
        }
    }
}
