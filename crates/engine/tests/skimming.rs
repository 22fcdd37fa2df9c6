//! The search for the error of a machine whose steps are thousands of conditions.

mod support;

use std::cell::Cell;

use slalom_engine::*;
use slalom_model::Predicate::{Equal, Greater, Less};
use slalom_model::Termination;
use slalom_model::ValueType::I32;
use slalom_model::search::{Aim, Config, Part, Strategy};
use support::*;

const STATES: u64 = 24;

thread_local! {
    /// The steps whose conditions were logged, and those that were skimmed.
    static STEPS: Cell<[u64; 2]> = const { Cell::new([0; 2]) };
}

/// In each state one value of eight leads on, and any other starts again.
fn machine(m: &mut Machine<'_>) -> Result<(), Termination> {
    let mut state = 0;
    while state < STATES {
        m.state(0, state)?;
        let input = m.read(1)?;
        if m.compare(2, input, 1)? || m.compare(3, input, 8)? {
            return Ok(());
        }
        let mut steps = STEPS.get();
        steps[usize::from(m.batch.skims)] += 1;
        STEPS.set(steps);
        for _ in 0..if m.batch.skims { 0 } else { 300 } {
            m.compare(4, 0, 1)?;
        }
        state = if input as u64 == state * state % 7 + 1 { state + 1 } else { 0 };
    }
    m.error(5)
}

fn steps_of_search(seed: u64, disabled: Vec<Part>) -> [u64; 2] {
    let sites = [state(), read(I32), compare(Less), compare(Greater), compare(Equal), error()];
    let program = program(sites);
    let config =
        Config { strategy: Strategy::Full, aim: Aim::Error, seed, disabled, ..config(100_000) };
    let (mut fast, mut replay) = (Script::new(&program, machine), Script::new(&program, machine));
    let mut log = Log::default();
    STEPS.set([0; 2]);
    let report =
        search(&program, &config, [], &mut fast, &mut replay, &mut log, Default::default());
    let report = report.expect("no fault");
    assert!(report.error_reached && log.tests.iter().any(|test| test.reaches_error));
    STEPS.get()
}

#[test]
fn skimming_reaches_the_error_with_a_fraction_of_the_logged_steps() {
    // A single search's steps vary severalfold with its seed.
    let (mut logged, mut otherwise) = (0, 0);
    for seed in 0..12 {
        let [with, skimmed] = steps_of_search(seed, vec![]);
        let [without, none] = steps_of_search(seed, vec![Part::Skimming]);
        assert!(skimmed > 0 && none == 0, "seed {seed}: {skimmed} and {none}");
        logged += with;
        otherwise += without;
    }
    assert!(2 * logged < otherwise, "{logged} and {otherwise}");
}
