//! The reader on honest, damaged and arbitrary memory.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use slalom_model::Fuel;

use super::fuzz::{LIMITS, RUNS, TURN_SIZE, read_shared_memory, read_turns};
use super::*;

const EVENTS_A_TURN: usize = 24;
const BRANCH: u64 = 4;

/// What a target writes in one turn: the `ends` of the runs from `first` on, each of which exits
/// with its index, and `events` events that are numbered from `first_event`.
fn turn(first: usize, ends: &[usize], first_event: usize, events: usize) -> Vec<u8> {
    let cursor = |events| (0x7000_0000 + protocol::LOG + events * EVENT_SIZE) as u32;
    let finished = (first + ends.len()) as u32;
    let mut words = vec![cursor(events), 0, 0, 2, 0, finished + 1, finished, 0];
    words.resize(words.len() + 4 * RUNS, 0);
    for (index, &end) in (first..).zip(ends) {
        words[8 + 4 * index..][..4].copy_from_slice(&[cursor(end), 2, index as u32, 0]);
    }
    let log = (first_event..first_event + events).flat_map(|number| [BRANCH, number as u64, 0]);
    let mut bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    bytes.extend(log.flat_map(u64::to_le_bytes));
    bytes.resize(TURN_SIZE, 0);
    bytes
}

/// The turns in which a target reports runs of these lengths, with `room` events in its log.
fn honest(lengths: &[usize], room: usize) -> Vec<u8> {
    let ends: Vec<usize> = (1..=lengths.len()).map(|runs| lengths[..runs].iter().sum()).collect();
    let (mut bytes, mut first, mut written) = (Vec::new(), 0, 0);
    while first < ends.len() {
        let here = ends[first..].iter().map(|end| end - written).take_while(|&end| end <= room);
        let here: Vec<usize> = here.collect();
        bytes.extend(turn(first, &here, written, room));
        (first, written) = (first + here.len(), written + room);
    }
    bytes
}

#[test]
fn a_run_that_ignores_its_step_limit_is_cut_off() {
    let bytes = turn(0, &[], 0, EVENTS_A_TURN).repeat(2);
    let drained = read_turns(&bytes, &mut |_, _| panic!("no run has finished"));
    assert_eq!(drained, [Drained::InRun, Drained::Overrun(Limit::Steps)]);
}

#[test]
fn nonsense_is_reported_after_the_runs_before_it() {
    for ends in [[3, 2], [3, EVENTS_A_TURN + 1]] {
        let mut steps = Vec::new();
        let drained = read_turns(&turn(0, &ends, 0, 9), &mut |_, run| steps.push(run.steps.0));
        assert_eq!((steps, drained), (vec![3], vec![Drained::Corrupt]));
    }
}

#[test]
fn a_run_cannot_be_reported_twice() {
    let bytes = [turn(0, &[1, 2], 0, 2), turn(0, &[1], 0, 1)].concat();
    assert_eq!(read_turns(&bytes, &mut |_, _| ()), [Drained::InRun, Drained::Corrupt]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn runs_are_the_same_wherever_the_turns_cut_them(
        lengths in vec(0..=LIMITS.1 as usize, RUNS),
        room in 1..=EVENTS_A_TURN,
    ) {
        let (mut runs, mut first) = (0, 0);
        read_turns(&honest(&lengths, room), &mut |index, run| {
            let length = lengths[index] as u64;
            let traced = first..first + length.min(LIMITS.0.into());
            assert!(run.events.iter().map(|event| event.left).eq(traced));
            assert_eq!(run.steps, Fuel(length));
            assert_eq!(run.ending, Termination::Exited(index as i32).into());
            (runs, first) = (runs + 1, first + length);
        });
        prop_assert_eq!(runs, RUNS);
    }

    #[test]
    fn damaged_memory_gives_only_valid_runs(
        lengths in vec(0..60usize, RUNS),
        room in 8..=EVENTS_A_TURN,
        damage in vec((any::<Index>(), any::<bool>(), prop_oneof![0..8u8, any::<u8>()]), 1..12),
    ) {
        let mut bytes = honest(&lengths, room);
        for (place, in_header, byte) in damage {
            let at = place.index(bytes.len());
            bytes[if in_header { at - at % TURN_SIZE + at % 96 } else { at }] = byte;
        }
        prop_assert!(read_shared_memory(&bytes) <= RUNS);
    }

    #[test]
    fn arbitrary_memory_gives_only_valid_runs(bytes in vec(any::<u8>(), 0..2 * TURN_SIZE)) {
        prop_assert!(read_shared_memory(&bytes) <= RUNS);
    }
}
