//! How a stage for one kind of format shares its work, and keeps from costing the other kinds much.

use rand::Rng;
use slalom_model::Cost;

use crate::runner::Runner;

/// Learning takes at most one part in this many of a stage's work.
const PARTS: u64 = 3;
/// The share of its turns that a stage takes in any case.
const LEAST_TURNS: f64 = 1.0 / 32.0;
/// It takes them all if it finds what it needs in this share of inputs.
const ENOUGH: f64 = 0.4;
/// It starts as if it had found what it needs this often.
const HEAD_START: u32 = 2;

/// What a stage has spent on learning from inputs, and how often it found what it needs in one.
/// A stage that seldom does skips most turns.
#[derive(Default)]
pub(crate) struct Learning {
    pub cost: Cost,
    found: u32,
    missed: u32,
}

impl Learning {
    pub fn is_due(&self, runner: &Runner<'_>) -> bool {
        self.cost * PARTS <= runner.stage_cost()
    }

    pub fn note(&mut self, is_found: bool) {
        *if is_found { &mut self.found } else { &mut self.missed } += 1;
    }

    pub fn allows_turn(&self, runner: &Runner<'_>) -> bool {
        let found = f64::from(self.found + HEAD_START);
        let share = found / (found + f64::from(self.missed));
        runner.rng().random_bool((share / ENOUGH).powi(2).clamp(LEAST_TURNS, 1.0))
    }
}
