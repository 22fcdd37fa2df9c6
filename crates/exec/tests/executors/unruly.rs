//! Programs that misbehave end as they should, and leave nothing to the runs after them.

use std::time::Duration;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use slalom_exec::Mode;
use slalom_model::Termination::{self, *};
use slalom_model::{Limit, Limits};

use crate::fixture::{UNRULY, batch, limits, runners};

const BLOCKED: Termination = Limit(Limit::Time);
/// What case 0 shows in a pristine process.
const PRISTINE: [i64; 5] = [0, -1, 1, 1, 0];

/// Runs a case twice among orderly runs, in every mode. The watchdog never goes off.
fn check(choice: i32, termination: Termination, shown: &[i64]) {
    let mut batch =
        batch(Limits { time: Duration::MAX, ..limits() }, &[[0], [choice], [0], [choice], [0]]);
    batch.past_trace = true;
    for mut runner in runners(&UNRULY) {
        for (index, run) in runner.run(&batch).iter().enumerate() {
            let expected =
                if index % 2 == 0 { (Returned, &PRISTINE[..]) } else { (termination, shown) };
            let name = &runner.name;
            assert_eq!(
                (run.termination(), &run.shown[..]),
                expected,
                "{name}: {choice}, run {index}"
            );
        }
    }
}

#[test]
fn sleeps_return_at_once() {
    check(1, Returned, &[0, 0, 0]);
}

#[test]
fn a_blocked_run_ends_without_waiting_for_the_limit() {
    check(2, BLOCKED, &[]);
    check(3, BLOCKED, &[1]);
    check(4, BLOCKED, &[]);
    check(5, BLOCKED, &[]);
}

#[test]
fn a_wait_with_a_timeout_or_an_alarm_goes_on() {
    check(6, Returned, &[0]);
    check(7, Returned, &[libc::SIGALRM.into(), -1]);
}

#[test]
fn a_child_ends_by_itself_and_not_the_run() {
    check(8, Returned, &[3, libc::SIGABRT.into()]);
}

#[test]
fn a_child_shares_the_log() {
    check(9, Returned, &[]);
}

#[test]
fn a_child_that_is_left_behind_is_killed() {
    check(10, Returned, &[]);
}

#[test]
fn threads_share_the_log_and_the_heap_and_can_exit() {
    check(11, Returned, &[]);
    check(12, Exited(6), &[]);
}

#[test]
fn signal_handlers_run() {
    check(13, Returned, &[libc::SIGUSR1.into()]);
    check(14, Exited(libc::SIGSEGV), &[]);
    check(15, Exited(libc::SIGABRT), &[]);
}

#[test]
fn every_descriptor_can_be_closed() {
    check(16, Returned, &[]);
}

#[test]
fn a_flood_of_output_goes_nowhere() {
    check(17, Returned, &[]);
}

#[test]
fn files_are_gone_by_the_next_run() {
    check(18, Returned, &[]);
}

#[test]
fn a_program_can_kill_or_replace_itself() {
    check(19, Signal(libc::SIGKILL), &[]);
    check(20, Exited(7), &[]);
}

#[test]
fn a_write_off_the_end_of_the_globals_faults() {
    check(21, Signal(libc::SIGSEGV), &[]);
}

#[test]
fn writes_into_the_runtime_never_stop_the_executor() {
    let mut random = SmallRng::seed_from_u64(3);
    let hasty = Limits { time: Duration::from_millis(100), ..limits() };
    // The report, the results and the log; the run, the heap and the process.
    let places =
        [(1, 0), (1, 0x30), (1, 0x100), (1, 0x2_e000), (0, 0), (0, 0x30), (0, 0x68), (0, 0xca0)];
    for built in UNRULY.iter() {
        for mode in [Mode::Reset, Mode::Fork] {
            let mut runner = built.start(mode);
            for (shared, start) in places.repeat(6) {
                let (offset, value) =
                    (start + random.random_range(0..48), random.random_range(0..256));
                let wild = [22, shared, offset, value, 1 << random.random_range(0..13)];
                runner.run(&batch(hasty, &[&[0][..], &wild]));
                let after = runner.run_one(limits(), &[0]);
                assert_eq!(after.termination(), Returned, "{} after {wild:?}", runner.name);
                assert_eq!(after.shown, PRISTINE, "{} after {wild:?}", runner.name);
            }
        }
    }
}
