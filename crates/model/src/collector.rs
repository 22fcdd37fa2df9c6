//! Turns a stream of untrusted events into a [`Run`].

use crate::{Ending, Event, Fuel, Outcome, Program, Run, SiteKind, Value, ValueType};

/// The most values that are kept past the trace limit, whatever a target claims to have read.
const MAX_LATER_VALUES: usize = 1 << 25;
/// The outcome of a note, and the most that are kept.
const NOTE: Outcome = Outcome(u32::MAX);
const MAX_NOTES: usize = 1 << 20;

/// Gathers one run's events, which may arrive in pieces, and drops those that name no site.
#[derive(Debug)]
pub struct Collector {
    /// For each outcome, the type that it reads.
    reads: Vec<Option<ValueType>>,
    /// For each outcome, whether it is in `later_outcomes`.
    seen_later: Vec<bool>,
    trace_limit: usize,
    events: Vec<Event>,
    later_outcomes: Vec<(Outcome, u32)>,
    later_values: Vec<Value>,
    notes: Vec<Event>,
    last: Option<Outcome>,
    steps: u64,
}

impl Collector {
    /// A collector for runs of `program`.
    pub fn new(program: &Program) -> Self {
        let types = program.sites.iter().map(|site| match site.kind {
            SiteKind::Read { ty, .. } => Some(ty),
            _ => None,
        });
        Self {
            reads: types.flat_map(|ty| [ty, ty]).collect(),
            seen_later: vec![false; program.outcomes()],
            trace_limit: 0,
            events: Vec::new(),
            later_outcomes: Vec::new(),
            later_values: Vec::new(),
            notes: Vec::new(),
            last: None,
            steps: 0,
        }
    }

    /// Forgets the last run, and starts one that keeps `trace_limit` events in order.
    #[inline]
    pub fn start(&mut self, trace_limit: u32) {
        for (outcome, _) in self.later_outcomes.drain(..) {
            self.seen_later[outcome.index()] = false;
        }
        self.trace_limit = trace_limit as usize;
        self.events.clear();
        self.later_values.clear();
        self.notes.clear();
        self.last = None;
        self.steps = 0;
    }

    /// Adds the run's next events.
    #[inline]
    pub fn extend(&mut self, mut events: impl ExactSizeIterator<Item = Event>) {
        self.steps += events.len() as u64;
        let (start, outcomes) = (self.events.len(), self.reads.len());
        let mut highest = 0;
        // Once an event has been left out of the trace, so are all that follow.
        let room = if self.later_outcomes.is_empty() { self.trace_limit - start } else { 0 };
        let traced = events.by_ref().take(room);
        #[allow(
            clippy::manual_inspect,
            reason = "`map` keeps the length exact, which spares a check for each event"
        )]
        self.events.extend(traced.map(|event| {
            highest = highest.max(event.outcome.index());
            event
        }));
        if highest >= outcomes {
            let notes = self.events[start..].iter().filter(|event| event.outcome == NOTE);
            self.notes.extend(notes.take(MAX_NOTES - self.notes.len()));
            self.events.retain(|event| event.outcome.index() < outcomes);
        }
        if self.events.len() > start {
            self.last = self.events.last().map(|event| event.outcome);
        }
        for event in events {
            self.add_later(event);
        }
    }

    #[inline]
    fn add_later(&mut self, event: Event) {
        let Some(seen) = self.seen_later.get_mut(event.outcome.index()) else {
            let is_kept = event.outcome == NOTE && self.notes.len() < MAX_NOTES;
            return self.notes.extend(is_kept.then_some(event));
        };
        if !*seen {
            *seen = true;
            self.later_outcomes.push((event.outcome, self.later_values.len() as u32));
        }
        if let Some(ty) = self.reads[event.outcome.index()]
            && self.later_values.len() < MAX_LATER_VALUES
        {
            let bits = u128::from(event.right) << 64 | u128::from(event.left);
            self.later_values.push(Value::new(ty, bits));
        }
        self.last = Some(event.outcome);
    }

    /// Adds outcomes that came before the run and its first read.
    pub fn add_earlier(&mut self, outcomes: &[Outcome]) {
        for &outcome in outcomes {
            if let Some(seen @ false) = self.seen_later.get_mut(outcome.index()) {
                *seen = true;
                self.later_outcomes.push((outcome, 0));
            }
        }
    }

    /// The number of events so far.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The run that the events make.
    #[inline]
    pub fn finish(&self, ending: Ending) -> Run<'_> {
        Run {
            events: &self.events,
            later_outcomes: &self.later_outcomes,
            later_values: &self.later_values,
            last: self.last,
            steps: Fuel(self.steps),
            ending,
            faults: &[],
            segments: &[],
            notes: &self.notes,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Location, Site, Termination};

    #[test]
    fn events_past_the_limit_are_summarised_and_unknown_sites_dropped() {
        let site = |kind| Site {
            kind,
            location: Location::default(),
            after_xor: false,
            branches: [false; 2],
        };
        let read = SiteKind::Read { ty: ValueType::U8, reader: 0 };
        let program =
            Program { sites: vec![site(read), site(SiteKind::Branch)], ..Program::default() };
        let event = |outcome, left| Event { outcome: Outcome(outcome), left, ..Event::default() };
        let mut collector = Collector::new(&program);
        collector.start(2);
        collector.extend([event(0, 7), event(99, 0)].into_iter());
        collector
            .extend([event(2, 0), event(0, 8), event(3, 0), event(4, 0), event(3, 0)].into_iter());
        let run = collector.finish(Termination::Returned.into());
        assert_eq!(run.events, [event(0, 7), event(2, 0)]);
        assert_eq!(run.later_outcomes, [(Outcome(0), 0), (Outcome(3), 1)]);
        assert_eq!(run.values(&program).map(|value| value.bits).collect::<Vec<_>>(), [7, 8]);
        assert_eq!((run.last, run.steps), (Some(Outcome(3)), Fuel(7)));
    }
}
