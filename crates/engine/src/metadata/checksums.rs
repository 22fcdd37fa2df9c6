//! Checksums and lengths that an input stores, and that must agree with its other bytes.

use slalom_model::{Event, Input, Operands, Outcome, Program, Run, SiteKind};

use crate::numbers::{Form, Stored, filled, replace};

/// The most checksums that are known.
const MAX_CHECKSUMS: usize = 64;

/// A comparison of a stored number with one that is computed from the input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Checksum {
    /// The outcome in which the two differ.
    pub broken: Outcome,
    /// Whether the stored one is the left operand.
    pub is_left: bool,
    /// Where it was once stored: the span, the place, and how many bytes followed it.
    pub span: usize,
    pub stored: Stored,
    pub after: usize,
}

impl Checksum {
    /// The input that stores what a run computed at the first checksum that it broke.
    #[inline]
    pub fn fix(program: &Program, checksums: &[Self], run: &Run<'_>) -> Option<Vec<u8>> {
        if checksums.is_empty() {
            return None;
        }
        let (checksum, event) = run.events.iter().find_map(|event| {
            checksums
                .iter()
                .find(|checksum| checksum.broken == event.outcome)
                .map(|checksum| (checksum, event))
        })?;
        let read = Input::read_by(program, run.events);
        let mut content =
            read.spans.get(checksum.span).map(|_| read.content(checksum.span).to_vec())?;
        let (seen, computed) =
            if checksum.is_left { (event.left, event.right) } else { (event.right, event.left) };
        let stored = match program.site(event.outcome).kind {
            SiteKind::Compare(comparison) => {
                let Operands::Integer { bits, .. } = comparison.operands else { return None };
                let (form, width) = (checksum.stored.form, checksum.stored.range.len());
                let found = Stored::find(&content, form, width, (seen, bits.into()));
                checksum.likeliest(found, 0, content.len())
            }
            // A library comparison shows the bytes from the first one that differs.
            _ => {
                let matched = event.context as usize;
                let width = filled(event).max(1);
                let found = Stored::find(&content, Form::Little, width, (seen, 64));
                checksum.likeliest(found, matched, content.len())
            }
        }?;
        let spelled = stored.spell(&content, computed);
        if content[stored.range.clone()] == spelled {
            return None;
        }
        replace(&mut content, stored.range, &spelled);
        let mut input = Vec::new();
        read.write(checksum.span, &content, &mut input);
        Some(input)
    }

    /// Of the places that have the stored value, the one that is most like the known one.
    fn likeliest(
        &self,
        found: impl Iterator<Item = Stored>,
        skipped: usize,
        length: usize,
    ) -> Option<Stored> {
        let from_start = self.stored.range.start + skipped;
        let from_end = (length + skipped).saturating_sub(self.after + self.stored.range.len());
        found.min_by_key(|stored| {
            stored.range.start.abs_diff(from_start).min(stored.range.start.abs_diff(from_end))
        })
    }
}

/// The checksums that are known.
#[derive(Default)]
pub(crate) struct Checksums {
    known: Vec<Checksum>,
    enabled: bool,
}

impl Checksums {
    pub fn new(enabled: bool) -> Self {
        Self { known: Vec::new(), enabled }
    }

    /// Takes note of a checksum. Of two views of one, the wider is right: the other saw a part of it.
    pub fn learn(&mut self, checksum: Checksum) {
        let has_room = self.enabled && self.known.len() < MAX_CHECKSUMS;
        match self.known.iter_mut().find(|known| known.broken == checksum.broken) {
            Some(known) if known.stored.range.len() <= checksum.stored.range.len() => {
                *known = checksum
            }
            None if has_room => self.known.push(checksum),
            _ => {}
        }
    }

    /// The checksums that a run comes to and never breaks.
    pub fn kept_by(&self, events: &[Event]) -> Vec<Checksum> {
        let has = |outcome| events.iter().any(|event| event.outcome == outcome);
        let kept = self
            .known
            .iter()
            .filter(|checksum| has(checksum.broken.opposite()) && !has(checksum.broken));
        kept.cloned().collect()
    }
}
