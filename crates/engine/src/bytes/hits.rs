//! How often a run has each outcome, for stages that ask what a change does to a run as a whole.

use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use slalom_model::search::Stop;
use slalom_model::{Batch, Event, Outcome, Program};

use super::parent::{Parent, run_with_checksums};
use crate::runner::Runner;

/// The hit counts of a run's decisions and entries.
#[derive(Clone, Default)]
pub(crate) struct Hits(FxHashMap<Outcome, usize>);

impl Hits {
    pub fn of(program: &Program, events: &[Event]) -> Self {
        let mut hits = Self::default();
        for event in events.iter().filter(|event| program.site(event.outcome).is_goal()) {
            *hits.0.entry(event.outcome).or_default() += 1;
        }
        hits
    }

    pub fn count(&self, outcome: Outcome) -> usize {
        self.0.get(&outcome).copied().unwrap_or(0)
    }

    /// Whether this run has every outcome that another has.
    pub fn has_outcomes_of(&self, other: &Self) -> bool {
        other.0.keys().all(|outcome| self.0.contains_key(outcome))
    }

    /// The outcomes that this run has had at least `more` times more than another, in order.
    pub fn beyond(&self, other: &Self, more: usize) -> Vec<Outcome> {
        let grown =
            self.0.iter().filter(|&(&outcome, &count)| count >= other.count(outcome) + more);
        let mut outcomes: Vec<_> = grown.map(|(&outcome, _)| outcome).collect();
        outcomes.sort_unstable();
        outcomes
    }
}

/// Gets the hits of a parent's variants, all from the same build. The counters build is far cheaper,
/// but lacks some outcomes, and its counts wrap.
#[derive(Clone, Copy)]
pub(crate) struct HitCounter<'a> {
    pub parent: &'a Parent,
    is_filtered: bool,
}

impl<'a> HitCounter<'a> {
    /// Also returns the parent's own hits.
    pub fn new(runner: &mut Runner<'_>, parent: &'a Parent) -> Result<(Self, Hits), Stop> {
        let counter = Self { parent, is_filtered: parent.can_filter(runner)? };
        let hits = match counter.is_filtered {
            true => counter.of_input(runner, &parent.input.bytes)?,
            false => Hits::of(runner.program(), &parent.events),
        };
        Ok((counter, hits))
    }

    pub fn of_input(self, runner: &mut Runner<'_>, input: &[u8]) -> Result<Hits, Stop> {
        let mut batch = self.parent.batch(runner, 0);
        batch.push(input, runner.fill());
        Ok(self.of_batch(runner, batch)?.pop().unwrap_or_default())
    }

    pub fn of_batch(self, runner: &mut Runner<'_>, mut batch: Batch) -> Result<Vec<Hits>, Stop> {
        let (program, mut all) = (runner.program(), vec![Hits::default(); batch.len()]);
        batch.lists_hits = self.is_filtered;
        if self.is_filtered {
            runner.run_on_counters(&batch, |index, run| {
                all[index].0.extend(run.events.iter().map(|it| (it.outcome, it.left as usize)));
            })?;
        } else {
            run_with_checksums(runner, &batch, &self.parent.checksums, |index, _, run| {
                all[index] = Hits::of(program, run.events);
                ControlFlow::Continue(())
            })?;
        }
        Ok(all)
    }
}
