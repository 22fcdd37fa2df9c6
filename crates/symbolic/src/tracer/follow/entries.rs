//! Takes the entries of the log that steps need, and acts on those in between.

use slalom_compile::script::{Note, Register};
use slalom_model::formula::{Condition, Format, Role, Sort};
use slalom_model::{Event, SiteId, SiteKind, ValueType};

use super::{Follower, Stop};
use crate::tracer::log::Kind;
use crate::tracer::memory::span;
use crate::tracer::terms::{TRUTH, Term};

const BYTE: Sort = Sort::Bits(8);

fn bits_of(entry: Event) -> u128 {
    u128::from(entry.right) << 64 | u128::from(entry.left)
}

fn sort_of(ty: ValueType) -> Sort {
    match ty {
        ValueType::Bool => TRUTH,
        ValueType::F32 => Sort::Float(Format::Single),
        ValueType::F64 => Sort::Float(Format::Double),
        _ => Sort::Bits(8 * ty.size() as u8),
    }
}

impl Follower<'_> {
    /// The next entry that only a step can take, or that `is_wanted`.
    pub(super) fn peek(
        &mut self,
        is_wanted: impl Fn(Kind, Event) -> bool,
    ) -> Result<(Kind, Event), Stop> {
        loop {
            let (kind, entry) = self.log.peek().ok_or(Stop::Ended)?;
            if is_wanted(kind, entry) || !self.absorb(kind, entry) {
                return Ok((kind, entry));
            }
            self.log.advance();
            self.check_bounds()?;
        }
    }

    /// Takes the next entry, which must be one that `is_wanted`.
    pub(super) fn take(&mut self, is_wanted: impl Fn(Kind, Event) -> bool) -> Result<Event, Stop> {
        let (kind, entry) = self.peek(&is_wanted)?;
        if is_wanted(kind, entry) {
            self.absorb(kind, entry);
            self.log.advance();
            return Ok(entry);
        }
        match kind {
            Kind::Note(Note::Enter) => self.interrupt(entry.left)?,
            Kind::Note(Note::Mark) => self.unwind(entry.left, entry.right)?,
            _ => return Err(Stop::Lost),
        }
        Err(Stop::Diverted)
    }

    /// Acts on an entry that can come at any time. Returns false for any other.
    fn absorb(&mut self, kind: Kind, entry: Event) -> bool {
        let (address, size) = (entry.left, u64::from(entry.context));
        match kind {
            Kind::Event(SiteKind::Read { ty, .. }) => {
                let index = self.inputs.len() as u32;
                self.inputs.push(self.terms.input(index, sort_of(ty), bits_of(entry)));
            }
            Kind::Event(SiteKind::Library) => self.library_event = Some(self.log.events_read),
            Kind::Event(SiteKind::Error | SiteKind::Entry | SiteKind::State | SiteKind::Tick) => {}
            Kind::Event(SiteKind::Vector { .. }) => {}
            Kind::Note(Note::Copy) => self.copy(address, entry.right, size),
            Kind::Note(Note::Result) => {
                self.returned = self.memory.read(&mut self.terms, address, BYTE)
            }
            Kind::Note(Note::Input) => {
                let first = self.inputs.len().saturating_sub(size as usize);
                for (address, &input) in span(address, size).zip(&self.inputs[first..]) {
                    self.memory.write(&mut self.terms, address, input);
                }
            }
            Kind::Note(Note::Table) => {
                let bytes = Term::constant(Sort::Bits(64), entry.right.into());
                self.memory.extend(span(address, size + 8));
                self.memory.write(&mut self.terms, address.saturating_add(size), bytes);
            }
            _ => return false,
        }
        true
    }

    pub(super) fn take_value(&mut self, sort: Sort) -> Result<Term, Stop> {
        let entry = self.take(|kind, _| matches!(kind, Kind::Note(Note::Value)))?;
        Ok(Term::constant(sort, bits_of(entry)))
    }

    /// Takes the note of a value, if the run went through the current block.
    pub(super) fn take_if_real(&mut self, sort: Sort) -> Result<Option<Term>, Stop> {
        self.is_real().then(|| self.take_value(sort)).transpose()
    }

    pub(super) fn take_event(&mut self, site: SiteId) -> Result<Event, Stop> {
        self.take(|_, entry| entry.outcome.site() == site)
    }

    /// Passes the event of a loop that may have no other, so that it ends with the log.
    pub(super) fn tick(&mut self) -> Result<(), Stop> {
        if let (Kind::Event(SiteKind::Tick | SiteKind::State | SiteKind::Entry), _) =
            self.log.peek().ok_or(Stop::Ended)?
        {
            self.log.advance();
        }
        Ok(())
    }

    pub(super) fn decide(&mut self, site: SiteId, register: Register) -> Result<(), Stop> {
        if !self.is_real() {
            return Ok(());
        }
        let seen = Term::truth(self.take_event(site)?.outcome.direction());
        let direction = self.checked(self.register(register), seen);
        self.set(register, direction);
        self.add_decision(direction, self.log.events_read - 1);
        Ok(())
    }

    pub(super) fn add_decision(&mut self, direction: Term, event: u32) {
        self.decision = (!direction.is_concrete()).then(|| {
            self.conditions.push(Condition {
                node: direction.node,
                role: Role::Decision,
                event,
                until: 0,
            });
            self.conditions.len() - 1
        });
    }

    /// Says that a branch has followed the latest decision.
    pub(super) fn bind_decision(&mut self) {
        if let Some(index) = self.decision.take() {
            self.conditions[index].until = u32::MAX;
        }
    }
}
