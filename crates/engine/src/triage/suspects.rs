//! The inputs that wait for triage.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use slalom_model::{Event, Limit, Program, Run, Termination, bytes_of};

/// The most suspects that wait with one way of ending.
const MAX_WAITING: usize = 256;
/// The most input bytes that wait in one queue.
pub(super) const MAX_BYTES: usize = 32 << 20;
/// The longest cycle of events that is recognised.
const MAX_PERIOD: usize = 64;

/// An input whose run did not end well.
pub(super) struct Suspect {
    pub input: Vec<u8>,
    pub termination: Termination,
    /// Whether it is a test or the first to end so, and not one more of many.
    pub is_likely: bool,
}

/// A sample of the runs that did not end well.
pub(super) struct Suspects {
    /// Whether the first crashes at a place are wanted, and not left to the tests that they become.
    takes_all: bool,
    /// Runs that died, that aborted, and that hit a limit. The likeliest come first.
    queues: [VecDeque<Suspect>; 3],
    /// Whether a likely one has come since the last look.
    alert: bool,
    /// For each outcome, how many runs crashed after it, were cut after it, and went round in
    /// a circle through it.
    endings: Vec<[u32; 3]>,
    /// For a hash of their paths, how many runs went wrong without a crash.
    hidden_faults: FxHashMap<u64, u32>,
}

impl Suspects {
    pub fn new(program: &Program, sanitizes: bool) -> Self {
        let (queues, hidden_faults) = Default::default();
        let endings = vec![[0; 3]; program.outcomes() + 1];
        let takes_all = sanitizes || !program.calls.is_empty();
        Self { takes_all, queues, alert: false, endings, hidden_faults }
    }

    pub fn queues(&self) -> &[VecDeque<Suspect>] {
        &self.queues
    }

    /// Drops the first of a queue.
    pub fn pop(&mut self, queue: usize) {
        self.queues[queue].pop_front();
    }

    pub fn take_alert(&mut self) -> bool {
        std::mem::take(&mut self.alert)
    }

    /// Takes a run of the events build. Endings that come in numbers are only sampled.
    #[inline]
    pub fn see_run(&mut self, program: &Program, run: &Run<'_>) {
        if run.ending.is_faulty && !run.ending.termination.is_crash() {
            self.sample_hidden_fault(program, run);
        } else if queue_of(run.ending.termination).is_some() {
            self.sample(program, run);
        }
    }

    /// Takes a run in which something went wrong, though it did not end in a crash.
    fn sample_hidden_fault(&mut self, program: &Program, run: &Run<'_>) {
        // Such a run goes on past its fault, so its whole path stands for the place.
        let path = run.outcomes().fold(0u64, |bits, outcome| bits | 1 << (outcome.0 % 61));
        let count =
            self.hidden_faults.entry(path.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56).or_default();
        *count = count.saturating_add(1);
        if count.is_power_of_two() {
            let is_first = *count == 1;
            self.add(Termination::Aborted, is_first, || bytes_of(run.values(program)));
        }
    }

    fn sample(&mut self, program: &Program, run: &Run<'_>) {
        let termination = run.ending.termination;
        let is_stuck = termination == Termination::Limit(Limit::Trace) && repeats(run.events);
        let counts = &mut self.endings[run.last.map_or(0, |last| last.index() + 1)];
        let count = &mut counts[usize::from(!termination.is_crash()) + usize::from(is_stuck)];
        *count = count.saturating_add(1);
        let is_due = match termination {
            // The first crash at a place becomes a test, unless only the events build has it.
            Termination::Aborted => self.takes_all && count.is_power_of_two(),
            Termination::Signal(_) => count.is_power_of_two() && (self.takes_all || *count > 8),
            // Nearly all of these would have ended soon, so it takes many to find one that does not.
            Termination::Limit(Limit::Trace) if !is_stuck => count.isqrt().pow(2) == *count,
            _ => count.is_power_of_two(),
        };
        if is_due {
            let is_likely = is_stuck || termination != Termination::Limit(Limit::Trace);
            let is_first = *count == 1;
            self.add(termination, is_likely && is_first, || bytes_of(run.values(program)));
        }
    }

    /// Queues an input whose run did not end well.
    pub fn add(
        &mut self,
        termination: Termination,
        is_likely: bool,
        input: impl FnOnce() -> Vec<u8>,
    ) {
        let Some(queue) = queue_of(termination).map(|index| &mut self.queues[index]) else {
            return;
        };
        let bytes: usize = queue.iter().map(|suspect| suspect.input.len()).sum();
        if queue.len() >= MAX_WAITING || bytes > MAX_BYTES {
            if !is_likely {
                return;
            }
            queue.pop_back();
        }
        let suspect = Suspect { input: input(), termination, is_likely };
        if is_likely {
            queue.push_front(suspect);
            self.alert = true;
        } else {
            queue.push_back(suspect);
        }
    }
}

#[inline]
fn queue_of(termination: Termination) -> Option<usize> {
    match termination {
        Termination::Signal(_) => Some(0),
        Termination::Aborted => Some(1),
        Termination::Limit(limit) if limit != Limit::InputBytes => Some(2),
        _ => None,
    }
}

/// Whether the second half of a trace seems to be one cycle of events, operands and all.
fn repeats(events: &[Event]) -> bool {
    let Some((last, earlier)) = events.split_last() else { return false };
    let Some(gap) = earlier.iter().rev().take(MAX_PERIOD).position(|event| event == last) else {
        return false;
    };
    let period = gap + 1;
    let start = events.len() - (events.len() / 2).min(4 * MAX_PERIOD);
    start >= period && (start..events.len()).rev().all(|at| events[at] == events[at - period])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_is_stuck_only_if_its_operands_repeat() {
        let events = |left: fn(u64) -> u64| -> Vec<_> {
            (0..100).map(|at| Event { left: left(at), ..Event::default() }).collect()
        };
        assert!(repeats(&events(|at| at % 3)));
        assert!(!repeats(&events(|at| at)));
        assert!(!repeats(&events(|at| if at % 2 == 1 { 7 } else { at })));
    }
}
