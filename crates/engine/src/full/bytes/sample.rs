//! An input as runs of bytes that can be edited, with their lengths kept right.

use std::ops::Range;

use slalom_model::{Program, ValueType};

use crate::input::Input;

/// The size of a length.
const LENGTH: usize = 4;
/// What a length is taken to allow, at least, if its bound is known only at run time.
const UNKNOWN_MAX: usize = 4096;

/// The bytes of one stream or buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    /// Their place in the input.
    pub range: Range<usize>,
    /// The most that there can be, if their number is read just before them.
    pub max: Option<usize>,
    /// The index of the first event after their reads.
    pub next_event: usize,
}

impl Span {
    /// The most bytes that it can hold.
    pub fn room(&self) -> usize {
        self.max.unwrap_or(self.range.len())
    }

    /// Its place in the input, its length included.
    pub fn whole(&self) -> Range<usize> {
        self.range.start - self.max.map_or(0, |_| LENGTH)..self.range.end
    }

    /// Appends what makes a program read `content` here, or as much of it as fits.
    #[inline]
    pub fn write(&self, content: &[u8], input: &mut Vec<u8>) {
        let content = &content[..content.len().min(self.room())];
        if self.max.is_some() {
            input.extend_from_slice(&(content.len() as u32).to_le_bytes());
        }
        input.extend_from_slice(content);
        if self.max.is_none() {
            input.resize(input.len() + self.room() - content.len(), 0);
        }
    }
}

/// The streams and buffers of an input, in order.
pub(crate) fn spans(program: &Program, input: &Input) -> Vec<Span> {
    let (mut spans, mut rest) = (Vec::new(), input.fields.as_slice());
    while let Some((first, after)) = rest.split_first() {
        let is_byte = first.ty == ValueType::Untyped;
        let length = program.lengths.iter().find(|length| length.reader == first.reader);
        let (start, most, max) = match length {
            Some(length) if !is_byte => {
                let count = first.bits(&input.bytes) as usize;
                let unknown = length.max == u32::MAX;
                let max = if unknown { UNKNOWN_MAX.max(2 * count) } else { length.max as usize };
                rest = after;
                (first.range().end, count, Some(max))
            }
            _ if is_byte => (first.offset as usize, usize::MAX, None),
            _ => {
                rest = after;
                continue;
            }
        };
        let bytes = rest.iter().take(most).take_while(|field| {
            field.ty == ValueType::Untyped && (max.is_some() || field.reader == first.reader)
        });
        let (bytes, after) = rest.split_at(bytes.count());
        let next_event = bytes.last().unwrap_or(first).event as usize + 1;
        spans.push(Span { range: start..start + bytes.len(), max, next_event });
        rest = after;
    }
    spans
}

/// An input, and where its bytes are.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sample {
    pub bytes: Vec<u8>,
    pub spans: Vec<Span>,
    /// The steps of its run.
    pub steps: usize,
}

impl Sample {
    pub fn new(program: &Program, input: &Input, steps: usize) -> Self {
        Self { bytes: input.bytes.clone(), spans: spans(program, input), steps }
    }

    /// The bytes of one span.
    #[inline]
    pub fn content(&self, span: usize) -> &[u8] {
        &self.bytes[self.spans[span].range.clone()]
    }

    /// Appends the input that has other bytes in one span.
    #[inline]
    pub fn write(&self, span: usize, content: &[u8], input: &mut Vec<u8>) {
        let span = &self.spans[span];
        input.extend_from_slice(&self.bytes[..span.whole().start]);
        span.write(content, input);
        input.extend_from_slice(&self.bytes[span.range.end..]);
    }
}

/// Takes a copy of an input whose values were changed in place. If a length is among them, returns
/// the input that has so many bytes there, and the same values after them.
pub(crate) fn resized(spans: &[Span], changed: &[u8]) -> Option<Vec<u8>> {
    let wanted = |span: &Span| {
        let length = changed.get(span.whole())?.first_chunk().filter(|_| span.max.is_some())?;
        // A step back from nothing is nothing, and not the longest input.
        Some(i32::from_le_bytes(*length).max(0) as usize)
            .filter(|&length| length != span.range.len())
    };
    let (mut input, mut copied) = (Vec::new(), 0);
    for (span, length) in spans.iter().filter_map(|span| Some((span, wanted(span)?))) {
        let mut content = changed[span.range.clone()].to_vec();
        content.resize(length.min(span.room()), 0);
        input.extend_from_slice(&changed[copied..span.whole().start]);
        span.write(&content, &mut input);
        copied = span.range.end;
    }
    (copied > 0).then(|| [&input, &changed[copied..]].concat())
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

#[cfg(test)]
mod tests {
    use slalom_model::Length;

    use super::*;
    use crate::input::Field;

    /// A stream of "ab" with room for 5 bytes, a `U16`, and two bytes that have no length.
    fn sample() -> Sample {
        let program = Program { lengths: vec![Length { reader: 0, max: 5 }], ..Program::default() };
        let (byte, mut offset) = (ValueType::Untyped, 0);
        let reads =
            [(ValueType::U32, 0), (byte, 1), (byte, 1), (ValueType::U16, 2), (byte, 3), (byte, 3)];
        let fields = reads.into_iter().zip(0..).map(|((ty, reader), event)| {
            offset += ty.size() as u32;
            Field { offset: offset - ty.size() as u32, ty, reader, event }
        });
        let input = Input { bytes: b"\x02\0\0\0abNNxy".to_vec(), fields: fields.collect() };
        Sample::new(&program, &input, 0)
    }

    #[test]
    fn spans_keep_to_their_room_and_lengths_follow_them() {
        let written = |span, content: &[u8]| {
            let mut input = Vec::new();
            sample().write(span, content, &mut input);
            input
        };
        assert_eq!(written(0, b""), b"\0\0\0\0NNxy");
        assert_eq!(written(0, b"1234567"), b"\x05\0\0\x0012345NNxy");
        assert_eq!(written(1, b"1"), b"\x02\0\0\0abNN1\0");
        assert_eq!(written(1, b"123"), b"\x02\0\0\0abNN12");
    }

    #[test]
    fn a_changed_length_moves_what_follows() {
        let spans = sample().spans;
        assert_eq!(resized(&spans, b"\x02\0\0\0cdNNxy"), None);
        assert_eq!(resized(&spans, b"\x01\0\0\0cdNNxy").unwrap(), b"\x01\0\0\0cNNxy");
        assert_eq!(resized(&spans, b"\0\0\0\x7fcdNNxy").unwrap(), b"\x05\0\0\0cd\0\0\0NNxy");
    }
}
