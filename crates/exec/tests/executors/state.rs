//! The runtime's stand-ins for the allocator and for libc behave as the real ones do.

use slalom_exec::Mode;
use slalom_model::{Limits, SiteKind, Termination};

use crate::fixture::{GLOBALS, HEAP, LIBC, batch, limits, runners};

#[test]
fn a_double_or_invalid_free_aborts() {
    for mut runner in runners(&HEAP) {
        for run in runner.run(&batch(limits(), &[[1], [2], [3]])) {
            assert_eq!(run.termination(), Termination::Aborted, "{}", runner.name);
        }
    }
}

#[test]
fn freed_memory_can_be_used_again() {
    for mut runner in runners(&HEAP) {
        for (size, memory) in [(100, 2000), (100_000, 200_000), (50 << 20, 60 << 20)] {
            let run = runner.run_one(Limits { memory, ..limits() }, &[4, size]);
            assert_eq!(run.ending.termination, Termination::Returned, "{}", runner.name);
            assert!(!run.ending.memory_refused, "{} with {size}", runner.name);
        }
    }
}

#[test]
fn an_overflow_of_the_heap_does_not_reach_the_next_run() {
    for mut runner in runners(&HEAP) {
        assert_eq!(runner.run(&batch(limits(), &[[5], [6]]))[1].shown, [0], "{}", runner.name);
    }
}

#[test]
fn blocks_pass_between_the_program_and_libc() {
    for mut runner in runners(&HEAP) {
        let run = runner.run_one(limits(), &[7]);
        assert_eq!((run.termination(), run.shown), (Termination::Returned, vec![12, 12]));
    }
}

#[test]
fn system_calls_can_write_to_large_globals() {
    for mut runner in runners(&GLOBALS) {
        let runs = runner.run(&batch(limits(), &[[0, 0], [7, 0], [1, 0], [7, 0]]));
        let shown: Vec<_> = runs.iter().map(|run| run.shown.as_slice()).collect();
        assert_eq!(shown, [&[0][..], &[0, 0], &[0], &[0, 0]], "{}", runner.name);
    }
}

#[test]
fn libc_starts_every_run_afresh_and_common_calls_stay_clean() {
    let cases: [(&[i32], &[i64]); 12] = [
        (&[0], &[-1]),
        (&[1, 1], &[1_804_289_383, 846_930_886]),
        (&[2, 42], &[71_876_166]),
        (&[5], &[97, 1, 0]),
        (&[6, 6], &[0, 5]),
        (&[10, 10], &[1, 0]),
        (&[11], &[0, -1, -1, 0]),
        (&[12], &[5, 3, 3]),
        (&[13], &[1]),
        (&[15], &[1, -1]),
        (&[19], &[libc::F_WRLCK as i64]),
        (&[21], &[0]),
    ];
    for built in LIBC.iter() {
        let runs =
            built.start(Mode::Reset).run(&batch(limits(), &cases.map(|case| case.0).repeat(2)));
        for (run, (input, shown)) in runs.iter().zip(cases.iter().cycle()) {
            assert_eq!(run.shown, *shown, "on {input:?}");
            assert!(!run.ending.is_dirty, "{input:?} is dirty");
        }
    }
}

#[test]
fn a_lock_on_a_file_ends_with_its_run() {
    for mut runner in runners(&LIBC) {
        let runs = runner.run(&batch(limits(), &[&[19][..], &[20], &[19, 20]]));
        let found = runs[1..].iter().map(|run| run.shown.last().copied());
        assert!(
            found.eq([libc::F_UNLCK, libc::F_WRLCK].map(|it| Some(it.into()))),
            "{}",
            runner.name
        );
    }
}

#[test]
fn library_comparisons_show_how_far_they_matched() {
    for built in LIBC.iter() {
        let mut runner = built.start(Mode::Reset);
        let events = runner.run_one(limits(), &[18]).events.into_iter();
        let seen: Vec<_> = events
            .filter(|event| runner.program.site(event.outcome).kind == SiteKind::Library)
            .map(|at| {
                (at.outcome.direction(), at.context, at.left.to_le_bytes(), at.right.to_le_bytes())
            })
            .collect();
        let strcmp = (false, 6, *b"o three ", *b"ice\0\0\0\0\0");
        assert_eq!(seen, [strcmp, (false, 4, *b" six\0\0\0\0", *b"s\0\0\0\0\0\0\0")]);
    }
}
