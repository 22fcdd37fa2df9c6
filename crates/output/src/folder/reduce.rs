//! Choosing few tests that have all goals: a greedy set cover, then pruned.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::goals::GoalSet;

/// What reduction knows about a test.
#[derive(Debug)]
pub struct Candidate<'a> {
    pub goals: &'a GoalSet,
    /// How many values it has.
    pub length: usize,
    /// Whether its run ends by itself, so that validators count its coverage.
    pub ends_well: bool,
    /// Whether it stays, needed or not.
    pub pinned: bool,
}

/// Says which tests stay. `crashes` are the goals that a test shows however it ends.
pub fn choose(tests: &[Candidate<'_>], crashes: &GoalSet) -> Vec<bool> {
    let goals = credited_goals(tests, crashes);
    let mut covered = GoalSet::default();
    for (_, goals) in tests.iter().zip(&goals).filter(|(test, _)| test.pinned) {
        covered.union_with(goals);
    }
    let mut keep: Vec<bool> = tests.iter().map(|test| test.pinned).collect();
    let chosen = cover(tests, &goals, covered.clone());

    // Later choices can make an earlier one needless. The longest tests get to go first.
    let mut order = chosen;
    order.sort_by_key(|&index| Reverse((tests[index].length, index)));
    let mut later = vec![GoalSet::default()];
    for &index in order.iter().skip(1).rev() {
        let mut union = later.last().cloned().unwrap_or_default();
        union.union_with(&goals[index]);
        later.push(union);
    }
    for (index, mut others) in order.into_iter().zip(later.into_iter().rev()) {
        others.union_with(&covered);
        if goals[index].difference_count(&others) > 0 {
            keep[index] = true;
            covered.union_with(&goals[index]);
        }
    }

    // A program without goals still gets a test that runs it.
    let best = (0..tests.len()).min_by_key(|&i| (!tests[i].ends_well, tests[i].length));
    if let Some(best) = best.filter(|_| !keep.contains(&true)) {
        keep[best] = true;
    }
    keep
}

/// Each test's goals. One that ends badly gets no credit for what one that ends well reaches.
fn credited_goals<'a>(tests: &[Candidate<'a>], crashes: &GoalSet) -> Vec<Cow<'a, GoalSet>> {
    let mut safe = GoalSet::default();
    tests.iter().filter(|test| test.ends_well).for_each(|test| safe.union_with(test.goals));
    safe.difference_with(crashes);
    let credit = |test: &Candidate<'a>| {
        let mut goals = Cow::Borrowed(test.goals);
        if !test.ends_well {
            goals.to_mut().difference_with(&safe);
        }
        goals
    };
    tests.iter().map(credit).collect()
}

/// Tests that have every goal outside `covered`: first those that alone have some goal, then
/// always the one that adds most, and of those the shortest.
fn cover(tests: &[Candidate<'_>], goals: &[Cow<'_, GoalSet>], mut covered: GoalSet) -> Vec<usize> {
    let (mut once, mut twice) = (GoalSet::default(), covered.clone());
    for goals in goals {
        twice.union_with(&(&once & goals));
        once.union_with(goals);
    }
    let (mut chosen, rest): (Vec<usize>, Vec<usize>) =
        (0..tests.len()).partition(|&index| goals[index].difference_count(&twice) > 0);
    chosen.iter().for_each(|&index| covered.union_with(&goals[index]));

    // Gains only fall, so a test whose recorded gain still holds is the best one.
    let unrated = |index: usize| (usize::MAX, Reverse((tests[index].length, index)));
    let mut queue: BinaryHeap<_> = rest.into_iter().map(unrated).collect();
    while let Some((recorded, rank @ Reverse((_, index)))) = queue.pop() {
        match goals[index].difference_count(&covered) {
            0 => {}
            gain if gain < recorded => queue.push((gain, rank)),
            _ => {
                covered.union_with(&goals[index]);
                chosen.push(index);
            }
        }
    }
    chosen
}
