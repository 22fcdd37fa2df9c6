//! A test's input as people read it, in bounded space.

use slalom_model::{Entry, Stream, Value, ValueType};

use super::data::InputPart;
use crate::folder::stream_name;

const MAX_PARTS: usize = 24;
const MAX_BYTES: usize = 400;
const MAX_NUMBERS: usize = 32;

/// Each stream, and then each run of values of one type.
pub fn decode(entry: &Entry, values: &[Value]) -> Vec<InputPart> {
    let (streams, mut rest) = entry.split(values);
    let mut parts = Vec::new();
    for (stream, bytes) in streams {
        let name = stream_name(stream);
        if stream == Stream::Argv {
            parts.push((name.into(), arguments(&bytes)));
        } else {
            let unit = if bytes.len() == 1 { "byte" } else { "bytes" };
            parts.push((format!("{name}, {} {unit}", bytes.len()), string(&bytes)));
        }
    }
    for run in rest.chunk_by(|a, b| a.ty == b.ty).take(MAX_PARTS) {
        parts.push(typed(run));
        rest = &rest[run.len()..];
    }
    if !rest.is_empty() {
        parts.push(("…".into(), format!("{} more", rest.len())));
    }
    parts
}

fn typed(run: &[Value]) -> InputPart {
    let ty = run[0].ty;
    let mut name = if ty == ValueType::Untyped { "byte".into() } else { format!("{ty:?}") };
    name.make_ascii_lowercase();
    if run.len() > 1 {
        name += &format!(" × {}", run.len());
    }
    let bytes: Vec<u8> = run.iter().take(MAX_BYTES + 1).map(|value| value.bits as u8).collect();
    let is_char = matches!(ty, ValueType::I8 | ValueType::U8);
    if ty == ValueType::Untyped || (is_char && run.len() > 1 && looks_like_text(&bytes)) {
        return (name, string(&bytes));
    }
    let mut numbers: Vec<_> = run.iter().take(MAX_NUMBERS).map(Value::to_string).collect();
    numbers.extend((run.len() > MAX_NUMBERS).then(|| "…".into()));
    (name, numbers.join(", "))
}

/// Whether most bytes before the first zero can be printed.
fn looks_like_text(bytes: &[u8]) -> bool {
    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    2 * text.iter().filter(|byte| matches!(byte, b' '..=b'~')).count() > text.len()
}

fn string(bytes: &[u8]) -> String {
    let shown = &bytes[..bytes.len().min(MAX_BYTES)];
    let more = if shown.len() < bytes.len() { " …" } else { "" };
    format!("\"{}\"{more}", shown.escape_ascii())
}

fn arguments(bytes: &[u8]) -> String {
    if bytes.is_empty() {
        return "no arguments".into();
    }
    let shown = &bytes[..bytes.len().min(MAX_BYTES)];
    let words = shown.strip_suffix(&[0]).unwrap_or(shown).split(|&byte| byte == 0);
    let more = (shown.len() < bytes.len()).then(|| "…".into());
    words.map(string).chain(more).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(entry: &[Stream], values: &[Value]) -> Vec<String> {
        let parts = decode(&Entry(entry.to_vec()), values).into_iter();
        parts.map(|(name, text)| format!("{name}: {text}")).collect()
    }

    #[test]
    fn streams_are_strings_and_values_have_their_types() {
        let values: Vec<_> = Entry::stream_values(b"-v\0\0x\0")
            .chain(Entry::stream_values(b"a\"\n\xff"))
            .chain([u128::MAX, 7].map(|bits| Value::new(ValueType::I32, bits)))
            .chain(b"1+2\0".map(|byte| Value::new(ValueType::I8, byte.into())))
            .collect();
        let expected = [
            r#"argv: "-v" "" "x""#,
            r#"stdin, 4 bytes: "a\"\n\xff""#,
            "i32 × 2: -1, 7",
            r#"i8 × 4: "1+2\x00""#,
        ];
        assert_eq!(shown(&[Stream::Argv, Stream::Stdin], &values), expected);
    }

    #[test]
    fn a_huge_input_takes_little_room_and_says_so() {
        let types = [ValueType::I32, ValueType::Bool].into_iter().cycle().take(10_000);
        let values: Vec<_> = Entry::stream_values(&[b'a'; 100_000])
            .chain(types.map(|ty| Value::new(ty, 1)))
            .collect();
        let parts = shown(&[Stream::Data], &values);
        assert!(parts[0].starts_with("data, 100000 bytes") && parts[0].ends_with("a\" …"));
        assert_eq!(parts.last().unwrap(), "…: 9976 more");
        assert!(parts.concat().len() < 1000);
    }
}
