//! Reduction loses no goal, and leaves no needless test.

use proptest::prelude::*;
use slalom_model::{Goal, Limit, Termination, Test};
use slalom_output::Opening;

use crate::support::{Place, seeded, test};

const SEGFAULT: Termination = Termination::Signal(11);

/// The first values of the tests that are left.
fn reduced(tests: &[Test]) -> Vec<i128> {
    let place = Place::new();
    let mut output = place.open(Opening::New).unwrap();
    tests.iter().for_each(|test| output.add(test).unwrap());
    let left = output.reduce(true).unwrap();
    assert_eq!(left, place.ids().len());
    for &goal in tests.iter().flat_map(|test| &test.goals) {
        assert!(output.file_showing(goal).unwrap().exists());
    }
    place.ids()
}

/// Whether `other` can stand in for `test` on `goal`.
fn stands_in(other: &Test, test: &Test, goal: &Goal) -> bool {
    let ends_well =
        |t: &Test| !matches!(t.termination, Termination::Signal(_) | Termination::Limit(_));
    other.goals.contains(goal)
        && (ends_well(other) || !ends_well(test) || matches!(goal, Goal::Crash(..)))
}

fn any_tests() -> impl Strategy<Value = Vec<Test>> {
    use Termination::{Aborted, Returned};
    let endings = vec![Returned, Returned, Aborted, SEGFAULT, Termination::Limit(Limit::Steps)];
    let goals = prop_oneof![
        prop::collection::btree_set(0..10u32, 1..6),
        (0..5u32, 1..4u32).prop_map(|(start, size)| (start * 40..(start + size) * 40).collect()),
    ];
    let one = (goals, prop::sample::select(endings), 1..4usize);
    prop::collection::vec(one, 1..20).prop_map(|tests| {
        let mut result = Vec::new();
        for (id, (goals, termination, length)) in (0..).zip(tests) {
            let mut test = Test { termination, ..test(id, &Vec::from_iter(goals)) };
            test.values = test.values.repeat(length);
            test.goals.extend(termination.is_crash().then_some(Goal::Crash(termination, None)));
            result.push(test);
        }
        result
    })
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_goal_stays_and_every_test_is_needed(tests in any_tests()) {
        let kept: Vec<&Test> = reduced(&tests).into_iter().map(|id| &tests[id as usize]).collect();
        for test in &tests {
            for goal in &test.goals {
                prop_assert!(kept.iter().any(|other| stands_in(other, test, goal)));
            }
        }
        for test in &kept {
            let has_stand_in = |g| kept.iter().any(|other| other != test && stands_in(other, test, g));
            prop_assert!(!test.goals.iter().all(has_stand_in));
        }
    }
}

#[test]
fn tests_that_end_by_themselves_win_over_fewer_tests() {
    let crash = Test { termination: SEGFAULT, ..test(0, &[1, 2]) };
    assert_eq!(reduced(&[crash.clone(), test(1, &[1]), test(2, &[2])]), [1, 2]);
    assert_eq!(reduced(&[crash, test(1, &[1])]), [0, 1]);
}

#[test]
fn few_tests_win_and_then_short_ones() {
    let mut long = test(0, &[1, 2]);
    long.values = long.values.repeat(9);
    assert_eq!(reduced(&[long.clone(), test(1, &[1]), test(2, &[2])]), [0]);
    assert_eq!(reduced(&[long, test(1, &[1, 2])]), [1]);
}

#[test]
fn a_program_without_goals_keeps_one_test() {
    assert_eq!(reduced(&[test(0, &[]), test(1, &[])]), [0]);
}

#[test]
fn a_test_stays_for_a_segment_that_no_other_enters() {
    let entering =
        |id, goals, segments: &[u32]| Test { segments: segments.into(), ..test(id, goals) };
    let tests = [entering(0, &[1], &[0, 7]), entering(1, &[1], &[0]), entering(2, &[1, 2], &[0])];
    assert_eq!(reduced(&tests), [0, 2]);
}
