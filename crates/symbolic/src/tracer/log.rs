//! Reads a traced run's events and notes in order. Nothing in them is trusted.

use slalom_compile::script::Note;
use slalom_model::{Event, Program, SiteKind};

/// What an entry of the log is.
#[derive(Clone, Copy)]
pub enum Kind {
    Event(SiteKind),
    Note(Note),
}

/// The entries that are yet to be read.
pub struct Log<'a> {
    program: &'a Program,
    entries: &'a [Event],
    next: usize,
    /// The number of events that have been read, without the notes.
    pub events_read: u32,
}

impl<'a> Log<'a> {
    /// The log up to the last of at most `limit` events.
    pub fn new(program: &'a Program, entries: &'a [Event], limit: u32) -> Self {
        let is_event = |&at: &usize| entries[at].outcome.index() < program.outcomes();
        let end = (0..entries.len()).filter(is_event).nth(limit as usize).unwrap_or(entries.len());
        Self { program, entries: &entries[..end], next: 0, events_read: 0 }
    }

    pub fn peek(&self) -> Option<(Kind, Event)> {
        let entry = *self.entries.get(self.next)?;
        let kind = match entry.outcome.index().checked_sub(self.program.outcomes()) {
            None => Kind::Event(self.program.site(entry.outcome).kind),
            Some(number) => Kind::Note(*Note::ALL.get(number).unwrap_or(&Note::End)),
        };
        Some((kind, entry))
    }

    pub fn advance(&mut self) {
        self.events_read += u32::from(matches!(self.peek(), Some((Kind::Event(_), _))));
        self.next += 1;
    }

    /// All events, whether read or not.
    pub fn events(&self) -> Vec<Event> {
        let is_event = |entry: &&Event| entry.outcome.index() < self.program.outcomes();
        self.entries.iter().filter(is_event).copied().collect()
    }
}
