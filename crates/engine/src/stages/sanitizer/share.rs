//! The sanitizer stage's share of a search. It is small while coverage grows fast, since every new
//! input is run under the sanitizers in any case. It is a half once the search has stalled.

use slalom_model::Cost;

use crate::runner::Runner;

/// Sweeps get one part in this many of a search, once they have used up their lead.
const SWEEP_PARTS: u64 = 16;
/// The work and the executions by which sweeps may be ahead of all other work.
const LEAD: Cost = Cost(250_000_000);
const LEAD_EXECUTIONS: u64 = 1_000;
/// Coverage grows fast while the second half of the search has found this many tests, and one in
/// this many of all.
const GROWTH_TESTS: usize = 20;
const GROWTH_PARTS: usize = 8;
/// The whole stage then gets one part in this many, and this lead.
const GROWING_PARTS: u64 = 32;
const GROWING_LEAD: Cost = Cost(25_000_000);
/// The search has stalled when it has had no new test for half of its life, and for this long.
const STALL: Cost = Cost(2_000_000);
/// The most that a costly turn is made to pay back.
const MAX_DEBT: i64 = 20_000_000;

#[derive(Default)]
pub struct Share {
    sweep_cost: Cost,
    sweep_executions: u64,
    own_cost: Cost,
    /// What the other stages had cost at the last look, and when each test was found.
    others: Cost,
    tests: Vec<Cost>,
    has_stalled: bool,
    /// The others' work during a stall, less the stage's own.
    balance: i64,
}

impl Share {
    /// Takes note of what the other stages have done.
    pub fn update(&mut self, runner: &Runner<'_>) {
        let others = runner.now().age() - self.own_cost;
        self.tests.resize(runner.verifier().progress().tests, others);
        let last_test = self.tests.last().copied().unwrap_or_default();
        self.has_stalled =
            runner.verifier().is_complete() || others - last_test > last_test.max(STALL);
        self.balance =
            if self.has_stalled { self.balance + (others - self.others).0 as i64 } else { 0 };
        self.others = others;
    }

    /// Whether coverage grows fast, and the stage has had what it gets meanwhile.
    pub fn is_ahead(&self) -> bool {
        let recent = self.tests.len() - self.tests.partition_point(|&at| at < self.others / 2);
        let is_growing = recent >= GROWTH_TESTS.max(self.tests.len() / GROWTH_PARTS);
        is_growing
            && !self.has_stalled
            && self.own_cost > self.others / GROWING_PARTS + GROWING_LEAD
    }

    /// Whether a stalled search has given the stage less than half.
    pub fn is_behind(&self) -> bool {
        self.balance > 0
    }

    /// Whether sweeps are within their part, which is half of a search that has stalled.
    pub fn allows_sweep(&self, runner: &Runner<'_>) -> bool {
        let parts = if self.has_stalled { 2 } else { SWEEP_PARTS };
        self.sweep_cost <= runner.now().age() / parts + LEAD
            && 2 * self.sweep_executions <= runner.executions() + LEAD_EXECUTIONS
            && !self.is_ahead()
    }

    pub fn book_sweep(&mut self, cost: Cost, executions: u64) {
        self.own_cost += cost;
        self.sweep_cost += cost;
        self.sweep_executions += executions;
    }

    pub fn book_mutants(&mut self, cost: Cost) {
        self.own_cost += cost;
        self.forgo(cost);
    }

    /// Gives up work that the stage is owed.
    pub fn forgo(&mut self, cost: Cost) {
        self.balance = (self.balance - cost.0 as i64).max(-MAX_DEBT);
    }
}
