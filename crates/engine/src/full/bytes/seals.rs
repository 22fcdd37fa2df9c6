//! Seals: checksums and lengths that an input stores, and that must agree with its other bytes.

use slalom_model::{Event, Operands, Outcome, Program, Run, SiteKind};

use super::form::{Form, Stored};
use super::keywords::filled;
use super::sample::{Sample, replace};
use crate::input::Input;

/// The most seals that are known.
const MAX_SEALS: usize = 64;

/// A comparison of a stored number with one that is computed from the input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Seal {
    /// The outcome in which the two differ.
    pub broken: Outcome,
    /// Whether the stored one is the left operand.
    pub is_left: bool,
    /// Where it was once stored: the span, the place, and how many bytes followed it.
    pub span: usize,
    pub stored: Stored,
    pub after: usize,
}

impl Seal {
    /// The input that stores what a run computed at the first seal that it broke.
    #[inline]
    pub fn mend(program: &Program, seals: &[Self], run: &Run<'_>) -> Option<Vec<u8>> {
        if seals.is_empty() {
            return None;
        }
        let (seal, event) = run.events.iter().find_map(|event| {
            seals.iter().find(|seal| seal.broken == event.outcome).map(|seal| (seal, event))
        })?;
        let sample = Sample::new(program, &Input::read_by(program, run.events), 0);
        let mut content =
            sample.spans.get(seal.span).map(|_| sample.content(seal.span).to_vec())?;
        let (seen, computed) =
            if seal.is_left { (event.left, event.right) } else { (event.right, event.left) };
        let stored = match program.site(event.outcome).kind {
            SiteKind::Compare(comparison) => {
                let Operands::Integer { bits, .. } = comparison.operands else { return None };
                let (form, width) = (seal.stored.form, seal.stored.range.len());
                let found = Stored::find(&content, form, width, (seen, bits.into()));
                seal.likeliest(found, 0, content.len())
            }
            // A library comparison shows the bytes from the first one that differs.
            _ => {
                let matched = event.context as usize;
                let width = filled(event).max(1);
                let found = Stored::find(&content, Form::Little, width, (seen, 64));
                seal.likeliest(found, matched, content.len())
            }
        }?;
        let spelled = stored.spell(&content, computed);
        if content[stored.range.clone()] == spelled {
            return None;
        }
        replace(&mut content, stored.range, &spelled);
        let mut input = Vec::new();
        sample.write(seal.span, &content, &mut input);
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

/// The seals that are known.
#[derive(Default)]
pub(crate) struct Seals {
    known: Vec<Seal>,
    enabled: bool,
}

impl Seals {
    pub fn new(enabled: bool) -> Self {
        Self { known: Vec::new(), enabled }
    }

    /// Takes note of a seal. Of two views of one, the wider is right: the other saw a part of it.
    pub fn learn(&mut self, seal: Seal) {
        let has_room = self.enabled && self.known.len() < MAX_SEALS;
        match self.known.iter_mut().find(|known| known.broken == seal.broken) {
            Some(known) if known.stored.range.len() <= seal.stored.range.len() => *known = seal,
            None if has_room => self.known.push(seal),
            _ => {}
        }
    }

    /// The seals that a run comes to and never breaks.
    pub fn kept_by(&self, events: &[Event]) -> Vec<Seal> {
        let has = |outcome| events.iter().any(|event| event.outcome == outcome);
        let kept =
            self.known.iter().filter(|seal| has(seal.broken.opposite()) && !has(seal.broken));
        kept.cloned().collect()
    }
}
