//! Long batches, dropped batches, interruption, and the choice of mode.

use std::ops::ControlFlow::{Break, Continue};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use slalom_compile::Variant;
use slalom_exec::{Mode, Options, Target};
use slalom_model::{ExecError, Executor, Limits, Program, Termination};

use crate::fixture::{ENDINGS, UNRULY, batch, limits, runners};

#[test]
fn a_long_batch_comes_back_whole_and_in_order() {
    let inputs: Vec<_> = (0..5000).map(|status| [1, status]).collect();
    for built in ENDINGS.iter() {
        let runs = built.start(Mode::Reset).run(&batch(limits(), &inputs));
        assert!(runs.iter().map(|run| run.termination()).eq((0..5000).map(Termination::Exited)));
    }
}

#[test]
fn a_dropped_batch_leaves_nothing_behind() {
    // The target is in the middle of the third run, clean or dirty, when the second is shown.
    for (builds, long) in [(&ENDINGS, [10, -1]), (&UNRULY, [9, 0])] {
        for mut runner in runners(builds) {
            let expected = runner.run_one(limits(), &[0, 0]);
            let mut batch = batch(limits(), &[[0, 0], [0, 0], long, long]);
            batch.past_trace = true;
            let mut shown = Vec::new();
            let result = runner.target.run(&batch, &mut |index, _| {
                shown.push(index);
                if index == 1 { Break(()) } else { Continue(()) }
            });
            assert!(result.is_ok() && shown == [0, 1]);
            assert_eq!(runner.run_one(limits(), &[0, 0]), expected, "{}", runner.name);
        }
    }
}

#[test]
fn the_receivers_time_does_not_count_against_a_run() {
    let mut runner = ENDINGS[0].start(Mode::Reset);
    runner.run_one(limits(), &[0, 0]);
    let time = Duration::from_millis(500);
    let mut batch = batch(Limits { time, ..limits() }, &[[0, 0], [10, 100_000]]);
    batch.past_trace = true;
    let result = runner.target.run(&batch, &mut |index, run| {
        assert_eq!(run.ending.termination, Termination::Returned);
        thread::sleep(if index == 0 { time } else { Duration::ZERO });
        Continue(())
    });
    result.unwrap();
}

#[test]
fn the_stop_flag_interrupts_a_run_and_the_target_can_go_on() {
    let options = Options::default();
    let mut runner = ENDINGS[0].start_with(Variant::Events, &options);
    let endless = batch(Limits { time: Duration::MAX, ..limits() }, &[[20, 0]]);
    let result = thread::scope(|scope| {
        scope.spawn(|| {
            thread::sleep(Duration::from_millis(20));
            options.stop.store(true, Relaxed);
        });
        runner.target.run(&endless, &mut |_, _| Continue(()))
    });
    assert!(matches!(result, Err(ExecError::Interrupted)));
    options.stop.store(false, Relaxed);
    assert_eq!(runner.run_one(limits(), &[1, 2]).termination(), Termination::Exited(2));
}

#[test]
fn auto_forks_while_runs_are_dirty() {
    let mut runner = UNRULY[0].start(Mode::Auto);
    assert_eq!(runner.target.choice().mode, Mode::Reset);
    runner.run(&batch(limits(), &[[13]; 130]));
    let choice = runner.target.choice();
    assert_eq!(choice.mode, Mode::Fork);
    assert!(choice.reason.starts_with("128 of the last 128 runs"), "{}", choice.reason);
    runner.run(&batch(limits(), &[[0]; 130]));
    assert_eq!(runner.target.choice().mode, Mode::Reset);
}

#[test]
fn a_binary_that_is_no_target_is_a_fault() {
    for binary in ["/bin/true", "/no/such/file"] {
        let started = Target::start(Path::new(binary), &Program::default(), &Options::default());
        assert!(matches!(started, Err(ExecError::Fault(message)) if message.contains(binary)));
    }
}
