//! An input as people read it.

use std::fmt::Write;
use std::ops::Range;

use slalom_model::{Entry, Stream, Value, ValueType};

/// The most bytes of one string, and the most values, that are written out.
const MAX_SHOWN: usize = 4096;

/// The runs of bytes that follow their length.
pub(crate) fn blocks(values: &[Value]) -> impl Iterator<Item = Range<usize>> {
    let lengths = values.iter().enumerate().filter(|(_, value)| value.ty == ValueType::U32);
    lengths.filter_map(|(index, length)| {
        let block = index + 1..index + 1 + length.bits as usize;
        let are_bytes =
            values.get(block.clone())?.iter().all(|value| value.ty == ValueType::Untyped);
        (are_bytes && !block.is_empty()).then_some(block)
    })
}

/// Each stream as a string with C's escapes, and then the other values. The text is printable.
pub fn decode(entry: &Entry, values: &[Value]) -> String {
    let (streams, rest) = entry.split(values);
    let describe = |(stream, bytes): &(Stream, Vec<u8>)| match stream {
        Stream::Data => string(bytes),
        Stream::File => format!("file {}", string(bytes)),
        Stream::Stdin => format!("stdin {}", string(bytes)),
        Stream::Argv if bytes.is_empty() => "no arguments".to_owned(),
        Stream::Argv => {
            let words = bytes.strip_suffix(&[0]).unwrap_or(bytes).split(|&byte| byte == 0);
            format!("arguments {}", words.map(string).collect::<Vec<_>>().join(" "))
        }
    };
    let mut parts: Vec<_> = streams.iter().map(describe).collect();
    let lengths: Vec<_> = blocks(rest).map(|block| block.start - 1).collect();
    let mut index = 0;
    for run in rest.chunk_by(|one, next| one.ty == ValueType::Untyped && next.ty == one.ty) {
        if parts.len() == MAX_SHOWN {
            parts.push(format!("and {} more values", rest.len() - index));
            break;
        }
        if run[0].ty == ValueType::Untyped {
            parts.push(string(&run.iter().map(|byte| byte.bits as u8).collect::<Vec<_>>()));
        } else if lengths.binary_search(&index).is_err() {
            parts.push(run[0].to_string());
        }
        index += run.len();
    }
    if parts.is_empty() { "none".to_owned() } else { parts.join(", ") }
}

fn string(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes.iter().take(MAX_SHOWN) {
        let _ = match byte {
            b'\'' => text.write_char('\''),
            _ => write!(text, "{}", byte.escape_ascii()),
        };
    }
    text.push('"');
    if bytes.len() > MAX_SHOWN {
        let _ = write!(text, " and {} more bytes", bytes.len() - MAX_SHOWN);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn streams_are_escaped_and_values_follow() {
        let mut values: Vec<_> = Entry::stream_values(b"-v\0a b\0").collect();
        values.extend(Entry::stream_values(b"\x1b[2J\"\n\xff"));
        values.push(Value::new(ValueType::I8, 0xfe));
        values.extend(Entry::stream_values(b"it's"));
        assert_eq!(
            decode(&Entry(vec![Stream::Argv, Stream::Stdin]), &values),
            r#"arguments "-v" "a b", stdin "\x1b[2J\"\n\xff", -2, "it's""#
        );
        assert_eq!(decode(&Entry::default(), &[]), "none");
    }
}
