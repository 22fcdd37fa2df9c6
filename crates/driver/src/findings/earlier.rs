//! What becomes of the findings of earlier runs. None is ever forgotten.

use serde::{Deserialize, Serialize};
use slalom_compile::Sanitizers;
use slalom_triage::{Bug, Finding, Frame, Sanitizer};

/// The kind of a finding whose input is all that is left of it.
const UNKNOWN: &str = "unknown";

/// What a folder says of a finding.
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    /// As it last showed.
    pub finding: Finding,
    /// Whether it showed when it was last checked.
    pub shows: bool,
}

/// A finding whose id has changed.
#[derive(Serialize)]
pub struct Renamed {
    /// The id that it had.
    pub old: String,
    /// The id that it has now.
    pub new: String,
}

/// What came of running an earlier finding's input.
#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It shows, and now has this id.
    Shows(String),
    /// It does not show, though this run could have seen it.
    NotReproduced,
    /// This run cannot tell.
    Unchecked,
}

impl Record {
    /// The record of an input that nothing in the folder describes.
    pub fn unknown(id: String, test: String) -> Self {
        let finding = Finding {
            id,
            kind: UNKNOWN.into(),
            message: "an earlier run saved this input as a finding, and left no description".into(),
            place: Frame::default(),
            source: String::new(),
            stack: Vec::new(),
            input: String::new(),
            calls: None,
            test,
            command: String::new(),
            known: false,
            sanitizer: None,
            exit_status: None,
        };
        Self { finding, shows: true }
    }

    /// Judges the bugs that its input has shown under these sanitizers.
    pub fn judge(&self, shown: &[Bug], sanitizers: Sanitizers) -> Verdict {
        let finding = &self.finding;
        let same = shown.iter().find(|bug| [&bug.id, &bug.twin_id].contains(&&finding.id));
        let same = same.or_else(|| shown.iter().find(|bug| self.is_at(bug)));
        match same.or(shown.first().filter(|_| finding.kind == UNKNOWN)) {
            Some(bug) => Verdict::Shows(bug.id.clone()),
            None if self.can_be_seen(sanitizers) => Verdict::NotReproduced,
            None => Verdict::Unchecked,
        }
    }

    /// Whether a bug that its input shows is this one under another id. The kind may have become
    /// more precise, the place may be another frame of the stack, or the line may have moved.
    fn is_at(&self, bug: &Bug) -> bool {
        let Finding { kind, place, source, stack, .. } = &self.finding;
        let is_place =
            |frame: &Frame| frame.function == bug.place.function && frame.line == bug.place.line;
        let has_moved = place.function == bug.place.function && *source == bug.source;
        is_place(place) || *kind == bug.kind && (stack.iter().any(is_place) || has_moved)
    }

    fn can_be_seen(&self, sanitizers: Sanitizers) -> bool {
        match self.finding.sanitizer {
            Some(Sanitizer::Address) => sanitizers.address,
            Some(Sanitizer::Undefined) => sanitizers.undefined,
            Some(Sanitizer::Leak) => sanitizers.leak,
            Some(Sanitizer::Memory) => sanitizers.memory,
            None if self.finding.kind == UNKNOWN => sanitizers.address && sanitizers.undefined,
            None => true,
        }
    }
}
