//! Where a run leaves the path of another, and which operands differ before that.

use crate::Event;

/// How a run differs from a reference run.
#[derive(Clone, Debug, Default)]
pub struct Difference {
    /// The number of leading events whose outcomes are the same.
    pub shared: usize,
    /// The indices of those among them whose operands differ.
    pub changed: Vec<u32>,
}

impl Difference {
    /// Compares the events of a run with those of the reference.
    #[inline]
    pub fn compute(&mut self, events: &[Event], reference: &[Event]) {
        self.changed.clear();
        self.shared = events.len().min(reference.len());
        for (index, (event, expected)) in events.iter().zip(reference).enumerate() {
            if event.outcome != expected.outcome {
                self.shared = index;
                break;
            }
            if (event.left ^ expected.left) | (event.right ^ expected.right) != 0 {
                self.changed.push(index as u32);
            }
        }
    }

    /// The run's event at `index`, if it came there by the reference's path. Its direction may
    /// be the other one.
    pub fn on_path<'r>(
        &self,
        events: &'r [Event],
        reference: &[Event],
        index: usize,
    ) -> Option<&'r Event> {
        let event = events.get(index).filter(|_| index <= self.shared)?;
        (event.outcome.site() == reference.get(index)?.outcome.site()).then_some(event)
    }
}
