//! What each kind of feedback is shown, and how it answers.

use slalom_model::{Batch, Limits, Program, Run};

use super::coverage::Coverage;
use crate::feature::Finds;

/// One run, after the scan of its coverage.
pub(super) struct Observation<'r> {
    pub program: &'r Program,
    pub batch: &'r Batch,
    /// The limits of an ordinary run.
    pub limits: &'r Limits,
    pub run: &'r Run<'r>,
    pub coverage: &'r Coverage,
    /// Whether its trace is longer than any before.
    pub is_longest: bool,
    /// How many runs it stands for, as one of a sample.
    pub weight: u32,
}

/// A kind of feedback. It sees up to a million runs a second, so it should itself leave out the
/// features that it knows to be neither new nor cheaper.
pub(super) trait Observer {
    /// Adds the run's bids to those of the observers before it.
    fn observe(&mut self, seen: &Observation<'_>, finds: &mut Finds);

    /// Whether it is so slow that it only sees the turns that call `Runner::observe_thoroughly`.
    fn is_costly(&self) -> bool {
        false
    }
}
