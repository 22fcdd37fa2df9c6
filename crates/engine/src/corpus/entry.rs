//! A kept input.

use std::rc::Rc;

use slalom_model::{Field, Input};

/// A kept input, and the place in its run that it was kept for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entry {
    pub input: Rc<Input>,
    /// The index of the event that shows its feature.
    pub event: usize,
    /// How many of the run's events are of interest.
    pub length: usize,
}

impl Entry {
    /// The values that are read within the events of interest.
    pub fn fields(&self) -> &[Field] {
        self.input.fields_before(self.length)
    }

    /// The bytes of the first `count` values.
    pub fn prefix(&self, count: usize) -> &[u8] {
        let end = self.input.fields.get(count).map(|field| field.offset as usize);
        &self.input.bytes[..end.unwrap_or(self.input.bytes.len())]
    }

    /// How many values are read before the event that shows its feature.
    pub fn focus(&self) -> usize {
        self.input.fields_before(self.event).len()
    }
}
