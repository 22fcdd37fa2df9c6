//! Reads a solver's replies, which are S-expressions, as their bytes arrive.

use crate::smt::fault::Fault;

/// No reply to a query that Slalom makes is longer, or nested more deeply.
const MAX_BYTES: usize = 16 << 20;
const MAX_DEPTH: usize = 16;

/// One reply.
#[derive(Debug, PartialEq, Eq)]
pub enum Reply {
    Word(String),
    List(Vec<Reply>),
}

impl Reply {
    pub fn word(&self) -> Option<&str> {
        match self {
            Self::Word(word) => Some(word),
            Self::List(_) => None,
        }
    }

    pub fn list(&self) -> Option<&[Self]> {
        match self {
            Self::Word(_) => None,
            Self::List(items) => Some(items),
        }
    }

    /// The second of a list of two.
    pub fn value(&self) -> Option<&Self> {
        match self.list()? {
            [_, value] => Some(value),
            _ => None,
        }
    }

    /// A bit-vector, written in any of the three ways.
    pub fn bits(&self) -> Option<u128> {
        if let Some([_, number, _]) = self.list() {
            return number.word()?.strip_prefix("bv")?.parse().ok();
        }
        match self.word()?.split_at_checked(2)? {
            ("#b", digits) => u128::from_str_radix(digits, 2).ok(),
            ("#x", digits) => u128::from_str_radix(digits, 16).ok(),
            _ => None,
        }
    }
}

/// Bytes on their way to being replies.
#[derive(Default)]
pub struct Reader {
    unread: std::collections::VecDeque<u8>,
    /// The bytes of the current reply so far.
    length: usize,
    /// The lists that are open, and the word that is.
    lists: Vec<Vec<Reply>>,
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
        while let Some(&byte) = self.unread.front() {
            let ends_word =
                self.closer.is_none() && (b"();".contains(&byte) || byte.is_ascii_whitespace());
            let item = if ends_word && !self.word.is_empty() {
                Some(Reply::Word(std::mem::take(&mut self.word)))
            } else {
                self.unread.pop_front();
                self.take(byte)?
            };
            match (item, self.lists.last_mut()) {
                (Some(item), Some(list)) => list.push(item),
                (Some(item), None) => {
                    self.length = 0;
                    return Ok(Some(item));
                }
                (None, _) => {}
            }
        }
        Ok(None)
    }

    /// Takes one byte, and returns the list that it closes.
    fn take(&mut self, byte: u8) -> Result<Option<Reply>, Fault> {
        self.length += 1;
        if self.length > MAX_BYTES || self.lists.len() > MAX_DEPTH {
            return Err(Fault::Nonsense);
        }
        match (self.closer, byte) {
            (Some(closer), _) if closer == byte => self.closer = None,
            (Some(b'\n'), _) => {}
            (Some(_), _) => self.word.push(byte.into()),
            (None, b'"' | b'|') => self.closer = Some(byte),
            (None, b';') => self.closer = Some(b'\n'),
            (None, b'(') => self.lists.push(Vec::new()),
            (None, b')') => {
                return self.lists.pop().map(|list| Some(Reply::List(list))).ok_or(Fault::Nonsense);
            }
            (None, _) if byte.is_ascii_whitespace() => {}
            (None, _) => self.word.push(byte.into()),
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
            let [verdict, values, error] = &replies[..] else { panic!("{replies:?}") };
            let values = values.list().unwrap().iter().map(|pair| pair.value()?.bits());
            assert_eq!(verdict.word(), Some("sat"));
            assert_eq!(values.collect::<Vec<_>>(), [Some(31), Some(5), Some(7)]);
            assert_eq!(error.value().unwrap().word(), Some("a ) b"));
        }
    }

    #[test]
    fn endless_and_unbalanced_replies_are_nonsense() {
        for text in [vec![b')'], vec![b'('; 100], vec![b'x'; MAX_BYTES + 1]] {
            let mut reader = Reader::default();
            reader.feed(&text);
            assert!(matches!(reader.next(), Err(Fault::Nonsense)));
        }
    }
}
