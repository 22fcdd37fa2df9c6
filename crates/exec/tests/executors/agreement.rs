//! Reset, fork and spawn give the same runs for the same inputs, in any order.

use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use slalom_exec::Mode;
use slalom_model::{Fuel, Limits, Termination};

use crate::fixture::{Builds, ENDINGS, GLOBALS, HEAP, LIBC, Record, batch, limits};

const INPUTS: usize = 60;

/// Compares the other modes, in shuffled batches, with spawn. Returns spawn's runs.
fn check(builds: &Builds, generate: fn(&mut SmallRng) -> Vec<i32>) -> Vec<Record> {
    let mut random = SmallRng::seed_from_u64(7);
    let limits = Limits { trace: 300, steps: Fuel(40_000), memory: 40 << 20, ..limits() };
    let mut all = Vec::new();
    for built in builds.iter() {
        let inputs: Vec<_> = (0..INPUTS).map(|_| generate(&mut random)).collect();
        let batch_of = |order: &[usize]| {
            let mut batch = batch(limits, &order.iter().map(|&at| &inputs[at]).collect::<Vec<_>>());
            batch.past_trace = true;
            batch
        };
        let mut order: Vec<_> = (0..INPUTS).collect();
        let expected = built.start(Mode::Spawn).run(&batch_of(&order));
        for (mode, rounds) in [(Mode::Fork, 1), (Mode::Reset, 5), (Mode::Auto, 1)] {
            let mut runner = built.start(mode);
            for _ in 0..rounds {
                order.shuffle(&mut random);
                for part in order.chunks(random.random_range(1..=INPUTS)) {
                    for (&at, run) in part.iter().zip(runner.run(&batch_of(part))) {
                        let (name, input) = (&runner.name, &inputs[at]);
                        assert_eq!(run.shown, expected[at].shown, "{name} on {input:?}");
                        assert_eq!(run.ending, expected[at].ending, "{name} on {input:?}");
                        assert!(run == expected[at], "{name} has other events on {input:?}");
                    }
                }
            }
        }
        all.extend(expected);
    }
    all
}

fn values(random: &mut SmallRng, most: usize) -> Vec<i32> {
    (0..random.random_range(0..most)).map(|_| random.random()).collect()
}

#[test]
fn on_crashes_and_limits() {
    let runs = check(&ENDINGS, |random| {
        let second = [0, 1, libc::SIGTERM, 5000, 50_000][random.random_range(0..5)];
        let choice = random.random_range(0..20);
        vec![choice, if choice == 9 { libc::SIGTERM } else { second }]
    });
    assert!(runs.iter().any(|run| run.termination().is_crash()));
    assert!(runs.iter().any(|run| run.steps >= 40_000));
}

#[test]
fn on_the_heap() {
    let runs = check(&HEAP, |random| [vec![0], values(random, 200)].concat());
    // The program exits if a block is not zero, not aligned or not as it left it.
    assert!(runs.iter().all(|run| run.termination() == Termination::InputEnded));
    assert!(runs.iter().any(|run| run.ending.memory_refused));
}

#[test]
fn on_large_globals() {
    let runs = check(&GLOBALS, |random| values(random, 16));
    assert!(runs.iter().all(|run| run.termination() == Termination::InputEnded));
}

#[test]
fn on_the_state_of_libc() {
    let runs = check(&LIBC, |random| values(random, 10));
    assert!(runs.iter().filter(|run| run.shown.len() > 2).count() > INPUTS / 2);
}
