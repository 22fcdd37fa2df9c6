//! Times runs, knows how soon to look at a target that keeps the turn, and when to kill it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use slalom_model::Limit;

use crate::protocol::Pause;
use crate::usage::Caps;

/// The waits between two looks at a target that keeps the turn.
const SHORTEST_TICK: Duration = Duration::from_micros(250);
const LONGEST_TICK: Duration = Duration::from_millis(10);
/// A wait that overruns by more than this was not the target's doing: Slalom was suspended, say.
const MAX_LATENESS: Duration = Duration::from_millis(50);
/// How long the runtime gets to end a run that is late.
const GRACE: Duration = Duration::from_millis(100);
/// A thorough run counts its time on the processor, and so gets this many times its limit.
const THOROUGH_PATIENCE: u32 = 20;

/// How a turn of the target's ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    Paused(Pause),
    /// It gave the turn back, but its reason makes no sense.
    Corrupt,
    /// The first process ended with this wait status.
    Died(i32),
    /// It was all asleep, with nothing to wake it.
    Stuck,
    /// The run used up its time.
    TimedOut,
    /// Its processes together have passed this cap.
    Exceeded(Limit),
}

/// Watches over one run at a time.
pub struct Watchdog {
    /// Short timers are costly, so this is only short while runs tend to block or die.
    first_tick: Duration,
    tick: Duration,
    /// How long the target has had the turn during the current run, and had when it was measured.
    spent: Duration,
    measured_at: Duration,
    /// When the run is asked to end, and when it is killed.
    limit: Duration,
    last_moment: Duration,
    /// Whether a sleeping target may only be waiting for its output to be read.
    shows_output: bool,
    caps: Caps,
    scratch: PathBuf,
}

impl Watchdog {
    pub fn new(shows_output: bool, caps: Caps, scratch: &Path) -> Self {
        Self {
            first_tick: LONGEST_TICK,
            tick: LONGEST_TICK,
            spent: Duration::ZERO,
            measured_at: Duration::ZERO,
            limit: Duration::MAX,
            last_moment: Duration::MAX,
            shows_output,
            caps,
            scratch: scratch.to_owned(),
        }
    }

    /// Starts timing runs that have this much time each.
    pub fn set_limit(&mut self, limit: Duration, is_thorough: bool) {
        let patience = if is_thorough { THOROUGH_PATIENCE } else { 1 };
        (self.limit, self.last_moment) =
            (limit, limit.saturating_add(GRACE).saturating_mul(patience));
        self.restart();
    }

    /// Starts timing another run.
    pub fn restart(&mut self) {
        (self.spent, self.measured_at) = (Duration::ZERO, Duration::ZERO);
    }

    pub fn begin_turn(&mut self) {
        self.tick = self.first_tick;
        self.first_tick = LONGEST_TICK.min(self.first_tick + self.first_tick / 16);
    }

    /// How long to wait before the next look.
    pub fn next_tick(&mut self) -> Duration {
        let left = self.limit.checked_sub(self.spent).unwrap_or(LONGEST_TICK);
        let tick = self.tick.min(left).max(SHORTEST_TICK);
        self.tick = LONGEST_TICK.min(2 * self.tick);
        tick
    }

    /// Takes note that the target has been found asleep or dead, as it may well be again.
    pub fn poll_often(&mut self) {
        (self.first_tick, self.tick) = (SHORTEST_TICK, SHORTEST_TICK);
    }

    /// Counts a wait that was meant to last no longer than `timeout`.
    pub fn add_time(&mut self, waited: Duration, timeout: Duration) {
        self.spent += waited.min(timeout + MAX_LATENESS);
    }

    /// Whether a target that is all asleep is to be woken or ended.
    pub fn ends_sleep(&self) -> bool {
        !self.shows_output
    }

    /// Whether the current run has had its time.
    pub fn is_late(&self) -> bool {
        self.spent > self.limit
    }

    /// Why the target whose first process is `process` has to be killed now, if it has.
    pub fn verdict(&mut self, process: u32) -> Option<Turn> {
        if self.spent > self.last_moment {
            return Some(Turn::TimedOut);
        }
        if self.spent < self.measured_at + LONGEST_TICK {
            return None;
        }
        self.measured_at = self.spent;
        self.caps.exceeded_by(process, &self.scratch).map(Turn::Exceeded)
    }
}
