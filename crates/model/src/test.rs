//! Tests, and what they are kept for.

use serde::{Deserialize, Serialize};

use crate::{Event, Fuel, Outcome, Termination, Value};

/// The kinds of note for a call's result and for its `longjmp`. The runtime has their twins.
const NOTE_RESULT: u32 = 7;
const NOTE_JUMP: u32 = 8;
/// Those that give an output's size, and its next 16 bytes.
const NOTE_OUTPUT: u32 = 64;
const NOTE_OUTPUT_DATA: u32 = 65;
/// That which says that a thread or a child is started.
const NOTE_TASK: u32 = 66;

/// Something that a suite should show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Goal {
    /// A direction of a branch or Boolean instruction, or the call of `reach_error`.
    Reach(Outcome),
    /// A way to crash, told apart by the last outcome before it.
    Crash(Termination, Option<Outcome>),
    /// One of several tries at a branch that uninitialised memory decides. Another build has other
    /// bytes there, so no single test is sure to take it.
    Uninitialised(Outcome, u8),
}

/// An input that a fresh process has confirmed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    /// The values that the program reads, and no others.
    pub values: Vec<Value>,
    /// Every goal that the test reaches, sorted.
    pub goals: Vec<Goal>,
    /// The [`Segment`](crate::Segment)s that its run enters, set-up included, sorted.
    pub segments: Vec<u32>,
    /// The number of its run's events.
    pub steps: Fuel,
    /// How its run ends.
    pub termination: Termination,
    /// What `main` returns, modulo 256, if it does.
    pub returned: u8,
    /// Whether it calls `reach_error`.
    pub reaches_error: bool,
    /// See [`Run::notes`](crate::Run::notes). Only the process that has confirmed it has them.
    #[serde(skip)]
    pub notes: Vec<Event>,
}

impl Test {
    /// Whether any call of a sequence has reported a failure.
    pub fn has_failed_call(&self) -> bool {
        let is_failure = |note: &Event| {
            note.context == NOTE_JUMP || (note.context, note.right) == (NOTE_RESULT, 0)
        };
        self.notes.iter().any(is_failure)
    }

    /// The bytes that a sequence of calls has written to its buffers, files and callbacks.
    pub fn outputs(&self) -> Vec<Vec<u8>> {
        outputs(&self.notes)
    }
}

/// What a run has printed by its notes, unless it had threads or children, which print in any order.
pub fn printed(notes: &[Event]) -> Option<Vec<u8>> {
    notes.iter().all(|note| note.context != NOTE_TASK).then(|| outputs(notes).concat())
}

/// The outputs that some notes have, in order.
fn outputs(notes: &[Event]) -> Vec<Vec<u8>> {
    let mut outputs = Vec::<(usize, Vec<u8>)>::new();
    for note in notes {
        match (note.context, outputs.last_mut()) {
            (NOTE_OUTPUT, _) => outputs.push((note.left as usize, Vec::new())),
            (NOTE_OUTPUT_DATA, Some((size, bytes))) => {
                bytes.extend([note.left, note.right].map(u64::to_le_bytes).as_flattened());
                bytes.truncate(*size);
            }
            _ => {}
        }
    }
    outputs.into_iter().map(|(_, bytes)| bytes).collect()
}
