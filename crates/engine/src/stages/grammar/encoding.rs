//! The encodings of text. Templates are learnt without theirs, so each serves in all.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    /// One byte for each character of ASCII.
    Narrow,
    /// UTF-16, with the low or the high byte first.
    Little,
    Big,
}

impl Encoding {
    pub const ALL: [Self; 3] = [Self::Narrow, Self::Little, Self::Big];

    /// UTF-16 if that makes ASCII of most of the text.
    pub fn of(bytes: &[u8]) -> Self {
        let is_mostly_ascii = |encoding: &Self| {
            let ascii = encoding.units(bytes).filter(|unit| (1..0x80).contains(unit));
            4 * ascii.count() > bytes.len()
        };
        [Self::Little, Self::Big].into_iter().find(is_mostly_ascii).unwrap_or(Self::Narrow)
    }

    pub fn decode(self, bytes: &[u8]) -> Cow<'_, [u8]> {
        match self {
            Self::Narrow => bytes.into(),
            _ => {
                String::from_utf16_lossy(&self.units(bytes).collect::<Vec<_>>()).into_bytes().into()
            }
        }
    }

    pub fn encode(self, text: &[u8]) -> Cow<'_, [u8]> {
        let spell = match self {
            Self::Narrow => return text.into(),
            Self::Little => u16::to_le_bytes,
            Self::Big => u16::to_be_bytes,
        };
        String::from_utf8_lossy(text).encode_utf16().flat_map(spell).collect()
    }

    fn units(self, bytes: &[u8]) -> impl Iterator<Item = u16> {
        let read = if self == Self::Big { u16::from_be_bytes } else { u16::from_le_bytes };
        bytes.chunks(2).filter_map(move |pair| pair.try_into().ok().map(read))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_encoding_is_recognised_and_undone() {
        let text = "<größe/>".as_bytes();
        for encoding in Encoding::ALL {
            let bytes = encoding.encode(text);
            assert_eq!((Encoding::of(&bytes), &*encoding.decode(&bytes)), (encoding, text));
        }
    }
}
