//! Sets of goals, at one bit a goal.

use rustc_hash::FxHashMap;
use slalom_model::{Goal, Outcome, Test};

/// Numbers goals in the order in which they first come, which keeps sets short and dense.
#[derive(Debug, Default)]
pub struct GoalTable {
    /// The numbers of [`Goal::Reach`], by outcome.
    reach: Vec<Option<u32>>,
    /// The numbers of the segments, which reduction keeps as it keeps branches.
    segments: Vec<Option<u32>>,
    others: FxHashMap<Goal, Option<u32>>,
    count: u32,
}

impl GoalTable {
    /// The set of a test's goals and segments.
    pub fn intern(&mut self, test: &Test) -> GoalSet {
        fn slot(table: &mut Vec<Option<u32>>, index: usize) -> &mut Option<u32> {
            table.resize(table.len().max(index + 1), None);
            &mut table[index]
        }
        let mut set = GoalSet::default();
        let mut insert = |slot: &mut Option<u32>| {
            set.insert(*slot.get_or_insert_with(|| {
                self.count += 1;
                self.count - 1
            }));
        };
        for &goal in &test.goals {
            insert(match goal {
                Goal::Reach(outcome) => slot(&mut self.reach, outcome.index()),
                Goal::Crash(..) | Goal::LongShot(..) => self.others.entry(goal).or_default(),
            });
        }
        test.segments
            .iter()
            .for_each(|&segment| insert(slot(&mut self.segments, segment as usize)));
        set.0.shrink_to_fit();
        set
    }

    /// The number of a goal that has come.
    pub fn number(&self, goal: Goal) -> Option<u32> {
        match goal {
            Goal::Reach(outcome) => *self.reach.get(outcome.index())?,
            Goal::Crash(..) | Goal::LongShot(..) => *self.others.get(&goal)?,
        }
    }

    /// For each number, its outcome, if it is one of [`Goal::Reach`].
    pub fn outcomes(&self) -> Vec<Option<Outcome>> {
        let mut outcomes = vec![None; self.count as usize];
        for (outcome, number) in (0..).map(Outcome).zip(&self.reach) {
            if let Some(number) = number {
                outcomes[*number as usize] = Some(outcome);
            }
        }
        outcomes
    }

    /// Every goal that has come and that a test shows however it ends: all but [`Goal::Reach`].
    pub fn crashes(&self) -> GoalSet {
        let mut set = GoalSet::default();
        self.others.values().flatten().for_each(|&number| set.insert(number));
        set
    }
}

/// A set of the numbers of a [`GoalTable`].
#[derive(Clone, Debug, Default)]
pub struct GoalSet(Vec<u64>);

impl GoalSet {
    fn insert(&mut self, number: u32) {
        let word = number as usize / 64;
        self.grow(word + 1);
        self.0[word] |= 1 << (number % 64);
    }

    fn grow(&mut self, words: usize) {
        if self.0.len() < words {
            self.0.resize(words, 0);
        }
    }

    pub fn contains(&self, number: u32) -> bool {
        self.0.get(number as usize / 64).is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    /// Adds the goals of `other`.
    pub fn add(&mut self, other: &Self) {
        self.grow(other.0.len());
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }

    /// Adds the goals of `other`, and calls `new` with each that was missing.
    pub fn add_new(&mut self, other: &Self, mut new: impl FnMut(usize)) {
        self.grow(other.0.len());
        for (index, (word, other)) in self.0.iter_mut().zip(&other.0).enumerate() {
            let mut missing = other & !*word;
            *word |= other;
            while missing != 0 {
                new(64 * index + missing.trailing_zeros() as usize);
                missing &= missing - 1;
            }
        }
    }

    /// Adds the goals that `a` and `b` share.
    pub fn add_common(&mut self, a: &Self, b: &Self) {
        self.grow(a.0.len().min(b.0.len()));
        self.0.iter_mut().zip(a.0.iter().zip(&b.0)).for_each(|(word, (a, b))| *word |= a & b);
    }

    /// Removes the goals of `other`.
    pub fn subtract(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= !other);
    }

    /// The number of goals that `other` lacks.
    pub fn count_outside(&self, other: &Self) -> u32 {
        let (shared, beyond) = self.0.split_at(self.0.len().min(other.0.len()));
        let shared = shared.iter().zip(&other.0).map(|(word, other)| word & !other);
        shared.chain(beyond.iter().copied()).map(u64::count_ones).sum()
    }
}
