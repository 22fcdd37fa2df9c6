//! What all of a server's threads work with.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use bytes::Bytes;
use parking_lot::{Condvar, Mutex, MutexGuard};
use slalom_engine::{Config, HostError, Replayer};
use slalom_exec::Target;
use slalom_model::{ExecError, Program, Test};

use super::state::{State, WorkerCounts};
use crate::protocol::{self, Find, Start, TO_WORKER, ToWorker, Workload};

/// How often a waiting thread looks at what is not signalled, such as the deadline.
const POLL: Duration = Duration::from_millis(10);
/// The most processes of the replay build that are started.
const MAX_REPLAYS: usize = 8;

/// What a server needs of its run. Any of the server's threads may ask.
pub trait ServerHost: Sync {
    /// Writes a worker's test, which has been confirmed.
    fn keep(&self, test: &Test) -> Result<(), HostError>;

    /// Whether there is still time to keep a test with this many values.
    fn has_time_for(&self, values: usize) -> bool;

    /// Starts the replay build with this stop flag.
    fn start_replay(&self, stop: Arc<AtomicBool>) -> Result<Target, ExecError>;

    /// The formula build, as a worker's search takes it. Making it is given up once `stop` is raised.
    fn formula_build(&self, stop: &AtomicBool) -> Result<Vec<u8>, ExecError>;

    /// The counters build, if it has been made.
    fn counters(&self) -> Option<Vec<u8>>;

    /// Whether the deadline or a signal has come.
    fn is_stopped(&self) -> bool;

    /// Whether a signal has come.
    fn is_interrupted(&self) -> bool;

    /// Tells the user of something that has happened.
    fn note(&self, text: &str);

    /// Takes the latest figures.
    fn show(&self, counts: WorkerCounts);
}

/// Connects the searches of one run.
pub struct Server<'a> {
    program: Program,
    config: Config,
    /// The encoded [`ToWorker::Workload`] and [`ToWorker::Tracer`].
    workload: Bytes,
    tracer: OnceLock<Bytes>,
    wrap_up: Option<Instant>,
    /// There are several, so that one slow find holds up no others. Each starts when it is needed.
    replays: [Mutex<Option<Target>>; MAX_REPLAYS],
    host: &'a dyn ServerHost,
    state: Mutex<State>,
    changed: Condvar,
    /// Raised when the workers are told to end, and when their time for last finds is up.
    is_closing: AtomicBool,
    is_halted: Arc<AtomicBool>,
}

impl<'a> Server<'a> {
    /// A server with no workers yet. Their searches are to wrap up when the lead's does.
    pub fn new(workload: Workload, wrap_up: Option<Instant>, host: &'a dyn ServerHost) -> Self {
        let too_large = ToWorker::Refused("the program is too large to be sent".into());
        Self {
            program: workload.program.clone(),
            config: workload.config.clone(),
            workload: encode_or(&ToWorker::Workload(Box::new(workload)), &too_large),
            tracer: OnceLock::new(),
            wrap_up,
            replays: Default::default(),
            host,
            state: Mutex::default(),
            changed: Condvar::new(),
            is_closing: AtomicBool::new(false),
            is_halted: Arc::default(),
        }
    }

    /// Tells the workers of a test that the lead has written.
    pub fn publish(&self, test: &Test) {
        self.state().publish(test);
    }

    pub(super) fn host(&self) -> &'a dyn ServerHost {
        self.host
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Changes the state, shows the new figures, and wakes [`Self::wait_until`].
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state();
        let result = change(&mut state);
        self.host.show(state.counts());
        self.changed.notify_all();
        result
    }

    pub(super) fn wait_until(&self, is_done: impl Fn(&State) -> bool) {
        let mut state = self.state();
        while !is_done(&state) {
            self.changed.wait_for(&mut state, POLL);
        }
    }

    /// The first two messages for the worker with this number and this budget.
    pub(super) fn greeting(&self, id: u64, max_executions: Option<u64>) -> [Bytes; 2] {
        let start = Start {
            seed: self.config.seed ^ id.wrapping_mul(0x9e37_79b9_7f4a_7c15),
            max_executions,
            wrap_up: self.wrap_up.map(|time| time.saturating_duration_since(Instant::now())),
        };
        [self.workload.clone(), protocol::encode(&ToWorker::Start(start))]
    }

    /// The message with the formula build, which is made when it is first asked for.
    pub(super) fn tracer(&self) -> Bytes {
        let make = || {
            let built = self.host.formula_build(&self.is_closing).ok();
            let tracer = built.map(Into::into);
            encode_or(&ToWorker::Tracer(tracer), &ToWorker::Tracer(None))
        };
        self.tracer.get_or_init(make).clone()
    }

    /// The message with the counters build, if that has been made and can be sent.
    pub(super) fn counters(&self) -> Option<Bytes> {
        let message = protocol::encode(&ToWorker::Counters(self.host.counters()?.into()));
        (message.len() <= TO_WORKER).then_some(message)
    }

    /// Runs a find on the replay build. Gives the test that it is, and the time that its run took.
    pub(super) fn replay(&self, find: &Find) -> Result<(Test, Duration), ExecError> {
        let mut slot = loop {
            match self.replays.iter().find_map(Mutex::try_lock) {
                Some(idle) => break idle,
                None => thread::sleep(POLL),
            }
        };
        let target = match &mut *slot {
            Some(target) => target,
            none => none.insert(self.host.start_replay(self.is_halted.clone())?),
        };
        let start = Instant::now();
        let mut replay = Replayer::new(&self.program, target, self.config.limits);
        Ok((replay.confirm(&find.input, find.steps)?, start.elapsed()))
    }

    /// Writes a worker's test if it adds to the suite, and says whether it did.
    pub(super) fn keep(&self, test: Test) -> bool {
        let is_new = self.state().lacks_any(&test.goals, test.termination);
        if !is_new || !self.host.has_time_for(test.values.len()) {
            return false;
        }
        let kept = self.host.keep(&test).map(|()| test);
        self.state().add_test(kept);
        true
    }

    /// Notes that the run is ending, and says whether that is new.
    pub(super) fn start_closing(&self) -> bool {
        !self.is_closing.swap(true, Ordering::SeqCst)
    }

    pub(super) fn is_closing(&self) -> bool {
        self.is_closing.load(Ordering::SeqCst)
    }

    /// Ends every connection and every replay.
    pub(super) fn halt(&self) {
        self.is_halted.store(true, Ordering::SeqCst);
        self.state().close_all();
    }

    pub(super) fn is_halted(&self) -> bool {
        self.is_halted.load(Ordering::SeqCst)
    }
}

/// The bytes of `message`, or those of `fallback` if it is too large to be sent.
fn encode_or(message: &ToWorker, fallback: &ToWorker) -> Bytes {
    let bytes = protocol::encode(message);
    if bytes.len() <= TO_WORKER { bytes } else { protocol::encode(fallback) }
}
