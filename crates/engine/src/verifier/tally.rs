//! Which goals a team's tests have, so that only what is new travels.

use rustc_hash::FxHashMap;
use slalom_model::{Goal, Termination, Test};

use super::candidate::Want;

/// The goals of some tests.
#[derive(Default)]
pub struct Tally(FxHashMap<Goal, Want>);

impl Tally {
    /// Whether a test with this goal and this ending would add to them.
    pub fn lacks(&self, goal: Goal, termination: Termination) -> bool {
        self.0.get(&goal).is_none_or(|&want| want > Want::left_by(termination))
    }

    /// Counts a test, and returns the goals that it adds. A try at a branch on
    /// uninitialised memory is no coverage.
    pub fn add(&mut self, test: &Test) -> Vec<Goal> {
        let counted =
            test.goals.iter().copied().filter(|goal| !matches!(goal, Goal::Uninitialised(..)));
        let new: Vec<_> = counted.filter(|&goal| self.lacks(goal, test.termination)).collect();
        self.0.extend(new.iter().map(|&goal| (goal, Want::left_by(test.termination))));
        new
    }
}
