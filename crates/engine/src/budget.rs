//! What a search has spent and gained, in all and for each of its parts.

use std::collections::BTreeMap;

use slalom_model::search::{Activation, Part};
use slalom_model::{Batch, Clock, Cost, Limit, Run, Termination};

use crate::report::Account;

/// What a run and a batch cost beside their events.
const RUN: Cost = Cost(40);
const BATCH: Cost = Cost(2_000);
/// What a fresh process costs.
pub(crate) const PROCESS: Cost = Cost(100_000);
/// What a run that hangs costs.
const HANG: Cost = Cost(2_000_000);

/// What a run has cost beside its events: a fork, say.
#[inline]
pub(crate) fn hidden_cost(run: &Run<'_>) -> Cost {
    let hung = run.ending.termination == Termination::Limit(Limit::Time);
    if hung { HANG } else { run.ending.extra_cost.min(Cost(1 << 30)) }
}

pub(crate) struct Budget {
    max_executions: u64,
    executions: u64,
    now: Clock,
    accounts: BTreeMap<Part, Account>,
}

impl Budget {
    pub fn new(max_executions: Option<u64>) -> Self {
        let max_executions = max_executions.unwrap_or(u64::MAX);
        Self { max_executions, executions: 0, now: Clock::default(), accounts: BTreeMap::new() }
    }

    pub fn now(&self) -> Clock {
        self.now
    }

    pub fn executions(&self) -> u64 {
        self.executions
    }

    pub fn executions_left(&self) -> u64 {
        self.max_executions.saturating_sub(self.executions)
    }

    pub fn charge(&mut self, executions: u64, cost: Cost) {
        self.executions += executions;
        self.now = self.now + cost;
    }

    /// Charges for sending a batch. Its runs are charged as they come back.
    pub fn charge_batch(&mut self, batch: &Batch) {
        self.charge(0, BATCH + Cost(batch.size() as u64 / 32));
    }

    #[inline]
    pub fn charge_run(&mut self, run: &Run<'_>) {
        self.executions += 1;
        self.charge_work(run);
    }

    /// Charges for a run that is not counted as an execution.
    #[inline]
    pub fn charge_work(&mut self, run: &Run<'_>) {
        self.charge(0, RUN + run.steps.into() + hidden_cost(run));
    }

    /// Adds an activation to its part's account.
    pub fn book(&mut self, activation: &Activation) {
        let Activation { part, executions, finds, .. } = *activation;
        self.accounts.entry(part).or_default().add(Account { activations: 1, executions, finds });
    }

    pub fn accounts(&self) -> &BTreeMap<Part, Account> {
        &self.accounts
    }
}

#[cfg(test)]
mod tests {
    use slalom_model::{Collector, Ending, Program};

    use super::*;

    #[test]
    fn a_run_costs_its_hidden_work_and_no_target_can_overflow_the_clock() {
        let program = Program::default();
        let (mut budget, mut collector) = (Budget::new(Some(2)), Collector::new(&program));
        let endings = [
            Termination::Returned.into(),
            Termination::Limit(Limit::Time).into(),
            Ending { extra_cost: Cost(u64::MAX), ..Termination::Returned.into() },
        ];
        let charged = endings.map(|ending| {
            let before = budget.now();
            collector.start(0);
            budget.charge_run(&collector.finish(ending));
            (budget.now() - before, budget.executions_left())
        });
        assert_eq!(charged, [(RUN, 1), (RUN + HANG, 0), (RUN + Cost(1 << 30), 0)]);
    }
}
