//! Turns a run's reports into bugs, and says when two are the same.

use std::path::Path;

use crate::protocol::{Cause, Report};
use crate::symbols::{Place, Symbols};
use crate::{Frame, Sanitizer, Settings, message, twins};

/// The most frames and the most characters of a source line that are kept.
const MAX_FRAMES: usize = 32;
const MAX_SOURCE: usize = 400;
/// Two bad accesses that are this close in one run are taken for one overrun.
const NEAR: u64 = 256;

/// UBSan's kinds after which a program is using memory that is not its own.
const BAD_ACCESSES: &str =
    "null-pointer-use out-of-bounds-index insufficient-object-size non-positive-vla-index";
/// Its other kinds that are about pointers.
const BAD_POINTERS: &str = "misaligned-pointer-use pointer-overflow nullptr-with-offset \
                            nullptr-with-nonzero-offset nullptr-after-nonzero-offset invalid-null-argument";

/// Something that is wrong with the program, as one run showed it.
#[derive(Clone, Debug)]
pub struct Bug {
    /// Bugs with the same id are one.
    pub id: String,
    /// The id that it has, or had, while its function has another line with the same text.
    pub twin_id: String,
    /// See [`Finding::kind`](crate::Finding::kind).
    pub kind: String,
    /// What happened.
    pub message: String,
    /// Where it happened.
    pub place: Frame,
    /// The text of that line.
    pub source: String,
    /// The program's calls, innermost first.
    pub stack: Vec<Frame>,
    pub(crate) report: Report,
}

fn lists(list: &str, kind: &str) -> bool {
    list.split_whitespace().any(|listed| listed == kind)
}

impl Bug {
    /// The bugs in one run's reports, without those that only follow from an earlier one.
    pub(crate) fn all(reports: &[Report], symbols: &mut Symbols, settings: &Settings) -> Vec<Self> {
        let mut bugs: Vec<Self> = Vec::new();
        for bug in reports.iter().filter_map(|report| Self::of(report, symbols, settings)) {
            if let Some(same) = bugs.iter_mut().find(|earlier| earlier.id == bug.id) {
                if bug.precision() > same.precision() {
                    *same = bug;
                }
            } else if !bugs.iter().any(|earlier| earlier.explains(&bug)) {
                bugs.push(bug);
            }
        }
        bugs
    }

    /// There is none if the program was meant to end so.
    pub(crate) fn of(report: &Report, symbols: &mut Symbols, settings: &Settings) -> Option<Self> {
        let mut stack = symbols.stack(&report.frames);
        if let (Some(first), (line @ 1.., column)) = (stack.first_mut(), report.position) {
            (first.frame.line, first.frame.column) = (line, column);
        }
        if report.cause == Cause::FullStack {
            stack.drain(..recursion(&stack).unwrap_or(0));
        }
        let place = stack.iter().find(|place| place.is_users()).or(stack.first());
        let place = place.cloned().unwrap_or_default();
        if is_deliberate(report, &stack, symbols, settings) {
            return None;
        }
        let kind = message::kind(report);
        let lines = symbols.lines(&place.frame.file);
        let source = lines.get((place.frame.line as usize).wrapping_sub(1));
        let [id, twin_id] = identify(report, &kind, &place, lines);
        Some(Self {
            id,
            twin_id,
            source: source.map_or("", String::as_str).chars().take(MAX_SOURCE).collect(),
            message: message::of(report, symbols, &settings.limits),
            kind,
            place: place.frame,
            stack: stack.into_iter().take(MAX_FRAMES).map(|place| place.frame).collect(),
            report: report.clone(),
        })
    }

    /// The sanitizer that reported it, if one did.
    pub fn sanitizer(&self) -> Option<Sanitizer> {
        match self.report.cause {
            Cause::Asan => Some(Sanitizer::Address),
            Cause::Ubsan => Some(Sanitizer::Undefined),
            _ => None,
        }
    }

    /// Whether the run passed the limit on steps or on time.
    pub fn is_hang(&self) -> bool {
        matches!(self.report.cause, Cause::Steps | Cause::Time)
    }

    /// Of two sightings of one bug, the one with more of this says more about it.
    pub(crate) fn precision(&self) -> u8 {
        match self.report.cause {
            // An access far from its object can land anywhere, and ASan then names what is there.
            Cause::Asan if self.kind != "invalid-access" && message::is_close(&self.report) => 4,
            Cause::Asan => 3,
            Cause::Ubsan if lists(BAD_POINTERS, &self.kind) => 1,
            Cause::Ubsan => 2,
            _ => 0,
        }
    }

    /// Whether something later in the same run may be nothing but an effect of this.
    fn explains(&self, later: &Self) -> bool {
        let (first, next) = (&self.report, &later.report);
        let is_crash = matches!(next.cause, Cause::Signal | Cause::FullStack);
        let is_same_function = self.place.function == later.place.function;
        match (first.cause, next.cause) {
            _ if is_crash && is_same_function && self.place.line == later.place.line => true,
            (Cause::Asan, Cause::Asan) if first.freed.is_empty() && next.freed.is_empty() => {
                first.object == next.object
                    || first.address.abs_diff(next.address) < NEAR
                        && self.kind == later.kind
                        && is_same_function
            }
            (Cause::Asan, Cause::Asan) => first.freed == next.freed,
            (Cause::Asan, _) => is_same_function || (is_crash && first.is_write),
            (Cause::Ubsan, _) if lists(BAD_ACCESSES, &self.kind) => {
                is_crash || (is_same_function && next.allocated.is_empty())
            }
            _ => false,
        }
    }
}

/// Whether a run's end is the competitions' way to reach their goal or to reject an input.
fn is_deliberate(
    report: &Report,
    stack: &[Place],
    symbols: &mut Symbols,
    settings: &Settings,
) -> bool {
    let is_plain_abort = report.cause == Cause::Abort && report.text.is_empty();
    let Some(Place { frame: caller, .. }) = stack.first() else {
        return is_plain_abort && settings.has_reach_error;
    };
    let is_goal = stack.iter().any(|place| place.frame.function == "reach_error");
    let mut follows_convention = || {
        settings.has_reach_error && {
            let lines = symbols.lines(&caller.file);
            lines.len() < 2 || lines.iter().any(|line| line.contains("reach_error"))
        }
    };
    match report.cause {
        Cause::Assertion => is_goal,
        _ if is_plain_abort => {
            is_goal || caller.function.contains("assume") || follows_convention()
        }
        _ => false,
    }
}

/// The index of a call that stands for a recursion, wherever in it the stack ran out.
fn recursion(stack: &[Place]) -> Option<usize> {
    let repeats = |place: &Place| stack.iter().filter(|other| *other == place).count() > 1;
    let calls = stack.iter().enumerate().filter(|(_, place)| repeats(place));
    calls.min_by_key(|(_, place)| &place.frame).map(|(index, _)| index)
}

/// Hashes what tells one bug from another, and is the same in every checkout: the family of its
/// kind, the names of its file and its function, and which of that function's lines it is on.
/// Gives [`Bug::id`] and [`Bug::twin_id`].
fn identify(report: &Report, kind: &str, place: &Place, lines: &[String]) -> [String; 2] {
    let family = match (report.cause, kind) {
        (Cause::Asan, _) | (_, "SIGSEGV" | "SIGBUS") => "memory",
        (Cause::Abort, _) if !report.text.is_empty() => "memory",
        _ if lists(BAD_ACCESSES, kind) || lists(BAD_POINTERS, kind) => "memory",
        (_, "SIGFPE") => "integer-divide-by-zero",
        (_, "invalid-shift-base" | "invalid-shift-exponent") => "shift",
        (Cause::Assertion, _) => &format!("assertion {}", report.text),
        _ => kind,
    };
    let Frame { file, line, function, .. } = &place.frame;
    let name = Path::new(file).file_name().unwrap_or_default().to_string_lossy();
    let index = (*line as usize).wrapping_sub(1);
    let id = |which: &str| hash(&[family, &name, function, which].join("\0"));
    match lines.get(index).filter(|text| !text.is_empty()) {
        _ if report.cause == Cause::FullStack => [id(""), id("")],
        Some(text) => {
            let position = twins::position(lines, (place.start as usize).saturating_sub(1), index);
            let twin_id = id(&format!("{}\0{text}", position.landmark));
            [if position.has_twin { twin_id.clone() } else { id(&format!("0 {text}")) }, twin_id]
        }
        None => [(); 2].map(|()| id(&line.saturating_sub(place.start).to_string())),
    }
}

fn hash(text: &str) -> String {
    let bytes = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    // FNV-1a: ids are in users' files, so the hash must never change.
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    format!("{:010x}", (hash ^ hash >> 40) & 0xff_ffff_ffff)
}
