//! Turns a run's reports into bugs, and says when two are the same.

use std::collections::BTreeSet;

use slalom_model::{Cause, Event, Fault, Fuel, Kind, Value};

use crate::grouping::{Failure, Origin, Undefined};
use crate::settings::Context;
use crate::symbols::{Place, Symbols};
use crate::{Frame, Sanitizer, id, message};

/// The steps of a first look at a run that may hang.
pub(crate) const BRIEF_STEPS: Fuel = Fuel(400_000);
/// The most frames and the most characters of a source line that are kept.
const MAX_FRAMES: usize = 32;
const MAX_SOURCE: usize = 400;
/// Two bad accesses that are this close in one run are taken for one overrun.
const NEAR: u64 = 256;

/// The family of all memory errors.
const MEMORY: &str = "memory";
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
    /// The ids that the first scheme gave it, one for each line on which it has shown.
    pub former_ids: BTreeSet<String>,
    /// See [`Finding::kind`](crate::Finding::kind).
    pub kind: String,
    /// What happened.
    pub message: String,
    /// Where it happened: the innermost frame of the user's that is not a helper's.
    pub place: Frame,
    /// The text of that line.
    pub source: String,
    /// The program's calls, innermost first.
    pub stack: Vec<Frame>,
    /// Why it may have been grouped wrongly, if it may.
    pub doubt: Option<String>,
    /// See [`Finding::exit_status`](crate::Finding::exit_status).
    pub exit_status: Option<u8>,
    pub(crate) report: Fault,
    /// The index of the binary that has shown it.
    pub(crate) build: usize,
    pub(crate) origin: Origin,
}

/// A bug, and the values that show it in a fresh process.
#[derive(Clone, Debug)]
pub struct Case {
    /// As that process showed it.
    pub bug: Bug,
    /// All that the program reads.
    pub values: Vec<Value>,
    /// What a harness of call sequences says of its calls.
    pub notes: Vec<Event>,
}

fn lists(list: &str, kind: &str) -> bool {
    list.split_whitespace().any(|listed| listed == kind)
}

impl Bug {
    /// The bugs of one input, without those that only follow from an earlier one.
    pub(crate) fn distinct(all: Vec<Self>) -> Vec<Self> {
        let mut bugs: Vec<Self> = Vec::new();
        for mut bug in all {
            if let Some(same) = bugs.iter_mut().find(|earlier| earlier.id == bug.id) {
                if bug.precision() > same.precision() {
                    std::mem::swap(same, &mut bug);
                }
                same.former_ids.append(&mut bug.former_ids);
            } else if !bugs.iter().any(|earlier| earlier.explains(&bug)) {
                bugs.push(bug);
            }
        }
        bugs
    }

    /// There is none if the program was meant to end so.
    pub(crate) fn of(
        report: &Fault,
        build: usize,
        symbols: &mut Symbols,
        context: &Context,
    ) -> Option<Self> {
        let (mut stack, settings) = (symbols.stack(&report.frames), &context.settings);
        if let (Some(first), (line @ 1.., column)) = (stack.first_mut(), report.position) {
            (first.frame.line, first.frame.column) = (line, column);
        }
        if is_deliberate(report, &stack, context.kind) {
            return None;
        }
        if stack.is_empty() {
            stack.extend(context.entry.clone().map(|frame| Place { start: frame.line, frame }));
        }
        let kind = message::kind(report);
        let family = family(report, &kind);
        let has_line = report.cause != Cause::FullStack;
        let users =
            |places: &[Place]| Vec::from_iter(places.iter().filter(|it| it.is_users()).cloned());
        let innermost =
            |places: &[Place]| places.iter().find(|it| it.is_users()).or(places.first()).cloned();

        let repeats =
            |place: &&Place| !has_line && stack.iter().filter(|it| it == place).count() > 1;
        let former = stack.iter().filter(repeats).min_by_key(|place| &place.frame).cloned();
        let former = former.or_else(|| innermost(&stack)).unwrap_or_default();
        let former_ids = id::former(&family, &former, symbols.lines(&former.frame.file), has_line);

        let cycle = if has_line { Vec::new() } else { users(cycle(&stack)) };
        let (failure, places) = match cycle.iter().min_by_key(|place| &place.frame) {
            // The same call is shown wherever in the cycle the stack ran out.
            Some(first) => {
                stack.drain(..stack.iter().position(|place| place == first).unwrap_or(0));
                (Failure::Recursion, cycle)
            }
            None => (failure(report, &kind, &family), users(&stack)),
        };
        let frames: Vec<_> = places.into_iter().map(|place| place.frame).collect();
        let undefined = Undefined { kind: &kind, text: &report.text };
        let origin = (failure == Failure::Local)
            .then(|| settings.sources.macro_origin(undefined, &frames))
            .flatten()
            .unwrap_or_else(|| settings.sources.origin(failure, frames));
        let place = stack.iter().filter(|place| place.is_users()).nth(origin.helpers);
        let place = place.cloned().or_else(|| innermost(&stack)).unwrap_or_default();
        let origin = if origin.function.is_empty() { Origin::at(&place.frame) } else { origin };

        let lines = symbols.lines(&place.frame.file);
        let source = lines.get((place.frame.line as usize).wrapping_sub(1));
        let source = source.map_or("", String::as_str).chars().take(MAX_SOURCE).collect();
        let mut message = message::of(report, symbols, &settings.limits);
        if let Some(file) = &origin.macro_file {
            message += &format!(", in the macro {} at {file}:{}", origin.function, origin.line);
        }
        let lines = symbols.lines(origin.macro_file.as_ref().unwrap_or(&place.frame.file));
        let [id, twin_id] = id::current(&family, &origin, &place, lines, has_line);
        Some(Self {
            id,
            twin_id,
            former_ids: former_ids.into(),
            source,
            message,
            kind,
            place: place.frame,
            stack: shown(stack),
            doubt: settings.sources.fault(),
            exit_status: None,
            report: report.clone(),
            build,
            origin,
        })
    }

    /// The sanitizer that reported it, if one did.
    pub fn sanitizer(&self) -> Option<Sanitizer> {
        match self.report.cause {
            Cause::Asan => Some(Sanitizer::Address),
            Cause::Ubsan => Some(Sanitizer::Undefined),
            Cause::Leak => Some(Sanitizer::Leak),
            Cause::Msan => Some(Sanitizer::Memory),
            _ => None,
        }
    }

    /// Whether the run did not end by itself.
    pub fn is_hang(&self) -> bool {
        matches!(self.report.cause, Cause::Steps | Cause::Time | Cause::Cycle)
    }

    /// Whether the run was ended at a limit, and might have ended by itself later.
    pub(crate) fn is_cut_short(&self) -> bool {
        self.is_hang() && self.report.cause != Cause::Cycle
    }

    /// A limit under which inputs like its own get to it.
    pub(crate) fn steps_to_show(&self) -> Fuel {
        match self.is_hang() {
            true => BRIEF_STEPS,
            false => self.report.steps * 2 + Fuel(20_000),
        }
    }

    /// Whether the program has used memory that is not its own, or that it has not set.
    pub(crate) fn damages_memory(&self) -> bool {
        self.report.cause == Cause::Msan || family(&self.report, &self.kind) == MEMORY
    }

    /// Whether memory is freed too soon, twice or never.
    pub(crate) fn is_of_lifetime(&self) -> bool {
        self.report.cause == Cause::Leak || self.kind.ends_with("free")
    }

    /// Of two reports of one bug, the one with more of this says more about it.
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
        let is_same_loop = is_same_function
            && self.origin.in_loop.is_some()
            && self.origin.in_loop == later.origin.in_loop;
        match (first.cause, next.cause) {
            (_, Cause::Leak | Cause::ChangedInput) => false,
            _ if is_crash && is_same_function && self.place.line == later.place.line => true,
            (Cause::Asan, Cause::Asan) if first.freed.is_empty() && next.freed.is_empty() => {
                // A loop that has run off one buffer goes on to run off the others.
                is_same_loop
                    || first.object == next.object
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

/// Whether a run's end is a task's goal, or its way to reject an input.
fn is_deliberate(report: &Fault, stack: &[Place], kind: Kind) -> bool {
    let is_goal = stack.iter().any(|place| place.frame.function == "reach_error");
    match report.cause {
        _ if kind != Kind::Task => false,
        Cause::Assertion => is_goal,
        // The C library says why it aborts.
        Cause::Abort => report.text.is_empty(),
        _ => false,
    }
}

/// The frames that a finding shows. A sequence's calls stand for the frames of its harness.
fn shown(stack: Vec<Place>) -> Vec<Frame> {
    let harness = stack.iter().position(|it| it.frame.function.starts_with(slalom_harness::CALLER));
    let count = harness.map_or(MAX_FRAMES, |at| at.clamp(1, MAX_FRAMES));
    stack.into_iter().take(count).map(|place| place.frame).collect()
}

/// The calls that recur in a full stack. The innermost may be those of a recursion that does end,
/// so this starts from the outermost call that repeats.
fn cycle(stack: &[Place]) -> &[Place] {
    let round = |last: usize| Some(stack.iter().position(|it| *it == stack[last])?..last);
    let round = (0..stack.len()).rev().filter_map(round).find(|round| !round.is_empty());
    &stack[round.unwrap_or_default()]
}

/// The kinds that one mistake can show as, in different runs or builds, have one family.
fn family(report: &Fault, kind: &str) -> String {
    match (report.cause, kind) {
        (Cause::Asan, _) | (_, "SIGSEGV" | "SIGBUS") => MEMORY.into(),
        (Cause::Abort, _) if !report.text.is_empty() => MEMORY.into(),
        _ if lists(BAD_ACCESSES, kind) || lists(BAD_POINTERS, kind) => MEMORY.into(),
        (_, "SIGFPE") => "integer-divide-by-zero".into(),
        (_, "invalid-shift-base" | "invalid-shift-exponent") => "shift".into(),
        (Cause::Assertion, _) => format!("assertion {}", report.text),
        _ => kind.into(),
    }
}

fn failure(report: &Fault, kind: &str, family: &str) -> Failure {
    match report.cause {
        // A function that takes bytes for a wider type is wrong wherever they come from.
        _ if kind == "misaligned-pointer-use" || kind == "SIGFPE" => Failure::Local,
        _ if family == MEMORY => Failure::Access,
        Cause::ChangedInput => Failure::Access,
        Cause::Ubsan | Cause::Msan | Cause::FullStack | Cause::Exception => Failure::Local,
        Cause::Steps | Cause::Time | Cause::Cycle => Failure::Local,
        _ => Failure::Call,
    }
}
