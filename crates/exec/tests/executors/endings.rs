//! Each termination and each limit.

use std::time::Duration;

use slalom_compile::Variant;
use slalom_exec::{Mode, Options};
use slalom_model::Termination::*;
use slalom_model::{Fuel, Limit, Limits};

use crate::fixture::{ENDINGS, batch, limits, runners};

#[test]
fn a_run_says_how_it_ended() {
    let cases = [
        ([0, 5], Returned),
        ([1, -3], Exited(-3)),
        ([2, 4], Exited(4)),
        ([3, 0], Rejected),
        ([3, 1], Returned),
        ([4, 0], InputEnded),
        ([5, 0], Aborted),
        ([6, 0], Aborted),
        ([7, 0], Signal(libc::SIGSEGV)),
        ([8, 0], Signal(libc::SIGFPE)),
        ([9, libc::SIGABRT], Aborted),
        ([9, libc::SIGTERM], Signal(libc::SIGTERM)),
        ([9, libc::SIGKILL], Signal(libc::SIGKILL)),
        ([18, 8], Exited(8)),
        ([0, 0], Returned),
    ];
    let fork = Options { mode: Mode::Fork, ..Options::default() };
    let replays = ENDINGS.iter().map(|built| built.start_with(Variant::REPLAY, &fork));
    for mut runner in runners(&ENDINGS).chain(replays) {
        let runs = runner.run(&batch(limits(), &cases.map(|(input, _)| input)));
        for (run, (input, expected)) in runs.iter().zip(cases) {
            assert_eq!(run.termination(), expected, "{} on {input:?}", runner.name);
            assert_eq!(run.values.len(), 2, "{} keeps the events of {input:?}", runner.name);
        }
    }
}

#[test]
fn exit_handlers_run_once_and_in_reverse() {
    for mut runner in runners(&ENDINGS) {
        let runs = runner.run(&batch(limits(), &[[2, 0], [17, 0], [0, 0], [18, 1]]));
        let shown: Vec<_> = runs.iter().map(|run| run.shown.as_slice()).collect();
        assert_eq!(shown, [&[][..], &[2, 1], &[], &[1]], "{}", runner.name);
        assert_eq!(runs[1].ending.returned, 9);
    }
}

#[test]
fn a_run_ends_just_past_its_trace_or_step_limit() {
    for mut runner in runners(&ENDINGS) {
        let limits = Limits { trace: 100, steps: Fuel(70_000), ..limits() };
        let mut batch = batch(limits, &[[10, -1], [11, 0], [10, 20]]);
        for (past_trace, limit, steps) in [(false, Limit::Trace, 100), (true, Limit::Steps, 70_000)]
        {
            batch.past_trace = past_trace;
            let runs = runner.run(&batch);
            for run in &runs[..2] {
                assert_eq!(run.termination(), Limit(limit), "{}", runner.name);
                assert_eq!(run.events.len(), 100);
                assert!((steps..steps + 4).contains(&run.steps), "{}", run.steps);
            }
            assert_eq!(runs[2].termination(), Returned);
        }
    }
}

#[test]
fn work_without_events_counts_towards_the_step_limit() {
    for mut runner in runners(&ENDINGS) {
        let run =
            runner.run_one(Limits { trace: 1 << 20, steps: Fuel(1 << 22), ..limits() }, &[19, 0]);
        assert_eq!(run.termination(), Limit(Limit::Steps), "{}", runner.name);
        assert!(run.steps < 10_000 && run.ending.extra_cost.0 == 1 << 22);
    }
}

#[test]
fn recursion_ends_at_the_depth_limit_or_the_end_of_the_stack() {
    for mut runner in runners(&ENDINGS) {
        let shallow = Limits { stack_depth: 100, ..limits() };
        assert_eq!(runner.run_one(shallow, &[12, 90]).shown, [90]);
        assert_eq!(runner.run_one(shallow, &[12, 100]).termination(), Limit(Limit::StackDepth));
        for run in runner.run(&batch(limits(), &[[13, 0]; 2])) {
            assert_eq!(run.termination(), Limit(Limit::StackDepth), "{}", runner.name);
        }
    }
}

#[test]
fn a_local_that_overflows_the_stack_hits_the_memory_limit() {
    for mut runner in runners(&ENDINGS) {
        for choice in [14, 15] {
            let inputs = [[choice, 7 << 20], [choice, 9 << 20], [choice, -100]];
            let runs = runner.run(&batch(limits(), &inputs));
            let endings: Vec<_> = runs.iter().map(|run| run.termination()).collect();
            let full = Limit(Limit::Memory);
            assert_eq!(endings, [Returned, full, full], "{}", runner.name);
        }
    }
}

#[test]
fn malloc_fails_past_the_memory_limit() {
    for mut runner in runners(&ENDINGS) {
        let limits = Limits { memory: 600 << 20, ..limits() };
        let runs = runner.run(&batch(limits, &[[16, 601 << 20], [16, 599 << 20], [16, -1]]));
        let seen: Vec<_> =
            runs.iter().map(|run| (run.shown[0], run.ending.memory_refused)).collect();
        assert_eq!(seen, [(0, true), (1, false), (0, true)], "{}", runner.name);
    }
}

#[test]
fn the_watchdog_ends_a_run_that_spins_without_events() {
    for mut runner in runners(&ENDINGS) {
        let hasty = Limits { time: Duration::from_millis(30), ..limits() };
        assert_eq!(runner.run_one(hasty, &[20, 0]).termination(), Limit(Limit::Time));
        assert_eq!(runner.run_one(limits(), &[1, 2]).termination(), Exited(2));
    }
}
