//! One started target: taking turns with it, and the watchdog over its turns.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use slalom_model::{ExecError, Termination};

use crate::protocol::{self, Order, Pause, Report};
use crate::sandbox::{Jail, Launch, Process};
use crate::shared::Shared;
use crate::tasks;

/// The waits between two looks at a target that keeps the turn.
const SHORTEST_TICK: Duration = Duration::from_micros(250);
const LONGEST_TICK: Duration = Duration::from_millis(10);
/// A wait that overruns by more than this was not the target's doing: Slalom was suspended, say.
const MAX_LATENESS: Duration = Duration::from_millis(50);
const STARTUP_TIME: Duration = Duration::from_secs(30);

/// How a turn of the target's ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    Paused(Pause),
    /// It gave the turn back, but its reason makes no sense.
    Garbled,
    /// The first process ended with this wait status.
    Died(i32),
    /// It was all asleep, with nothing to wake it.
    Stuck,
    /// The run used up its time.
    TimedOut,
}

/// Times runs, and knows how soon to look at a target that keeps the turn.
pub struct Watchdog {
    /// Short timers are costly, so this is only short while runs tend to block or die.
    first_tick: Duration,
    /// How long the target has had the turn during the current run.
    spent: Duration,
    /// Whether a sleeping target may only be waiting for its output to be read.
    shows_output: bool,
}

impl Watchdog {
    pub fn new(shows_output: bool) -> Self {
        Self { first_tick: LONGEST_TICK, spent: Duration::ZERO, shows_output }
    }

    /// Starts timing another run.
    pub fn restart(&mut self) {
        self.spent = Duration::ZERO;
    }

    /// Whether the current run has had more than `time`.
    pub fn is_past(&self, time: Duration) -> bool {
        self.spent > time
    }
}

/// A target's first process. Dropping it kills that and all its descendants.
pub struct Session {
    process: Process,
    turn: u32,
}

pub fn fault(what: &str, error: io::Error) -> ExecError {
    ExecError::Fault(format!("cannot {what}: {error}"))
}

impl Session {
    /// Starts the binary, and waits until its runtime is ready for orders.
    pub fn start(
        jail: &Jail,
        binary: &Path,
        shared: &Shared,
        show_output: bool,
        stop: &AtomicBool,
    ) -> Result<Self, ExecError> {
        shared.set_order(Order::ShowOutput, show_output.into());
        shared.set_order(Order::LogSize, protocol::LOG_SIZE as u32);
        shared.set_order(Order::LogSlack, shared.log_slack() as u32);
        shared.set_order(Order::Turn, 1);
        for word in &shared.view().header[..protocol::RESULTS / 4] {
            word.store(0, Relaxed);
        }
        let descriptor = shared.descriptor();
        let launch = Launch { binary, args: &[], env: &[], descriptor, show_output };
        let what = format!("start {}", binary.display());
        let process = jail.spawn(&launch).map_err(|error| fault(&what, error))?;
        let mut session = Self { process, turn: 1 };
        let mut watchdog = Watchdog::new(true);
        let cause =
            match session.wait(shared, &mut watchdog, STARTUP_TIME, stop, Instant::now(), 0)? {
                Turn::Paused(Pause::BetweenRuns) => return Ok(session),
                Turn::Died(status) => early_death(status),
                _ => "it does not answer".to_owned(),
            };
        Err(fault(&what, io::Error::other(cause)))
    }

    /// Gives the target the turn and an empty log, and waits until it stops or must be stopped.
    /// With `hurry`, it stops after one run. `time` is the limit on each run.
    pub fn take_turn(
        &mut self,
        shared: &Shared,
        hurry: bool,
        watchdog: &mut Watchdog,
        time: Duration,
        stop: &AtomicBool,
    ) -> Result<Turn, ExecError> {
        // The target does this too, but it could be killed first.
        let base = shared.report(Report::Cursor) & !(protocol::SIZE as u32 - 1);
        shared.set_report(Report::Cursor, base | protocol::LOG as u32);
        shared.set_order(Order::Hurry, hurry.into());
        self.turn = self.turn.wrapping_add(1);
        // Waking the target can hand it the core at once, so these come first.
        let (start, finished) = (Instant::now(), shared.report(Report::Finished));
        shared.give_turn(self.turn);
        let turn = self.wait(shared, watchdog, time, stop, start, finished)?;
        watchdog.first_tick = match turn {
            Turn::Stuck | Turn::Died(_) => SHORTEST_TICK,
            _ => LONGEST_TICK.min(watchdog.first_tick + watchdog.first_tick / 16),
        };
        Ok(turn)
    }

    /// The turn began at `since`, with `finished` runs done.
    fn wait(
        &mut self,
        shared: &Shared,
        watchdog: &mut Watchdog,
        time: Duration,
        stop: &AtomicBool,
        mut since: Instant,
        finished: u32,
    ) -> Result<Turn, ExecError> {
        let (mut tick, mut hurried) = (watchdog.first_tick, false);
        loop {
            if stop.load(Relaxed) {
                return Err(ExecError::Interrupted);
            }
            let timeout = tick.min(time.saturating_sub(watchdog.spent)).max(SHORTEST_TICK);
            let paused = shared.wait_for_turn(self.turn, timeout);
            if !paused {
                // No other run starts in this turn, so from here on the time is one run's.
                shared.set_order(Order::Hurry, 1);
            }
            let now = Instant::now();
            watchdog.spent += (now - since).min(timeout + MAX_LATENESS);
            since = now;
            if !hurried && shared.report(Report::Finished) != finished {
                watchdog.restart();
            }
            hurried = true;
            if paused {
                return Ok(reason_for_pause(shared));
            }
            // After a wild write over the report, the runtime may never get to hand the turn back.
            if shared.report(Report::Finished) as usize > protocol::MAX_REQUESTS {
                return Ok(Turn::Garbled);
            }
            // A target that has died or has handed the turn over is asleep too, so those are
            // checked after the look.
            let expects_nothing = || shared.report(Report::TimedWaits) == 0;
            let is_stuck = !watchdog.shows_output
                && expects_nothing()
                && tasks::is_stuck(self.process.id())
                && expects_nothing();
            let ended = self.process.try_wait();
            if let Some(status) = ended.map_err(|error| fault("wait for the program", error))? {
                return Ok(Turn::Died(status.into_raw()));
            }
            if shared.report(Report::Turn) == self.turn {
                return Ok(reason_for_pause(shared));
            }
            if is_stuck {
                return Ok(Turn::Stuck);
            }
            if watchdog.is_past(time) {
                return Ok(Turn::TimedOut);
            }
            tick = LONGEST_TICK.min(2 * tick);
        }
    }
}

fn reason_for_pause(shared: &Shared) -> Turn {
    let pause = Pause::decode(shared.report(Report::Pause), shared.report(Report::Status));
    pause.map_or(Turn::Garbled, Turn::Paused)
}

fn early_death(status: i32) -> String {
    match protocol::death(status) {
        Termination::Exited(127) => "a library or symbol is missing".to_owned(),
        // The runtime exits with `errno` when it cannot set itself up.
        Termination::Exited(errno @ 1..) => format!(
            "{}. If its variables are very large, raise the memory limit",
            io::Error::from_raw_os_error(errno)
        ),
        death => format!(
            "it {death} before `main`. If its variables are very large, raise the memory limit"
        ),
    }
}
