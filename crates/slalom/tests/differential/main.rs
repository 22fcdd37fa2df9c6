//! Slalom's builds do what a plain clang build does, and a reset is as good as a fresh process.

#![cfg(test)]

mod generator;
mod programs;
mod reset;
mod subject;
#[allow(dead_code, reason = "it is shared with other tests")]
#[path = "../cli/support.rs"]
mod support;

use std::collections::BTreeSet;

use slalom_compile::Variant;
use slalom_exec::Mode;
use slalom_model::{Ending, Termination};

use crate::subject::{Subject, run};

/// The status that a shell would give.
fn status(ending: Ending) -> i32 {
    match ending.termination {
        Termination::Returned => ending.returned.into(),
        Termination::Exited(status) => status & 255,
        Termination::Aborted => 128 + libc::SIGABRT,
        Termination::Signal(signal) => 128 + signal,
        other => panic!("the program {other}"),
    }
}

/// Compares every way to run the inputs, and returns the statuses that they end with.
fn assert_agreement(subject: &Subject, inputs: &[Vec<u8>]) -> BTreeSet<i32> {
    let plain = subject.plain_outputs(inputs);
    let (stdouts, stderr) = subject.replayed_outputs(inputs);
    for (index, (plain, stdout)) in plain.iter().zip(stdouts).enumerate() {
        assert_eq!(stdout, String::from_utf8_lossy(&plain.stdout), "input {index}");
    }
    let plain_stderr: String = plain.iter().map(|it| String::from_utf8_lossy(&it.stderr)).collect();
    assert_eq!(stderr, plain_stderr);

    let expected: Vec<_> = plain.iter().map(|output| output.status.code().unwrap()).collect();
    for (variant, mode) in [
        (Variant::REPLAY, Mode::Fork),
        (Variant::Events, Mode::Spawn),
        (Variant::Counters, Mode::Reset),
    ] {
        let runs = run(&mut subject.start(variant, mode), inputs);
        let statuses: Vec<_> = runs.iter().map(|run| status(run.ending)).collect();
        assert_eq!(statuses, expected, "{variant:?}");
    }
    assert_reset_is_fresh(subject, inputs);
    expected.into_iter().collect()
}

/// Runs the inputs forwards and then backwards, so that each follows two different ones.
fn assert_reset_is_fresh(subject: &Subject, inputs: &[Vec<u8>]) {
    let fresh = run(&mut subject.start(Variant::Events, Mode::Spawn), inputs);
    let order: Vec<_> = (0..inputs.len()).chain((0..inputs.len()).rev()).collect();
    let batch: Vec<_> = order.iter().map(|&index| inputs[index].clone()).collect();
    let reset = run(&mut subject.start(Variant::Events, Mode::Reset), &batch);
    for (index, reset) in order.into_iter().zip(reset) {
        let fresh = &fresh[index];
        let difference = reset.events.iter().zip(&fresh.events).find(|(one, other)| one != other);
        assert_eq!(difference, None, "input {index}");
        assert_eq!(reset.ending, fresh.ending, "input {index}");
        assert!(reset == *fresh, "input {index} has another number of events");
    }
}
