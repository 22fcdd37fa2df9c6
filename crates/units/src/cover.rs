//! Chooses few tests that have every goal between them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use crate::test::{Goal, Test};

/// How many of some tests have each goal.
#[derive(Default)]
pub struct Tally(BTreeMap<Goal, usize>);

impl Tally {
    pub fn new<'a>(tests: &[Test], chosen: impl Iterator<Item = &'a usize>) -> Self {
        let mut tally = Self::default();
        chosen.for_each(|&index| tally.add(&tests[index]));
        tally
    }

    pub fn add(&mut self, test: &Test) {
        test.goals.iter().for_each(|&goal| *self.0.entry(goal).or_default() += 1);
    }

    pub fn remove(&mut self, test: &Test) {
        test.goals.iter().for_each(|&goal| _ = self.0.entry(goal).and_modify(|count| *count -= 1));
    }

    /// The goals that only the given `tests` have, which are among those counted.
    pub fn only_in(&self, tests: &[&Test]) -> Vec<Goal> {
        let count = |goal: &Goal| tests.iter().filter(|test| test.goals.contains(goal)).count();
        let all: BTreeSet<_> = tests.iter().flat_map(|test| &test.goals).collect();
        all.into_iter().filter(|&goal| self.0.get(goal) == Some(&count(goal))).copied().collect()
    }
}

/// The tests to add to the `fixed` ones. Each is the one with the most new goals for its lines. A
/// test that asserts nothing is taken only for goals that no other has.
pub fn choose(tests: &[Test], fixed: &[usize]) -> Vec<usize> {
    let mut met: BTreeSet<_> = fixed.iter().flat_map(|&index| &tests[index].goals).collect();
    let entry = |index: usize, met: &BTreeSet<&Goal>| {
        let test = &tests[index];
        let new = test.goals.iter().filter(|goal| !met.contains(goal)).count();
        (new > 0).then_some((
            test.has_assertions(),
            (new << 16).div_ceil(test.lines),
            Reverse(index),
        ))
    };
    let mut queue: BinaryHeap<_> =
        (0..tests.len()).filter_map(|index| entry(index, &met)).collect();
    let mut chosen = Vec::new();
    while let Some(old @ (.., Reverse(index))) = queue.pop() {
        match entry(index, &met) {
            Some(new) if new == old => {
                met.extend(&tests[index].goals);
                chosen.push(index);
            }
            new => queue.extend(new),
        }
    }
    chosen
}

/// Gives the chosen tests the assertions that they need for mutants which none of them catches as it is.
pub fn add_assertions(tests: &mut [Test], chosen: &[usize]) {
    let as_it_is =
        |test: &Test| Vec::from_iter(test.caught().filter(|it| !test.needs.contains_key(it)));
    let mut caught: BTreeSet<_> =
        chosen.iter().flat_map(|&index| as_it_is(&tests[index])).collect();
    for &index in chosen {
        let test = &mut tests[index];
        let wanted = test.needs.iter().filter(|it| caught.insert(*it.0)).map(|it| it.1.clone());
        test.add_assertions(Vec::from_iter(wanted));
    }
}
