//! Sets of goals, at one bit a goal.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use slalom_model::{Goal, Outcome, Test};

/// Numbers goals in the order in which they first come, which keeps sets short and dense.
#[derive(Debug, Default)]
pub struct GoalTable {
    /// The numbers of [`Goal::Reach`], by outcome.
    reach: Vec<Option<usize>>,
    /// The numbers of the segments, which reduction keeps as it keeps branches.
    segments: Vec<Option<usize>>,
    others: FxHashMap<Goal, Option<usize>>,
    count: usize,
}

impl GoalTable {
    /// The set of a test's goals and segments.
    pub fn intern(&mut self, test: &Test) -> GoalSet {
        fn slot(table: &mut Vec<Option<usize>>, index: usize) -> &mut Option<usize> {
            table.resize(table.len().max(index + 1), None);
            &mut table[index]
        }
        let mut set = GoalSet::default();
        let mut insert = |slot: &mut Option<usize>| {
            set.grow_and_insert(*slot.get_or_insert_with(|| {
                self.count += 1;
                self.count - 1
            }));
        };
        for &goal in &test.goals {
            insert(match goal {
                Goal::Reach(outcome) => slot(&mut self.reach, outcome.index()),
                Goal::Crash(..) | Goal::Uninitialised(..) => self.others.entry(goal).or_default(),
            });
        }
        test.segments
            .iter()
            .for_each(|&segment| insert(slot(&mut self.segments, segment as usize)));
        set
    }

    /// The number of a goal that has come.
    pub fn number(&self, goal: Goal) -> Option<usize> {
        match goal {
            Goal::Reach(outcome) => *self.reach.get(outcome.index())?,
            Goal::Crash(..) | Goal::Uninitialised(..) => *self.others.get(&goal)?,
        }
    }

    /// For each number, its outcome, if it is one of [`Goal::Reach`].
    pub fn outcomes(&self) -> Vec<Option<Outcome>> {
        let mut outcomes = vec![None; self.count];
        for (outcome, number) in (0..).map(Outcome).zip(&self.reach) {
            if let Some(number) = number {
                outcomes[*number] = Some(outcome);
            }
        }
        outcomes
    }

    /// Every goal that has come and that a test shows however it ends: all but [`Goal::Reach`].
    pub fn crashes(&self) -> GoalSet {
        let mut set = GoalSet::default();
        self.others.values().flatten().for_each(|&number| set.grow_and_insert(number));
        set
    }
}

/// A set of the numbers of a [`GoalTable`].
pub type GoalSet = FixedBitSet;
