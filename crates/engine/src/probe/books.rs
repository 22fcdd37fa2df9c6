//! Books executions and finds under the part that made them, and reports on the search.

use slalom_model::SiteId;

use super::{Probe, Stop};
use crate::knowledge::Knowledge;
use crate::{Account, Activation, Part, Report, SearchError, StopReason, Verdict};

/// The executions and finds at the start of an activation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spent {
    pub executions: u64,
    pub finds: u64,
}

impl Probe<'_> {
    /// Counts what follows under `part`.
    pub fn begin(&mut self, part: Part) -> Spent {
        self.part = Some(part);
        self.spent()
    }

    fn spent(&self) -> Spent {
        Spent { executions: self.executions, finds: self.known.keeper.progress.tests as u64 }
    }

    /// The executions and finds since `start`.
    pub fn since(&self, start: Spent) -> Spent {
        let now = self.spent();
        Spent { executions: now.executions - start.executions, finds: now.finds - start.finds }
    }

    /// Books an activation that has ended.
    pub fn book(
        &mut self,
        part: Part,
        site: Option<SiteId>,
        spent: Spent,
        verdict: Verdict,
    ) -> Result<(), Stop> {
        let Spent { executions, finds } = spent;
        self.accounts.entry(part).or_default().add(Account { activations: 1, executions, finds });
        let activation = Activation { part, site, executions, finds, verdict };
        self.host.record(&activation).map_err(|error| Stop::Error(SearchError::Host(error)))
    }

    /// Runs `work` as one activation of `part`.
    pub fn activate(
        &mut self,
        part: Part,
        site: Option<SiteId>,
        work: impl FnOnce(&mut Self) -> Result<Verdict, Stop>,
    ) -> Result<Verdict, Stop> {
        let start = self.begin(part);
        let result = work(self);
        self.book(
            part,
            site,
            self.since(start),
            *result.as_ref().unwrap_or(&Verdict::Interrupted),
        )?;
        result
    }

    pub fn into_report(self, stop_reason: StopReason) -> Report {
        let limits_hit = self.known.limits_hit();
        let Knowledge { keeper, read_input, .. } = self.known;
        let covered = keeper.open_branches == 0;
        Report {
            progress: crate::Progress {
                executions: self.executions,
                part: None,
                ..keeper.progress
            },
            stop_reason: if covered && stop_reason == StopReason::Exhausted {
                StopReason::Covered
            } else {
                stop_reason
            },
            accounts: self.accounts,
            limits_hit,
            error_reached: keeper.error_reached,
            read_input,
            seeds_replayed: self.seeds_replayed,
            unconfirmed_branches: keeper.unconfirmed_branches(),
            nondeterministic: keeper.nondeterministic,
            obstacles: self.obstacles.list(|outcome| keeper.lacks(outcome)),
            crashes: keeper.crashes,
        }
    }
}
