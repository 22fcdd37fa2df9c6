//! The name and the sentence for a report.

use slalom_model::Limits;

use crate::protocol::{Cause, Report};
use crate::symbols::Symbols;

/// The name of a report's kind.
pub fn kind(report: &Report) -> String {
    let is_name = |kind: &str| {
        !kind.is_empty() && kind.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let name = match (report.cause, report.kind.as_str()) {
        (Cause::Signal, _) => match report.signal {
            4 => "SIGILL",
            5 => "SIGTRAP",
            7 => "SIGBUS",
            8 => "SIGFPE",
            _ => "SIGSEGV",
        },
        (Cause::FullStack, _) => "stack-overflow",
        (Cause::Abort, _) => "abort",
        (Cause::Assertion, _) => "assertion",
        (Cause::Steps | Cause::Time, _) => "hang",
        (Cause::Asan, "heap-use-after-free") => "use-after-free",
        (Cause::Asan | Cause::Ubsan, kind) if is_name(kind) && kind != "unknown-crash" => kind,
        (Cause::Asan, _) => "invalid-access",
        (Cause::Ubsan, _) => "undefined-behavior",
    };
    name.to_owned()
}

/// What happened, in a few words.
pub fn of(report: &Report, symbols: &mut Symbols, limits: &Limits) -> String {
    let text = &report.text;
    match report.cause {
        Cause::Signal => signal(report),
        Cause::FullStack => "the stack is full".into(),
        Cause::Abort if text.is_empty() => "abort is called".into(),
        Cause::Abort => text.clone(),
        Cause::Assertion => format!("`{text}` does not hold"),
        Cause::Steps => format!("still running after {} steps", limits.steps),
        Cause::Time => format!("still running after {:?}", limits.time),
        Cause::Asan => memory_error(report, symbols),
        Cause::Ubsan => {
            let mut letters = text.chars();
            letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
        }
    }
}

fn signal(report: &Report) -> String {
    let access = if report.is_write { "write" } else { "read" };
    match report.signal {
        4 | 5 => "an illegal instruction or a trap".into(),
        8 => "an integer division by zero, or one that overflows".into(),
        _ if report.size == 0 => "an access to an invalid address".into(),
        _ if !report.kind.is_empty() => {
            format!("jump to the invalid address {:#x}", report.address)
        }
        _ if report.address < 4096 => format!("{access} through a null pointer"),
        _ => format!("{access} at the invalid address {:#x}", report.address),
    }
}

/// Whether a bad access is at the very edge of its object, or has no object or no size.
pub fn is_close(report: &Report) -> bool {
    let (start, end) = (report.object, report.object.saturating_add(report.object_size));
    start == 0 || (start.saturating_sub(32)..end.saturating_add(32)).contains(&report.address)
}

fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

fn memory_error(report: &Report, symbols: &mut Symbols) -> String {
    let Report { address, object, object_size, .. } = *report;
    let mut text = match report.kind.as_str() {
        "double-free" => "a second free of".to_owned(),
        "bad-free" => return "a free of an address that malloc did not give".into(),
        "negative-size-param" => return "a library function is given a negative size".into(),
        kind if kind.ends_with("-param-overlap") => {
            return "the source and the destination overlap".into();
        }
        kind if report.size == 0 => return kind.replace('-', " "),
        _ => {
            let access = if report.is_write { "write" } else { "read" };
            let access = format!("{access} of {}", bytes(report.size));
            let offset = i128::from(address) - i128::from(object);
            match object {
                0 => return access,
                _ if offset < 0 => format!("{access} at offset {offset} of"),
                _ if offset >= object_size.into() || report.kind.ends_with("overflow") => {
                    format!("{access} that reaches offset {offset} of")
                }
                _ => format!("{access} in"),
            }
        }
    };
    let name = report.text.split('.').next().unwrap_or_default();
    let size = bytes(object_size);
    text += &if !report.allocated.is_empty() {
        format!(" a block of {size}")
    } else if report.kind.starts_with("global") && !name.is_empty() {
        format!(" `{name}`, which has {size}")
    } else {
        format!(" an object of {size}")
    };
    for (event, frames) in [("allocated", &report.allocated), ("freed", &report.freed)] {
        if let Some(place) = symbols.stack(frames).iter().find(|place| place.is_users()) {
            text += &format!(", {event} at {}:{}", place.frame.file, place.frame.line);
        }
    }
    text
}
