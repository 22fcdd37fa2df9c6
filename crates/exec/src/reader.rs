//! Reads runs out of shared memory, trusting none of it.
//!
//! Each word is loaded once and checked before it is used. Whatever the memory holds, runs come in
//! order, each at most once, with no more events than the step limit allows.

mod faults;
pub mod fuzz;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use slalom_model::{
    Batch, Collector, Cost, Detail, Ending, Event, Fault, Limit, Outcome, Program, Run, Termination,
};

use self::faults::Faults;
use crate::orders::Slice;
use crate::protocol::{self, EVENT_SIZE, Report};
use crate::view::View;

/// How many events lie before a cursor.
#[inline]
fn position(cursor: u32) -> Option<usize> {
    let offset = (cursor as usize % protocol::SIZE).checked_sub(protocol::LOG)?;
    offset.is_multiple_of(EVENT_SIZE).then_some(offset / EVENT_SIZE)
}

/// Receives an input's index and its run.
pub type Each<'a> = dyn FnMut(usize, &Run<'_>) -> ControlFlow<()> + 'a;

/// What is left once the finished runs have been shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drained {
    /// No run has started since.
    Idle,
    /// A run is under way, and its events so far have been kept.
    InRun,
    /// That run has gone past this limit, which the target should have enforced.
    Overrun(Limit),
    /// The memory makes no sense from here on.
    Corrupt,
    /// The receiver wants no more.
    Dropped,
}

/// Counts of runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunCounts {
    pub runs: u64,
    /// Those after which the process could not be used again.
    pub dirty: u64,
}

/// What the program's set-up has done, which is part of every run.
#[derive(Default)]
struct Setup {
    outcomes: Vec<Outcome>,
    segments: Vec<u32>,
    faults: Vec<Fault>,
    /// Whether a run has had those.
    is_shown: bool,
}

/// Follows the target through a slice of a batch.
pub struct Reader {
    collector: Collector,
    unchecked_events: u64,
    slice: Slice,
    /// The index in the batch of the run that is being collected.
    next: usize,
    trace_limit: u32,
    max_events: u64,
    step_limit: Limit,
    counts: RunCounts,
    detail: Detail,
    faults: Faults,
    setup: Setup,
    /// The number of the program's segments, if its build records them.
    segment_count: u32,
    /// Those of the run that is being collected.
    segments: Vec<u32>,
}

impl Reader {
    pub fn new(program: &Program, segment_count: usize) -> Self {
        Self {
            collector: Collector::new(program),
            unchecked_events: protocol::unchecked_events(program.sites.len()) as u64,
            slice: Slice { number: 0, inputs: 0..0 },
            next: 0,
            trace_limit: 0,
            max_events: 0,
            step_limit: Limit::Steps,
            counts: RunCounts::default(),
            detail: Detail::None,
            faults: Faults::default(),
            setup: Setup::default(),
            segment_count: segment_count as u32,
            segments: Vec::new(),
        }
    }

    /// Takes what a target that has just started says about its set-up.
    pub fn begin_session(&mut self, view: View<'_>) {
        let end = view.report(Report::Cursor).and_then(position).unwrap_or(0);
        let events = view.log.iter().take(end);
        self.setup.outcomes = events.map(|event| Outcome(event[0].load(Relaxed) as u32)).collect();
        self.setup.segments.clear();
        view.take_hits(&mut self.setup.segments);
        self.faults = Faults::default();
        self.faults.collect(view);
        self.setup.faults = self.faults.take(0);
    }

    /// How many faults have been taken from the target's table.
    pub fn faults_taken(&self) -> u32 {
        self.faults.taken()
    }

    /// Forgets any run that is under way, and expects those of `slice`.
    pub fn begin(&mut self, batch: &Batch, slice: Slice) {
        let (steps, limit) = batch.step_limit();
        self.max_events = steps.0.saturating_add(self.unchecked_events);
        self.step_limit = limit;
        self.trace_limit = batch.limits.trace;
        self.next = slice.inputs.start;
        self.slice = slice;
        self.detail = batch.detail;
        self.faults.forget();
        self.segments.clear();
        self.collector.start(self.trace_limit);
    }

    /// The index of the first input whose run has not been shown.
    pub fn next(&self) -> usize {
        self.next
    }

    /// Whether every run of the slice has been shown.
    pub fn is_done(&self) -> bool {
        self.next >= self.slice.inputs.end
    }

    /// All runs that have been shown.
    pub fn counts(&self) -> RunCounts {
        self.counts
    }

    /// Shows the runs that finished in the target's last turn, and keeps the events after them.
    pub fn drain(&mut self, view: View<'_>, each: &mut Each<'_>) -> Drained {
        self.try_drain(view, each).unwrap_or(Drained::Corrupt)
    }

    fn try_drain(&mut self, view: View<'_>, each: &mut Each<'_>) -> Option<Drained> {
        let (shown, count) = (self.next - self.slice.inputs.start, self.slice.inputs.len());
        let finished = view.report(Report::Finished)? as usize;
        if !(shown..=count).contains(&finished) {
            return None;
        }
        if self.detail != Detail::None {
            self.faults.collect(view);
        }
        // A build that records segments finishes one run in a turn.
        view.take_hits(&mut self.segments);
        let mut start = 0;
        for index in shown..finished {
            let [cursor, codes, detail, extra_cost] = view.result(index)?;
            let [ending, flags, tag @ ..] = codes.to_le_bytes();
            if u16::from_le_bytes(tag) != self.slice.number as u16 {
                return None;
            }
            let mut termination = protocol::termination(ending, detail as i32, self.step_limit)?;
            let end = position(cursor)?;
            if !self.collect(view.log.get(start..end)?) {
                termination = Termination::Limit(self.step_limit);
            }
            start = end;
            let ending = Ending {
                termination,
                returned: if termination == Termination::Returned { detail as u8 } else { 0 },
                memory_refused: flags & protocol::RESULT_MEMORY_REFUSED != 0,
                is_faulty: flags & protocol::RESULT_FAULTY != 0,
                ignores_input: flags & protocol::RESULT_IGNORED_INPUT != 0,
                is_dirty: flags & protocol::RESULT_DIRTY != 0,
                is_novel: flags & protocol::RESULT_NOVEL != 0,
                has_failed_call: flags & protocol::RESULT_FAILED_CALL != 0,
                extra_cost: Cost(extra_cost.into()),
            };
            if self.show(ending, each).is_break() {
                return Some(Drained::Dropped);
            }
        }
        if finished == count || view.report(Report::Started)? as usize <= finished {
            return Some(Drained::Idle);
        }
        let end = position(view.report(Report::Cursor)?)?;
        let within_limit = self.collect(view.log.get(start..end)?);
        Some(if within_limit { Drained::InRun } else { Drained::Overrun(self.step_limit) })
    }

    /// Shows the next run with the events that it has so far, since the target cannot end it.
    pub fn end_run(&mut self, ending: Ending, each: &mut Each<'_>) -> ControlFlow<()> {
        if self.is_done() { ControlFlow::Continue(()) } else { self.show(ending, each) }
    }

    /// Returns false if some events were past the step limit.
    #[inline]
    fn collect(&mut self, events: &[[AtomicU64; 3]]) -> bool {
        let room = self.max_events - self.collector.steps();
        let kept = &events[..room.min(events.len() as u64) as usize];
        self.collector.extend(kept.iter().map(|[head, left, right]| {
            let head = head.load(Relaxed);
            Event {
                outcome: Outcome(head as u32),
                context: (head >> 32) as u32,
                left: left.load(Relaxed),
                right: right.load(Relaxed),
            }
        }));
        kept.len() == events.len()
    }

    #[inline]
    fn show(&mut self, ending: Ending, each: &mut Each<'_>) -> ControlFlow<()> {
        let flow = match self.detail == Detail::None && self.segment_count == 0 {
            true => each(self.next, &self.collector.finish(ending)),
            false => self.show_with_details(ending, each),
        };
        self.collector.start(self.trace_limit);
        self.next += 1;
        self.counts.runs += 1;
        self.counts.dirty += u64::from(ending.is_dirty);
        flow
    }

    /// Shows a run of the replay build.
    fn show_with_details(&mut self, ending: Ending, each: &mut Each<'_>) -> ControlFlow<()> {
        let mut faults = self.faults.take((self.next - self.slice.inputs.start) as u32);
        let is_first =
            self.detail == Detail::Sampled && !std::mem::replace(&mut self.setup.is_shown, true);
        if is_first || self.detail == Detail::Thorough {
            faults.splice(..0, self.setup.faults.iter().cloned());
        }
        let mut segments = std::mem::take(&mut self.segments);
        segments.extend(&self.setup.segments);
        segments.retain(|&segment| segment < self.segment_count);
        segments.sort_unstable();
        segments.dedup();
        self.collector.add_earlier(&self.setup.outcomes);
        each(
            self.next,
            &Run { faults: &faults, segments: &segments, ..self.collector.finish(ending) },
        )
    }
}
