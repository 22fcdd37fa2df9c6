//! Drives the reader with arbitrary bytes, for fuzzers and property tests.

use std::array;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU32, AtomicU64};

use slalom_model::{Batch, Fuel, Limits, Location, Program, Run, Site, SiteKind, ValueType};

use super::{Drained, Reader};
use crate::orders::Slice;
use crate::protocol::{self, EVENT_SIZE, Pause, Report};
use crate::view::View;

pub(super) const RUNS: usize = 4;
pub(super) const LIMITS: (u32, u64) = (6, 20);
const REPORT_WORDS: usize = 8;
const LOG_EVENTS: usize = 24;
/// The bytes of one turn: the report's first words, the results, and the log.
pub(super) const TURN_SIZE: usize = 4 * REPORT_WORDS + 16 * RUNS + EVENT_SIZE * LOG_EVENTS;

pub(super) fn program() -> Program {
    let site =
        |kind| Site { kind, location: Location::default(), after_xor: false, branches: [true; 2] };
    let read = |ty, reader| site(SiteKind::Read { ty, reader });
    let sites = vec![read(ValueType::Bool, 0), read(ValueType::I128, 1), site(SiteKind::Branch)];
    Program { sites, ..Program::default() }
}

/// Reads `bytes` as what a target left in shared memory over several turns, and returns the number
/// of runs in it.
///
/// # Panics
///
/// If the reader lets through a run that breaks the promises of [`Run`].
pub fn read_shared_memory(bytes: &[u8]) -> usize {
    let program = program();
    let max_steps = LIMITS.1 + protocol::unchecked_events(program.sites.len()) as u64;
    let mut runs = 0;
    read_turns(bytes, &mut |index, run| {
        assert!(index == runs && index < RUNS, "runs come in order");
        assert!(run.outcomes().chain(run.last).all(|at| at.index() < program.outcomes()));
        assert!(run.events.len() <= LIMITS.0 as usize && run.steps <= Fuel(max_steps));
        assert!(run.values(&program).count() <= run.steps.events());
        runs += 1;
    });
    runs
}

/// Goes on after every kind of failure, which is more than an executor asks of the reader.
pub(super) fn read_turns(bytes: &[u8], each: &mut dyn FnMut(usize, &Run<'_>)) -> Vec<Drained> {
    let mut each = |index, run: &Run<'_>| {
        each(index, run);
        ControlFlow::Continue(())
    };
    let mut batch =
        Batch::new(Limits { trace: LIMITS.0, steps: Fuel(LIMITS.1), ..Limits::default() });
    batch.past_trace = true;
    let mut reader = Reader::new(&program(), 0);
    reader.begin(&batch, Slice { number: 0, inputs: 0..RUNS });
    let read_turn = |turn: &[u8]| {
        let mut turn = turn.to_vec();
        turn.resize(TURN_SIZE, 0);
        let (header, log) = turn.split_at(TURN_SIZE - EVENT_SIZE * LOG_EVENTS);
        let mut words: Vec<_> =
            header.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let pause = Pause::decode(words[Report::Pause as usize], words[Report::Status as usize]);
        words.splice(REPORT_WORDS..REPORT_WORDS, [0; protocol::RESULTS / 4 - REPORT_WORDS]);
        let header: Vec<_> = words.into_iter().map(AtomicU32::new).collect();
        let log: Vec<_> = (log.as_chunks().0.chunks(3))
            .map(|event| array::from_fn(|at| AtomicU64::new(u64::from_le_bytes(event[at]))))
            .collect();
        let drained = reader.drain(View { header: &header, log: &log, hits: &[] }, &mut each);
        if let Some(Pause::WorkerGone(status)) = pause {
            let _ = reader.end_run(protocol::death(status).into(), &mut each);
        }
        drained
    };
    bytes.chunks(TURN_SIZE).map(read_turn).collect()
}
