//! The three ways to run inputs, and the choice among them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::reader::RunCounts;

/// How many runs `Auto` looks at before each decision.
const WINDOW: u64 = 128;

/// How a target gets from one input to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    /// `Reset`, or `Fork` while nearly all runs leave something that a reset cannot undo.
    #[default]
    Auto,
    /// One process runs many inputs, and is reset in place between them.
    Reset,
    /// Each input runs in a fork of a process that has run none.
    Fork,
    /// Each input runs in a newly started process.
    Spawn,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Auto => "auto",
            Self::Reset => "reset",
            Self::Fork => "fork",
            Self::Spawn => "spawn",
        })
    }
}

/// The mode that is in use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    /// Never [`Mode::Auto`].
    pub mode: Mode,
    /// Why, for the user.
    pub reason: String,
}

/// Settles what [`Mode::Auto`] means as runs go by.
pub struct ModeSelector {
    automatic: bool,
    mode: Mode,
    /// The counts at the last decision.
    decided_at: RunCounts,
    /// The runs that the last decision was based on.
    window: RunCounts,
}

impl ModeSelector {
    pub fn new(wanted: Mode) -> Self {
        let automatic = wanted == Mode::Auto;
        let mode = if automatic { Mode::Reset } else { wanted };
        Self { automatic, mode, decided_at: RunCounts::default(), window: RunCounts::default() }
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// The runtime's `enum mode`, for runs that may each need a fresh process.
    pub fn code(&self, is_fresh: bool) -> u32 {
        match self.mode {
            Mode::Auto | Mode::Reset if is_fresh => 1,
            Mode::Auto | Mode::Reset => 0,
            Mode::Fork => 1,
            Mode::Spawn => 2,
        }
    }

    /// Takes the counts of all runs so far. A dirty run costs little more under reset than under
    /// fork, so fork only wins when there are hardly any others.
    pub fn observe(&mut self, all: RunCounts) {
        let runs = all.runs - self.decided_at.runs;
        if !self.automatic || runs < WINDOW {
            return;
        }
        let dirty = all.dirty - self.decided_at.dirty;
        let eighths = if self.mode == Mode::Fork { 6 } else { 7 };
        self.mode = if 8 * dirty >= eighths * runs { Mode::Fork } else { Mode::Reset };
        (self.decided_at, self.window) = (all, RunCounts { runs, dirty });
    }

    pub fn choice(&self, all: RunCounts) -> Choice {
        let reason = if !self.automatic {
            "it was asked for".to_owned()
        } else if self.mode == Mode::Fork {
            let RunCounts { runs, dirty } = self.window;
            format!("{dirty} of the last {runs} runs did something that a reset cannot undo")
        } else if all.dirty == 0 {
            "no run did anything that a reset cannot undo".to_owned()
        } else {
            format!("{} of {} runs could be undone in place", all.runs - all.dirty, all.runs)
        };
        Choice { mode: self.mode, reason }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auto_follows_the_share_of_dirty_runs_and_other_modes_stay() {
        let (mut auto, mut reset) = (ModeSelector::new(Mode::Auto), ModeSelector::new(Mode::Reset));
        let mut all = RunCounts::default();
        for (dirty, mode) in [(50, "reset"), (125, "fork"), (100, "fork"), (60, "reset")] {
            all = RunCounts { runs: all.runs + WINDOW, dirty: all.dirty + dirty };
            auto.observe(all);
            reset.observe(all);
            assert_eq!((auto.mode().to_string().as_str(), reset.mode()), (mode, Mode::Reset));
        }
    }
}
