//! The engine's view of the world: where tests go, and how much time is left.

use std::time::{Duration, Instant};

use slalom_engine::{Activation, Host, HostError, Pace, Progress};
use slalom_exec::Core;
use slalom_model::{Program, Test};
use slalom_suite::Output;

use super::progress::Display;
use super::record::Record;
use crate::report::Recorder;
use crate::session::Session;

/// What confirming and writing one value of a test may take on a busy machine. A test is written
/// whole, so a huge one must not be begun just before the deadline.
const TIME_PER_VALUE: Duration = Duration::from_nanos(700);
/// How far past the deadline that may go.
const GRACE: Duration = Duration::from_millis(600);

/// Connects a search to the output folder, the terminal and the clock.
pub struct RunHost<'a> {
    pub program: &'a Program,
    pub session: &'a Session,
    pub display: &'a Display,
    pub output: &'a mut Output,
    pub record: Option<Record>,
    pub recorder: Recorder,
    pub core: Core,
    /// When the last tenth of the search's time begins.
    pub wrap_up: Option<Instant>,
    pub deadline: Option<Instant>,
}

impl Host for RunHost<'_> {
    fn keep(&mut self, test: &Test) -> Result<(), HostError> {
        self.recorder.keep(self.program, test);
        Ok(self.output.add(test)?)
    }

    fn has_time_for(&self, values: usize) -> bool {
        let needed = TIME_PER_VALUE.saturating_mul(u32::try_from(values).unwrap_or(u32::MAX));
        self.deadline.is_none_or(|end| Instant::now() + needed <= end + GRACE)
    }

    fn record(&mut self, activation: &Activation) -> Result<(), HostError> {
        match &mut self.record {
            Some(record) => Ok(record.add(activation, self.program)?),
            None => Ok(()),
        }
    }

    fn poll(&mut self, progress: &Progress) -> Pace {
        self.core.rebalance();
        self.display.update(progress);
        if self.session.is_stopped() {
            Pace::Stop
        } else if self.wrap_up.is_some_and(|wrap_up| Instant::now() >= wrap_up) {
            Pace::WrapUp
        } else {
            Pace::Search
        }
    }
}
