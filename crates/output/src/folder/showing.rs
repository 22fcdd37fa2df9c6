//! A test for every outcome at once.

use std::path::PathBuf;

use slalom_model::Outcome;

use super::{GoalSet, Output};

/// A test of the suite, and the outcomes for which it is the best example.
#[derive(Debug)]
pub struct Showing {
    /// How many calls of [`Output::add`] came before this test's.
    pub order: usize,
    /// Its file.
    pub path: PathBuf,
    /// The outcomes for which [`Output::file_showing`] names it.
    pub outcomes: Vec<Outcome>,
}

impl Output {
    /// The [`Showing::order`] of every test that was added and is still in the suite.
    pub fn orders(&self) -> impl Iterator<Item = usize> {
        self.added.iter().map(|test| test.order)
    }

    /// What [`Output::file_showing`] says of every outcome, in one pass over the tests.
    pub fn files_showing(&self) -> Vec<Showing> {
        let mut tests: Vec<_> = self.added.iter().collect();
        tests.sort_by_key(|test| (!test.ends_well, test.length));
        let (table, mut seen) = (self.table.outcomes(), GoalSet::default());
        let showing = tests.into_iter().map(|test| {
            let mut outcomes = Vec::new();
            seen.add_new(&test.goals, |number| outcomes.extend(table[number]));
            Showing { order: test.order, path: self.folder.test(test.number), outcomes }
        });
        showing.filter(|test| !test.outcomes.is_empty()).collect()
    }
}
