//! What the sanitizer stage is owed beyond its share: sweeps, and half of a search that has stalled.

use crate::probe::Probe;

/// Sweeps get one part in this many of a search, once they have used up their lead.
const SWEEP_PARTS: u64 = 16;
/// The steps and executions by which sweeps may be ahead of all other work.
const LEAD_STEPS: u64 = 250_000_000;
const LEAD_EXECUTIONS: u64 = 1_000;
/// The search has stalled when it has had no new test for half of its life, and this many steps.
const STALL_STEPS: u64 = 2_000_000;
/// The most steps that a costly turn is made to pay back.
const MAX_DEBT: i64 = 20_000_000;

/// The stage's account with the others.
#[derive(Default)]
pub struct Dues {
    sweep_steps: u64,
    sweep_executions: u64,
    own_steps: u64,
    /// The other stages' steps at the last look, and when the last test was found.
    others: u64,
    others_at_test: u64,
    tests: usize,
    has_stalled: bool,
    /// The others' steps during a stall, less the stage's own.
    balance: i64,
}

impl Dues {
    /// Takes note of what the other stages have done.
    pub fn update(&mut self, probe: &Probe<'_>) {
        let (keeper, others) = (&probe.known.keeper, probe.steps - self.own_steps);
        if keeper.progress.tests != self.tests {
            (self.tests, self.others_at_test) = (keeper.progress.tests, others);
        }
        self.has_stalled = keeper.open_branches == 0
            || others - self.others_at_test > self.others_at_test.max(STALL_STEPS);
        self.balance = match self.has_stalled {
            true => self.balance + (others - self.others) as i64,
            false => 0,
        };
        self.others = others;
    }

    /// Whether sweeps are within their part, which is half of a search that has stalled.
    pub fn allow_sweep(&self, probe: &Probe<'_>) -> bool {
        let parts = if self.has_stalled { 2 } else { SWEEP_PARTS };
        self.sweep_steps <= probe.steps / parts + LEAD_STEPS
            && 2 * self.sweep_executions <= probe.executions + LEAD_EXECUTIONS
    }

    /// Whether a stalled search has given the stage less than half.
    pub fn is_behind(&self) -> bool {
        self.balance > 0
    }

    pub fn book_sweep(&mut self, steps: u64, executions: u64) {
        self.own_steps += steps;
        self.sweep_steps += steps;
        self.sweep_executions += executions;
    }

    pub fn book_mutants(&mut self, steps: u64) {
        self.own_steps += steps;
        self.forgo(steps);
    }

    /// Gives up steps that the stage is owed.
    pub fn forgo(&mut self, steps: u64) {
        self.balance = (self.balance - steps as i64).max(-MAX_DEBT);
    }
}
