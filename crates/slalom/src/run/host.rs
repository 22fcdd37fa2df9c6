//! A search's view of the world: where tests go, and how much time is left.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use slalom_cluster::{Server, ServerHost, WorkerCounts};
use slalom_compile::FormulaBuild;
use slalom_engine::{Activation, Host, HostError, Pace, Progress};
use slalom_exec::{Core, Options, Target};
use slalom_model::{ExecError, Program, Test};
use slalom_output::Output;

use super::progress::Display;
use super::record::Record;
use super::tracer::Workshop;
use crate::report::Recorder;
use crate::session::Session;

/// What confirming and writing one value of a test may take on a busy machine. A test is written
/// whole, so a huge one must not be begun just before the deadline.
const TIME_PER_VALUE: Duration = Duration::from_nanos(700);
/// How far past the deadline that may go.
const GRACE: Duration = Duration::from_millis(600);

/// The output folder, the terminal and the clock, which all searches of a run share.
pub struct RunOffice<'a> {
    pub program: &'a Program,
    pub session: &'a Session,
    pub display: &'a Display,
    pub workshop: &'a Workshop<'a>,
    /// The witness's binary, and how it is run.
    pub witness: (&'a Path, Options),
    /// The two must see the tests in the same order.
    pub books: Mutex<(&'a mut Output, Recorder)>,
    /// When the last tenth of the search's time begins.
    pub wrap_up: Option<Instant>,
    pub deadline: Option<Instant>,
}

impl RunOffice<'_> {
    pub fn into_recorder(self) -> Recorder {
        self.books.into_inner().unwrap_or_else(PoisonError::into_inner).1
    }
}

impl ServerHost for RunOffice<'_> {
    fn keep(&self, test: &Test) -> Result<(), HostError> {
        let (output, recorder) = &mut *self.books.lock().unwrap_or_else(PoisonError::into_inner);
        recorder.keep(self.program, test);
        Ok(output.add(test)?)
    }

    fn has_time_for(&self, values: usize) -> bool {
        let needed = TIME_PER_VALUE.saturating_mul(u32::try_from(values).unwrap_or(u32::MAX));
        self.deadline.is_none_or(|end| Instant::now() + needed <= end + GRACE)
    }

    fn start_replay(&self, stop: Arc<AtomicBool>) -> Result<Target, ExecError> {
        let (binary, options) = &self.witness;
        Target::start(binary, self.program, &Options { stop, ..options.clone() })
    }

    fn tracing(&self, stop: &AtomicBool) -> Result<FormulaBuild, ExecError> {
        self.workshop.tracing(stop)
    }

    fn is_stopped(&self) -> bool {
        self.session.is_stopped()
    }

    fn is_interrupted(&self) -> bool {
        self.session.signal().is_some()
    }

    fn note(&self, text: &str) {
        self.display.note(text);
    }

    fn show(&self, counts: WorkerCounts) {
        self.display.update_team(counts);
    }
}

/// Connects this process's own search to the office, and to the other searches if there are any.
pub struct RunHost<'a, 'o> {
    pub office: &'a RunOffice<'o>,
    server: Option<&'a Server<'a>>,
    pub record: Option<Record>,
    core: Core,
}

impl<'a, 'o> RunHost<'a, 'o> {
    pub fn new(office: &'a RunOffice<'o>, server: Option<&'a Server<'a>>, core: Core) -> Self {
        Self { office, server, record: None, core }
    }
}

impl Host for RunHost<'_, '_> {
    fn keep(&mut self, test: &Test) -> Result<(), HostError> {
        self.office.keep(test)?;
        self.server.inspect(|server| server.publish(test));
        Ok(())
    }

    fn has_time_for(&self, values: usize) -> bool {
        self.office.has_time_for(values)
    }

    fn record(&mut self, activation: &Activation) -> Result<(), HostError> {
        match &mut self.record {
            Some(record) => Ok(record.add(activation, self.office.program)?),
            None => Ok(()),
        }
    }

    fn poll(&mut self, progress: &Progress) -> Pace {
        self.core.rebalance();
        self.office.display.update(progress);
        let wraps_up = self.office.wrap_up.is_some_and(|wrap_up| Instant::now() >= wrap_up);
        Pace::of(self.office.is_stopped(), wraps_up)
    }
}
