//! Keeps a stage for one kind of format from costing the other kinds much.

use rand::Rng;
use rand::rngs::SmallRng;

/// The share of its turns that a stage takes in any case.
const LEAST_TURNS: f64 = 1.0 / 32.0;
/// It takes them all if it finds what it needs in this share of inputs.
const ENOUGH: f64 = 0.4;
/// It starts as if it had found what it needs this often.
const HEAD_START: u32 = 2;

/// How often a stage has found what it needs in an input. One that seldom does skips most turns.
#[derive(Default)]
pub(crate) struct Backoff {
    found: u32,
    missed: u32,
}

impl Backoff {
    pub fn note(&mut self, is_found: bool) {
        *if is_found { &mut self.found } else { &mut self.missed } += 1;
    }

    pub fn allows_turn(&self, rng: &mut SmallRng) -> bool {
        let found = f64::from(self.found + HEAD_START);
        let share = found / (found + f64::from(self.missed));
        rng.random_bool((share / ENOUGH).powi(2).clamp(LEAST_TURNS, 1.0))
    }
}
