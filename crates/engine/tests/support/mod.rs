//! Scripted programs, and a host for their searches.

#![allow(dead_code, reason = "each test crate uses a part of it")]

#[path = "../../../fizzer/tests/support/script.rs"]
mod script;

use slalom_model::Test;
use slalom_model::search::{Activation, HostError};

pub use self::script::*;
use super::{Host, Pace, Progress};

/// A host that keeps all that it is given.
#[derive(Debug, Default, PartialEq)]
pub struct Log {
    /// The tests, in the order found.
    pub tests: Vec<Test>,
    /// The activations, in the order ended.
    pub activations: Vec<Activation>,
    /// The numbers of executions from which it says to wrap up, and to stop.
    pub deadlines: Option<(u64, u64)>,
    /// The most values that it has time for.
    pub most_values: Option<usize>,
}

impl Host for Log {
    fn keep(&mut self, test: &Test) -> Result<(), HostError> {
        self.tests.push(test.clone());
        Ok(())
    }

    fn has_time_for(&self, values: usize) -> bool {
        self.most_values.is_none_or(|most| values <= most)
    }

    fn record(&mut self, activation: &Activation) -> Result<(), HostError> {
        self.activations.push(*activation);
        Ok(())
    }

    fn poll(&mut self, progress: &Progress) -> Pace {
        match self.deadlines {
            Some((_, stop)) if progress.executions >= stop => Pace::Stop,
            Some((wrap_up, _)) if progress.executions >= wrap_up => Pace::WrapUp,
            _ => Pace::Search,
        }
    }
}
