//! Sets of goals, at one bit a goal.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use slalom_model::{Goal, Outcome, Test};

/// What a test is kept for. Reduction keeps segments as it keeps branches.
#[derive(Debug, PartialEq, Eq, Hash)]
enum Item {
    Goal(Goal),
    Segment(u32),
}

/// Numbers goals in the order in which they first come, which keeps sets short and dense.
#[derive(Debug, Default)]
pub struct GoalTable(IndexSet<Item, FxBuildHasher>);

impl GoalTable {
    /// The set of a test's goals and segments.
    pub fn intern(&mut self, test: &Test) -> GoalSet {
        let goals = test.goals.iter().copied().map(Item::Goal);
        let items = goals.chain(test.segments.iter().copied().map(Item::Segment));
        items.map(|item| self.0.insert_full(item).0).collect()
    }

    /// The number of a goal that has come.
    pub fn number(&self, goal: Goal) -> Option<usize> {
        self.0.get_index_of(&Item::Goal(goal))
    }

    /// The outcome of the goal with this number, if it is a [`Goal::Reach`].
    pub fn outcome(&self, number: usize) -> Option<Outcome> {
        if let Item::Goal(Goal::Reach(outcome)) = self.0[number] { Some(outcome) } else { None }
    }

    /// The goals that have come, and are outcomes that `suit`.
    pub fn outcomes(&self, suit: impl Fn(Outcome) -> bool) -> GoalSet {
        (0..self.0.len()).filter(|&number| self.outcome(number).is_some_and(&suit)).collect()
    }

    /// Every goal that has come and that a test shows however it ends: all but [`Goal::Reach`].
    pub fn crashes(&self) -> GoalSet {
        let is_crash = |&number: &usize| {
            matches!(self.0[number], Item::Goal(Goal::Crash(..) | Goal::Uninitialised(..)))
        };
        (0..self.0.len()).filter(is_crash).collect()
    }
}

/// A set of the numbers of a [`GoalTable`].
pub type GoalSet = FixedBitSet;
