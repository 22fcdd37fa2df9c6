//! The engine's view of the run that it is a part of.

use slalom_model::Test;
use slalom_model::search::{Activation, HostError};

use crate::report::Progress;

/// How the host wants the search to go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// There is time.
    Search,
    /// Time is nearly up: do what is left for the end.
    WrapUp,
    /// Stop now.
    Stop,
}

impl Pace {
    /// The pace of a host that may have been told to stop, and may be short of time.
    pub fn of(is_stopped: bool, wraps_up: bool) -> Self {
        match (is_stopped, wraps_up) {
            (true, _) => Self::Stop,
            (false, true) => Self::WrapUp,
            (false, false) => Self::Search,
        }
    }
}

/// The engine's only view of the world outside its executors.
pub trait Host {
    /// Takes a confirmed test that shows something new.
    fn keep(&mut self, test: &Test) -> Result<(), HostError>;

    /// Whether there is still time to confirm and keep a test with this many values.
    fn has_time_for(&self, values: usize) -> bool;

    /// Takes the account of an analysis that has ended.
    fn record(&mut self, activation: &Activation) -> Result<(), HostError>;

    /// Called between batches, up to some 100,000 times a second: it must be cheap.
    fn poll(&mut self, progress: &Progress) -> Pace;
}
