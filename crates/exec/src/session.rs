//! One started target, and taking turns with it.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use slalom_model::{ExecError, Termination};

use crate::protocol::{self, Interrupt, Order, Pause, Report};
use crate::sandbox::{Jail, Launch, Process};
use crate::shared::Shared;
use crate::watchdog::{Turn, Watchdog};
use crate::{Options, Role, tasks};

/// A set-up that takes longer is taken for a hang, which a run then has to show.
const SETUP_TIME: Duration = Duration::from_secs(120);
/// The kernel would write to a thread's record at any moment, and the runtime protects that page.
const TUNABLES: (&str, &str) = ("GLIBC_TUNABLES", "glibc.pthread.rseq=0");

/// The temporary folder in the program's view of the files.
pub const TEMPORARY: &str = "/tmp";

/// A target's first process. Dropping it kills that and all its descendants.
pub struct Session {
    process: Process,
    turn: u32,
    idle_count: u32,
}

pub fn fault(what: &str, error: io::Error) -> ExecError {
    ExecError::Fault(format!("cannot {what}: {error}"))
}

impl Session {
    /// Starts the binary, and waits until it is set up and ready for orders. There is no session if
    /// the program's set-up has to be part of every run.
    pub fn start(
        jail: &Jail,
        binary: &Path,
        (home, binds_now): (&Path, bool),
        shared: &Shared,
        options: &Options,
        watchdog: &mut Watchdog,
    ) -> Result<Option<Self>, ExecError> {
        shared.set_order(Order::ShowOutput, options.show_output.into());
        shared.set_order(Order::LogSize, protocol::LOG_SIZE as u32);
        shared.set_order(Order::LogSlack, shared.log_slack() as u32);
        shared.set_wide_order(Order::MaxMemory, options.memory);
        for word in [Order::Interrupt, Order::FaultsTaken, Order::Batch, Order::Mutant] {
            shared.set_order(word, 0);
        }
        shared.set_order(Order::Turn, 1);
        let notices = shared.report(Report::Notices).min(protocol::MAX_NOTICES as u32);
        for word in &shared.view().header[..protocol::RESULTS / 4] {
            word.store(0, Relaxed);
        }
        shared.set_report(Report::Notices, notices);

        let env =
            [(TUNABLES.0, TUNABLES.1.as_ref()), ("TMPDIR", TEMPORARY.as_ref()), ("HOME", home)]
                .map(|(name, value)| (OsStr::new(name), value.as_os_str()));
        let binding = binds_now.then_some(("LD_BIND_NOW".as_ref(), "1".as_ref()));
        let env: Vec<_> = env.into_iter().chain(binding).collect();
        let (descriptor, show_output) = (shared.descriptor(), options.show_output);
        let launch = Launch { binary, args: &[], env: &env, descriptor, show_output };
        let what = format!("start {}", binary.display());
        let process = jail.spawn(&launch).map_err(|error| fault(&what, error))?;
        let mut session = Self { process, turn: 1, idle_count: 0 };
        watchdog.set_limit(SETUP_TIME, false);
        let cause = match session.wait(shared, watchdog, &options.stop, Instant::now(), 0)? {
            Turn::Paused(Pause::BetweenRuns { .. }) => return Ok(Some(session)),
            Turn::Paused(Pause::SetupRepeats) => return Ok(None),
            _ if shared.report(Report::IsSettingUp) != 0 => return Ok(None),
            Turn::Died(status) => early_death(status, options.role),
            _ => "it does not answer".to_owned(),
        };
        Err(fault(&what, io::Error::other(cause)))
    }

    /// The id of the first process.
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// Gives the target the turn and an empty log, and waits until it stops or must be stopped.
    /// With `pause_after_run`, it runs only one input.
    pub fn take_turn(
        &mut self,
        shared: &Shared,
        pause_after_run: bool,
        watchdog: &mut Watchdog,
        stop: &AtomicBool,
    ) -> Result<Turn, ExecError> {
        // The target does this too, but it could be killed first.
        let base = shared.report(Report::Cursor) & !(protocol::SIZE as u32 - 1);
        shared.set_report(Report::Cursor, base | protocol::LOG as u32);
        let is_late = watchdog.is_late();
        shared.set_order(Order::PauseAfterRun, (pause_after_run || is_late).into());
        shared.set_order(Order::Interrupt, if is_late { Interrupt::Late as u32 } else { 0 });
        self.turn = self.turn.wrapping_add(1);
        // Waking the target can hand it the core at once, so these come first.
        let (start, finished) = (Instant::now(), shared.report(Report::Finished));
        shared.give_turn(self.turn);
        self.wait(shared, watchdog, stop, start, finished)
    }

    /// The turn began at `since`, with `finished` runs done.
    fn wait(
        &mut self,
        shared: &Shared,
        watchdog: &mut Watchdog,
        stop: &AtomicBool,
        mut since: Instant,
        finished: u32,
    ) -> Result<Turn, ExecError> {
        let (mut has_asked_to_pause, mut is_told_blocked) = (false, false);
        watchdog.begin_turn();
        loop {
            if stop.load(Relaxed) {
                return Err(ExecError::Interrupted);
            }
            let timeout = watchdog.next_tick();
            let paused = shared.wait_for_turn(self.turn, timeout);
            if !paused {
                // No other run starts in this turn, so from here on the time is one run's.
                shared.set_order(Order::PauseAfterRun, 1);
            }
            let now = Instant::now();
            watchdog.add_time(now - since, timeout);
            since = now;
            if !has_asked_to_pause && shared.report(Report::Finished) != finished {
                watchdog.restart();
            }
            has_asked_to_pause = true;
            if paused {
                return Ok(reason_for_pause(shared));
            }
            // After a wild write over the report, the runtime may never get to hand the turn back.
            if shared.report(Report::Finished) as usize > protocol::MAX_REQUESTS {
                return Ok(Turn::Corrupt);
            }
            // A target that has died or has handed the turn over is asleep too, so those are
            // checked after the look.
            let timed_waits = shared.report(Report::TimedWaits);
            let is_idle = watchdog.ends_sleep()
                && shared.report(Report::HasTimer) == 0
                && tasks::is_stuck(self.process.id());
            let ended = self.process.try_wait();
            if let Some(status) = ended.map_err(|error| fault("wait for the program", error))? {
                watchdog.poll_often();
                return Ok(Turn::Died(status.into_raw()));
            }
            if shared.report(Report::Turn) == self.turn {
                return Ok(reason_for_pause(shared));
            }
            if let Some(turn) = watchdog.verdict(self.process.id()) {
                return Ok(turn);
            }
            if is_idle {
                watchdog.poll_often();
                if timed_waits != 0 || shared.report(Report::TimedWaits) != 0 {
                    self.idle_count = self.idle_count.wrapping_add(1);
                    shared.set_order(Order::IdleCount, self.idle_count);
                } else if shared.report(Report::HasAlarm) != 0 {
                    shared.set_report(Report::HasAlarm, 0);
                    self.interrupt(shared, Interrupt::Idle);
                    continue;
                } else if std::mem::replace(&mut is_told_blocked, true) {
                    return Ok(Turn::Stuck);
                } else {
                    self.interrupt(shared, Interrupt::Blocked);
                    continue;
                }
            }
            if watchdog.is_late() {
                self.interrupt(shared, Interrupt::Late);
            }
        }
    }

    /// Asks the runtime to deal with a run, which spares starting the binary and its set-up again.
    fn interrupt(&self, shared: &Shared, reason: Interrupt) {
        shared.set_order(Order::Interrupt, reason as u32);
        self.process.signal_group(protocol::INTERRUPT_SIGNAL);
    }
}

fn reason_for_pause(shared: &Shared) -> Turn {
    let pause = Pause::decode(shared.report(Report::Pause), shared.report(Report::Status));
    pause.map_or(Turn::Corrupt, Turn::Paused)
}

fn early_death(status: i32, role: Role) -> String {
    match protocol::death(status) {
        Termination::Exited(127) => "a library or symbol is missing".to_owned(),
        _ if role == Role::Sanitized => {
            "sanitizers need an unlimited address space: run `ulimit -v \
            unlimited`, or pass `--sanitize none`"
                .to_owned()
        }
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
