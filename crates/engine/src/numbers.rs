//! The ways in which bytes can hold a number.

use std::ops::Range;

use slalom_model::Event;

/// The most digits of a number.
const MAX_DIGITS: usize = 22;

/// How a number is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Binary, the lowest byte first.
    Little,
    /// Binary, the highest byte first.
    Big,
    /// Text in this radix. Decimal text may have a minus sign.
    Digits(u32),
}

/// A number among the bytes of a span.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Stored {
    pub range: Range<usize>,
    pub form: Form,
}

impl Stored {
    pub fn byte(at: usize) -> Self {
        Self { range: at..at + 1, form: Form::Little }
    }

    /// The number whose text has a digit at `at`.
    pub fn digits_around(content: &[u8], at: usize, radix: u32) -> Option<Self> {
        let is_digit = |byte: &&u8| char::from(**byte).is_digit(radix);
        let after = content.get(at..)?.iter().take(MAX_DIGITS).take_while(is_digit).count();
        let start = at - content[..at].iter().rev().take(MAX_DIGITS).take_while(is_digit).count();
        let sign = usize::from(radix == 10 && content[..start].ends_with(b"-"));
        (after > 0).then(|| Self { range: start - sign..at + after, form: Form::Digits(radix) })
    }

    /// The place of the byte that counts in ones.
    pub fn lowest(&self) -> usize {
        if self.form == Form::Little { self.range.start } else { self.range.end - 1 }
    }

    /// Its value. Text that is too long wraps.
    pub fn read(&self, content: &[u8]) -> u64 {
        let bytes = &content[self.range.clone()];
        let shift_in = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        match self.form {
            Form::Little => bytes.iter().rev().fold(0, shift_in),
            Form::Big => bytes.iter().fold(0, shift_in),
            Form::Digits(radix) => {
                let digits = bytes.iter().filter_map(|&byte| char::from(byte).to_digit(radix));
                let size = digits.fold(0u64, |value, digit| {
                    value.wrapping_mul(radix.into()).wrapping_add(digit.into())
                });
                if bytes.starts_with(b"-") { size.wrapping_neg() } else { size }
            }
        }
    }

    /// The bytes that put `value` in its place. Text keeps its case, and its width where that
    /// seems to be fixed.
    pub fn spell(&self, content: &[u8], value: u64) -> Vec<u8> {
        let old = &content[self.range.clone()];
        let width = old.len();
        match self.form {
            Form::Little => value.to_le_bytes()[..width].to_vec(),
            Form::Big => value.to_be_bytes()[8 - width..].to_vec(),
            Form::Digits(8) => format!("{value:0width$o}").into(),
            Form::Digits(16) if old.iter().any(u8::is_ascii_lowercase) => {
                format!("{value:0width$x}").into()
            }
            Form::Digits(16) => format!("{value:0width$X}").into(),
            Form::Digits(_) if old.starts_with(b"0") => format!("{:0width$}", value as i64).into(),
            Form::Digits(_) => (value as i64).to_string().into(),
        }
    }

    /// The numbers in `content` that are written in this way and whose low `bits` are `value`.
    /// Binary ones have this `width`.
    pub fn find(
        content: &[u8],
        form: Form,
        width: usize,
        (value, bits): (u64, u32),
    ) -> impl Iterator<Item = Self> {
        let at = move |start: usize| match form {
            Form::Digits(radix) => {
                let inside = start > 0 && char::from(content[start - 1]).is_digit(radix);
                if inside { None } else { Self::digits_around(content, start, radix) }
            }
            _ => {
                (start + width <= content.len()).then(|| Self { range: start..start + width, form })
            }
        };
        (0..content.len()).filter_map(at).filter(move |stored| {
            let read = stored.read(content);
            let is_text = matches!(form, Form::Digits(_));
            let extended = if is_text { read } else { signed(read, 8 * width as u32) as u64 };
            low(read, bits) == value || low(extended, bits) == value
        })
    }
}

/// The low `bits` of a value, from 1 to 64 of them.
#[inline]
pub(crate) fn low(value: u64, bits: u32) -> u64 {
    value & u64::MAX >> (64 - bits)
}

/// The low `bits` of a value, as a signed number.
#[inline]
pub(crate) fn signed(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

/// The place of the word that has the byte at `at`. It is empty if that is no part of a word.
pub(crate) fn word_around(content: &[u8], at: usize) -> Range<usize> {
    let is_letter = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let after = content[at..].iter().take_while(is_letter).count();
    let before = content[..at].iter().rev().take_while(is_letter).count();
    if after == 0 { at..at } else { at - before..at + after }
}

/// Puts `with` in the place of `range`.
#[inline]
pub(crate) fn replace(content: &mut Vec<u8>, range: Range<usize>, with: &[u8]) {
    let (length, end) = (content.len(), range.start + with.len());
    let new_length = length - range.len() + with.len();
    content.resize(length.max(new_length), 0);
    content.copy_within(range.end..length, end);
    content[range.start..end].copy_from_slice(with);
    content.truncate(new_length);
}

/// How many of the next bytes of a library comparison are known to count.
pub(crate) fn filled(event: &Event) -> usize {
    8 - (event.left | event.right).leading_zeros() as usize / 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_and_spelled_in_their_own_style() {
        let respell = |content: &[u8], at, radix, value: i64| {
            let stored = Stored::digits_around(content, at, radix).unwrap();
            let text = String::from_utf8(stored.spell(content, value as u64)).unwrap();
            (stored.read(content) as i64, text)
        };
        assert_eq!(respell(b"x=-12;", 4, 10, 345), (-12, "345".into()));
        assert_eq!(respell(b"007", 0, 10, 12), (7, "012".into()));
        assert_eq!(respell(b"u00e9", 2, 16, 0xabc), (0xe9, "0abc".into()));
        assert_eq!(respell(b"*5A", 1, 16, 0xb), (0x5a, "0B".into()));
        assert_eq!(Stored::digits_around(b"1;", 1, 10), None);
    }

    #[test]
    fn numbers_are_found_in_either_order_and_with_their_sign() {
        let starts = |form, width, value| -> Vec<_> {
            let found = Stored::find(b"\x01\x02\x01\xfe\xff 258", form, width, (value, 32));
            found.map(|stored| stored.range.start).collect()
        };
        assert_eq!(starts(Form::Big, 2, 258), [0]);
        assert_eq!(starts(Form::Little, 2, 258), [1]);
        assert_eq!(starts(Form::Little, 2, 0xffff_fffe), [3]);
        assert_eq!(starts(Form::Digits(10), 0, 258), [6]);
    }
}
