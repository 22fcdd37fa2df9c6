//! The executor: runs batches on one binary, and starts it again whenever it has to.

use std::fs::File;
use std::io;
use std::ops::ControlFlow::{self, Break, Continue};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use slalom_model::{
    Batch, Cost, Detail, Ending, ExecError, Executor, Kind, Limit, Program, SLOW_RUN, Termination,
    WarmUp,
};

use crate::mode::{Choice, Mode, ModeSelector};
use crate::notice::Notice;
use crate::options::{Options, Role};
use crate::orders::Orders;
use crate::protocol::{self, Order, Pause};
use crate::reader::{Drained, Each, Reader};
use crate::sandbox::Jail;
use crate::session::{Session, TEMPORARY, fault};
use crate::shared::Shared;
use crate::usage::Caps;
use crate::watchdog::{Turn, Watchdog};

/// What it costs to notice a blocked run and to start the binary again.
const STUCK_COST: Cost = Cost(10 * SLOW_RUN.0);
/// About what an event takes, end to end.
const NANOSECONDS_A_STEP: u128 = 4;
/// How a run is said to have ended when it wrote over the runtime's memory.
const WILD_WRITE: Termination = Termination::Signal(libc::SIGSEGV);

/// Runs inputs on one instrumented binary. Dropping it kills all of the program's processes.
pub struct Target {
    /// `None` after a kill, until the next input.
    session: Option<Session>,
    /// The number of runs before the session's first.
    session_start: u64,
    jail: Jail,
    binary: PathBuf,
    /// The program's `HOME`.
    home: PathBuf,
    options: Options,
    /// Whether the loader binds all symbols at once. libstdc++ would bind its own again in every run.
    binds_now: bool,
    shared: Shared,
    orders: Orders,
    reader: Reader,
    watchdog: Watchdog,
    selector: ModeSelector,
    /// Whether the program's set-up has to be part of every run.
    setup_repeats: bool,
    /// The latest warm-up that a batch has named, and the one that the session has had.
    warm_up: Arc<WarmUp>,
    warmed_by: Arc<WarmUp>,
}

impl Target {
    /// Starts `binary`, which is a build of `program`.
    pub fn start(binary: &Path, program: &Program, options: &Options) -> Result<Self, ExecError> {
        let caps = Caps::new(program.kind, options.role, options.memory);
        let jail = Jail::new(options.sandbox, caps.address_space)
            .map_err(|error| ExecError::Fault(error.to_string()))?;
        let segments = match options.role {
            Role::Replay => program.segments.len(),
            Role::Mutants => 2 * program.mutants.len(),
            Role::Events | Role::Sanitized => 0,
        };
        let mut shared = Shared::new(program.sites.len(), segments)
            .map_err(|error| fault("share memory with the program", error))?;
        // A task has only its scratch folder, as under the validators.
        let folder = std::env::current_dir().ok().filter(|_| program.kind != Kind::Task);
        let folder = folder.filter(|folder| folder.as_os_str().len() < protocol::MAX_PATH);
        shared.write(protocol::FOLDER, folder.clone().unwrap_or_default().as_os_str().as_bytes());
        let scratch = jail.scratch().as_os_str().as_bytes();
        if scratch.len() >= protocol::MAX_PATH {
            return Err(fault("use TMPDIR", io::ErrorKind::InvalidFilename.into()));
        }
        shared.write(protocol::SCRATCH_FOLDER, scratch);
        let watchdog = Watchdog::new(options.show_output, caps, jail.scratch());
        let binds_now = program.has_cxx && options.role != Role::Replay;
        let mut target = Self {
            session: None,
            session_start: 0,
            jail,
            binary: binary.to_owned(),
            home: folder.unwrap_or_else(|| TEMPORARY.into()),
            options: options.clone(),
            binds_now,
            shared,
            orders: Orders::default(),
            reader: Reader::new(program, segments),
            watchdog,
            selector: ModeSelector::new(options.mode),
            setup_repeats: false,
            warm_up: Arc::default(),
            warmed_by: Arc::default(),
        };
        target.session = Some(target.start_session()?);
        Ok(target)
    }

    /// Sets `time` back by a second in every other batch, so that running an input twice shows
    /// whether its path depends on the time.
    pub fn vary_time(&mut self) {
        self.shared.set_order(Order::VariesTime, 1);
    }

    /// The mode that is in use now, and why.
    pub fn choice(&self) -> Choice {
        self.selector.choice(self.reader.counts())
    }

    /// What the sandbox has refused, and what has run that is not the program's own code.
    pub fn notices(&self) -> Vec<Notice> {
        Notice::all(self.shared.view())
    }

    /// Fills `bytes` with what the program's memory holds at `address` when a run starts.
    pub fn read_memory(&self, address: u64, bytes: &mut [u8]) -> io::Result<()> {
        let session = self.session.as_ref().ok_or(io::ErrorKind::NotConnected)?;
        File::open(format!("/proc/{}/mem", session.id()))?.read_exact_at(bytes, address)
    }

    fn start_session(&mut self) -> Result<Session, ExecError> {
        self.session_start = self.reader.counts().runs;
        loop {
            self.clean_scratch()?;
            self.shared.set_order(Order::SetupRepeats, self.setup_repeats.into());
            let (jail, shared) = (&self.jail, &self.shared);
            match Session::start(
                jail,
                &self.binary,
                (&self.home, self.binds_now),
                shared,
                &self.options,
                &mut self.watchdog,
            )? {
                Some(session) => {
                    self.reader.begin_session(shared.view());
                    return Ok(session);
                }
                None if self.setup_repeats => {
                    return Err(fault("start the program", io::Error::other("it does not answer")));
                }
                None => self.setup_repeats = true,
            }
        }
    }

    /// Ends the session, unless it has had the warm-up that a batch is to have.
    fn choose_warm_up(&mut self, batch: &Batch) {
        if let Some(named) = &batch.warm_up {
            self.warm_up = named.clone();
        }
        let proposes = self.options.role == Role::Events
            || self.options.role == Role::Sanitized && batch.detail == Detail::Sampled;
        let wanted = if proposes { self.warm_up.clone() } else { Arc::default() };
        if wanted != self.warmed_by {
            (self.session, self.setup_repeats) = (None, false);
            self.shared.write(protocol::WARM_UP, &wanted.bytes());
            self.warmed_by = wanted;
        }
    }

    fn clean_scratch(&self) -> Result<(), ExecError> {
        self.jail.clean_scratch().map_err(|error| fault("empty the scratch folder", error))
    }

    /// Whether the session has yet to finish a run. Its first run has a turn to itself, so whatever
    /// goes wrong then is that run's doing.
    fn is_fresh(&self) -> bool {
        self.reader.counts().runs == self.session_start
    }

    /// Gives the target the inputs from `first` on, or as many as suit it, and shows their runs
    /// until they are done or one has to be ended from outside.
    fn run_slice(
        &mut self,
        batch: &Batch,
        first: usize,
        each: &mut Each<'_>,
    ) -> Result<ControlFlow<()>, ExecError> {
        // Held here, so that an error or a panic kills it.
        let mut session = match self.session.take() {
            Some(session) => session,
            None => self.start_session()?,
        };
        let end = if self.selector.mode() == Mode::Spawn { first + 1 } else { batch.len() };
        let slice = self.orders.write(&mut self.shared, batch, first..end)?;
        self.reader.begin(batch, slice);
        let (time, is_thorough) = (batch.limits.time, batch.detail == Detail::Thorough);
        self.watchdog.set_limit(time, is_thorough);
        let mut has_retired = false;
        loop {
            let before = self.reader.next();
            self.shared.set_order(Order::Mode, self.selector.code(is_thorough));
            self.shared.set_order(Order::FaultsTaken, self.reader.faults_taken());
            let (pause_after_run, stop) = (self.is_fresh(), &self.options.stop);
            let turn =
                session.take_turn(&self.shared, pause_after_run, &mut self.watchdog, stop)?;
            let pause = match turn {
                Turn::Paused(Pause::CannotFork(errno)) => {
                    return Err(fault("fork the program", io::Error::from_raw_os_error(errno)));
                }
                Turn::Paused(pause) if !matches!(pause, Pause::OrphansLeft(_)) => pause,
                _ => {
                    drop(session);
                    let drained = self.drain(each);
                    return Ok(self.end_failed_run(drained, forced_ending(turn, time), each));
                }
            };
            if let Pause::WorkerGone(_)
            | Pause::WorkerRetired
            | Pause::BetweenRuns { has_used_scratch: true } = pause
            {
                self.clean_scratch()?;
            }
            let drained = self.drain(each);
            let has_progressed = self.reader.next() > before;
            if has_progressed {
                self.watchdog.restart();
                has_retired = false;
            }
            let flow = match (drained, pause) {
                (Drained::Dropped, Pause::InRunWithOthers) => return Ok(Break(())),
                (Drained::Dropped, _) => Break(()),
                (Drained::Idle, Pause::WorkerRetired) if !has_retired => {
                    has_retired = true;
                    continue;
                }
                (Drained::Idle, Pause::BetweenRuns { .. } | Pause::WorkerGone(_))
                    if has_progressed =>
                {
                    if !self.reader.is_done() {
                        continue;
                    }
                    Continue(())
                }
                (Drained::InRun, Pause::WorkerGone(_)) => {
                    self.end_failed_run(drained, forced_ending(turn, time), each)
                }
                (Drained::InRun, Pause::InRun | Pause::InRunWithOthers) => {
                    let Some(turn) = self.watchdog.verdict(session.id()) else { continue };
                    drop(session);
                    return Ok(self.end_failed_run(drained, forced_ending(turn, time), each));
                }
                _ => {
                    drop(session);
                    return Ok(self.end_failed_run(
                        drained,
                        forced_ending(Turn::Corrupt, time),
                        each,
                    ));
                }
            };
            self.session = Some(session);
            return Ok(flow);
        }
    }

    fn drain(&mut self, each: &mut Each<'_>) -> Drained {
        let drained = self.reader.drain(self.shared.view(), each);
        self.selector.observe(self.reader.counts());
        drained
    }

    /// Ends the next run if the failure is known to be its own. Otherwise it will be tried again as
    /// the first of a session.
    fn end_failed_run(
        &mut self,
        drained: Drained,
        ending: Ending,
        each: &mut Each<'_>,
    ) -> ControlFlow<()> {
        let ending = match drained {
            Drained::Dropped => return Break(()),
            Drained::InRun => ending,
            Drained::Overrun(limit) => Ending { termination: Termination::Limit(limit), ..ending },
            Drained::Idle | Drained::Corrupt if self.is_fresh() => ending,
            Drained::Idle | Drained::Corrupt => return Continue(()),
        };
        self.reader.end_run(ending, each)
    }
}

/// The ending of a run that the runtime could not end.
fn forced_ending(turn: Turn, time: Duration) -> Ending {
    let (termination, extra_cost) = match turn {
        Turn::Died(status)
        | Turn::Paused(Pause::WorkerGone(status) | Pause::OrphansLeft(status)) => {
            (protocol::death(status), SLOW_RUN)
        }
        Turn::Stuck => (Termination::Limit(Limit::Time), STUCK_COST),
        Turn::TimedOut => {
            let steps = (time.as_nanos() / NANOSECONDS_A_STEP).min(u32::MAX.into());
            (Termination::Limit(Limit::Time), STUCK_COST + Cost(steps as u64))
        }
        Turn::Exceeded(limit) => (Termination::Limit(limit), STUCK_COST * 50),
        Turn::Corrupt | Turn::Paused(_) => (WILD_WRITE, STUCK_COST),
    };
    Ending { extra_cost, is_dirty: true, ..termination.into() }
}

impl Executor for Target {
    fn run(&mut self, batch: &Batch, each: &mut Each<'_>) -> Result<(), ExecError> {
        self.choose_warm_up(batch);
        let mut next = 0;
        while next < batch.len() && self.run_slice(batch, next, each)?.is_continue() {
            next = self.reader.next();
        }
        Ok(())
    }
}
