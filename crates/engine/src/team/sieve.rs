//! Runs another search's batches, and tells which of their inputs are worth its time.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use slalom_model::{Batch, ExecError, Executor, Outcome, Program, Run, Termination, Test};

use crate::Config;
use crate::full::Novelty;
use crate::keeper::Want;
use crate::knowledge::bytes_of;
use crate::probe::unseen_steps;

/// The result of a batch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sifted {
    /// How many of its inputs were run.
    pub runs: u32,
    /// The indices of those that showed something new, in order.
    pub news: Vec<u32>,
}

/// Judges runs as a search does, and keeps no input.
pub struct Sieve<'a> {
    config: &'a Config,
    novelty: Novelty,
    /// For each outcome, what the runs so far leave to be wished for.
    wanted: Vec<Want>,
    endings: FxHashSet<(Termination, Option<Outcome>)>,
}

impl<'a> Sieve<'a> {
    /// A sieve to which everything is new.
    pub fn new(program: &Program, config: &'a Config) -> Self {
        Self {
            config,
            novelty: Novelty::new(program, config),
            wanted: vec![Want::AnyRun; program.outcomes()],
            endings: FxHashSet::default(),
        }
    }

    /// Runs a batch, until its runs have cost `allowance` steps beside their events.
    pub fn sift(
        &mut self,
        executor: &mut dyn Executor,
        batch: &Batch,
        mut allowance: u64,
    ) -> Result<Sifted, ExecError> {
        let mut sifted = Sifted::default();
        executor.run(batch, &mut |index, run| {
            sifted.runs += 1;
            sifted.news.extend(self.is_news(run).then_some(index as u32));
            allowance = allowance.saturating_sub(unseen_steps(run));
            if allowance == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(sifted)
    }

    /// Runs a test of the suite, so that what it shows is no longer new.
    pub fn learn(&mut self, executor: &mut dyn Executor, test: &Test) -> Result<(), ExecError> {
        let mut batch = Batch::new(self.config.limits);
        batch.push(&bytes_of(test.values.iter().copied()), slalom_model::Tail::Stop);
        self.sift(executor, &batch, u64::MAX).map(drop)
    }

    fn is_news(&mut self, run: &Run<'_>) -> bool {
        self.novelty.scan(run.events);
        let termination = run.ending.termination;
        let mut is_news = !self.novelty.finds.is_empty();
        let left = Want::left_by(termination);
        let later = run.later_outcomes.iter().map(|(outcome, _)| outcome);
        for outcome in self.novelty.touched().iter().chain(later) {
            let wanted = &mut self.wanted[outcome.index()];
            is_news |= *wanted > left;
            *wanted = left.min(*wanted);
        }
        let ends_badly = termination.is_crash() || matches!(termination, Termination::Limit(_));
        (ends_badly && self.endings.insert((termination, run.last))) || is_news
    }
}
