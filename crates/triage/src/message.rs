//! The name and the sentence for a report.

use signal_hook::low_level::signal_name;
use slalom_model::{Cause, Fault, Limits};
use slalom_tools::names::{plain_name, type_name};

use crate::symbols::Symbols;

/// The name of a report's kind.
pub fn kind(report: &Fault) -> String {
    let is_name = |kind: &str| {
        !kind.is_empty() && kind.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let name = match (report.cause, report.kind.as_str()) {
        (Cause::Signal, _) => return name_of_signal(report.signal as i32),
        (Cause::FullStack, _) => "stack-overflow",
        (Cause::Abort, _) => "abort",
        (Cause::Exception, _) => "uncaught-exception",
        (Cause::Assertion, _) => "assertion",
        (Cause::Steps | Cause::Time | Cause::Cycle, _) => "hang",
        (Cause::Asan, "heap-use-after-free") => "use-after-free",
        (Cause::Asan | Cause::Ubsan, kind) if is_name(kind) && kind != "unknown-crash" => kind,
        (Cause::Asan, _) => "invalid-access",
        (Cause::Ubsan, _) => "undefined-behavior",
        (Cause::Msan, _) => "use-of-uninitialized-value",
        (Cause::Leak, _) => "memory-leak",
        (Cause::HugeAllocation, _) => "allocation-size-too-big",
        (Cause::FullMemory, _) => "out-of-memory",
        (Cause::Exit, _) => "exit",
        (Cause::ChangedInput, _) => "overwrites-const-input",
    };
    name.to_owned()
}

/// Such as `SIGSEGV`.
pub fn name_of_signal(signal: i32) -> String {
    signal_name(signal).map_or_else(|| format!("SIG{signal}"), str::to_owned)
}

/// What happened, in a few words.
pub fn of(report: &Fault, symbols: &mut Symbols, limits: &Limits) -> String {
    let text = &report.text;
    match report.cause {
        Cause::Signal => signal(report),
        Cause::FullStack => "the stack is full".into(),
        Cause::Abort if text.is_empty() => "abort is called".into(),
        Cause::Abort => text.clone(),
        Cause::Exception => match text.split_once(' ').unwrap_or((text, "")) {
            (ty, "") => format!("nothing catches this `{}`", type_name(ty)),
            (ty, what) => format!("nothing catches this `{}`: {what}", type_name(ty)),
        },
        Cause::Assertion => format!("`{text}` does not hold"),
        Cause::Steps | Cause::Time => format!("the run does not end within {:?}", limits.time),
        Cause::Cycle => "this loop comes back to the same state, and so never ends".into(),
        Cause::Msan => "a value that was never set decides what happens".into(),
        Cause::Leak => {
            format!("a block of {} that is allocated here is never freed", bytes(report.size))
        }
        Cause::HugeAllocation => format!("an allocation of {}", bytes(report.size)),
        Cause::FullMemory => {
            format!("still allocating with {} MiB in use, the limit", limits.memory >> 20)
        }
        Cause::Exit => format!(
            "the process exits with status {} inside the fuzzer entry",
            report.signal as i32
        ),
        Cause::ChangedInput => "a write to the fuzzer entry's buffer, which is const".into(),
        Cause::Asan => memory_error(report, symbols),
        Cause::Ubsan => {
            let mut letters = text.chars();
            letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
        }
    }
}

fn signal(report: &Fault) -> String {
    let access = if report.is_write { "write" } else { "read" };
    match report.signal {
        4 | 5 => "an illegal instruction or a trap".into(),
        8 => "an integer division by zero, or one that overflows".into(),
        other if other != 7 && other != 11 => {
            format!("the process is killed by {}", name_of_signal(other as i32))
        }
        _ if report.size == 0 => "an access to an invalid address".into(),
        _ if !report.kind.is_empty() => {
            format!("jump to the invalid address {:#x}", report.address)
        }
        _ if report.address < 4096 => format!("{access} through a null pointer"),
        _ => format!("{access} at the invalid address {:#x}", report.address),
    }
}

/// Whether a bad access is at the very edge of its object, or has no object or no size.
pub fn is_close(report: &Fault) -> bool {
    let (start, end) = (report.object, report.object.saturating_add(report.object_size));
    start == 0 || (start.saturating_sub(32)..end.saturating_add(32)).contains(&report.address)
}

fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

fn memory_error(report: &Fault, symbols: &mut Symbols) -> String {
    let Fault { address, object, object_size, .. } = *report;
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
    let name = plain_name(report.text.split('.').next().unwrap_or_default());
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
