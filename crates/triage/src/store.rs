//! Keeps each bug once, with the smallest input that is known to show it.

use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap};

use slalom_model::{Batch, Cost, Encoding, ExecError, Request, Tail, Value};

use crate::bug::{BRIEF_STEPS, Case};
use crate::minimise::minimise;
use crate::{Bug, Reproducer, Trial};

/// Minimising one of the first few findings may cost as much as this many processes.
const FIRST_FEW: usize = 8;
const PROCESSES: u64 = 600;

/// The bugs that have been confirmed.
pub struct BugStore<'a> {
    reproducer: Reproducer,
    cases: Vec<Case>,
    /// For each id, the former ids of all the runs that have shown it.
    former_ids: HashMap<String, BTreeSet<String>>,
    /// Called when a case is added, and when it gets a better input.
    save: Box<dyn FnMut(&Case) + 'a>,
}

impl<'a> BugStore<'a> {
    /// A store with no cases.
    pub fn new(reproducer: Reproducer, save: impl FnMut(&Case) + 'a) -> Self {
        Self { reproducer, cases: Vec::new(), former_ids: HashMap::new(), save: Box::new(save) }
    }

    /// The cases, in the order found.
    pub fn into_cases(mut self) -> Vec<Case> {
        for Case { bug, .. } in &mut self.cases {
            bug.former_ids.extend(self.former_ids.remove(&bug.id).unwrap_or_default());
        }
        self.cases
    }

    /// How many cases there are.
    pub fn count(&self) -> usize {
        self.cases.len()
    }

    /// The work so far, in steps.
    pub fn spent(&self) -> Cost {
        self.reproducer.spent()
    }

    /// Records what the encoded literals of an earlier finding show, without changing them.
    /// Returns all the bugs that they show, new or not.
    pub fn recall(&mut self, literals: &[u8]) -> Result<Vec<Bug>, ExecError> {
        let trial = self.reproducer.confirm(literals, Encoding::Literals)?;
        let shown = trial.bugs.clone();
        self.record(trial);
        Ok(shown)
    }

    /// Confirms, records and minimises what the bytes of some values show.
    pub fn inspect(&mut self, bytes: &[u8]) -> Result<(), ExecError> {
        let mut trial =
            self.reproducer.run_briefly(Request { bytes, tail: Tail::Stop }, BRIEF_STEPS)?;
        // Waiting for a hang is costly, so a run is believed to be in one that is known.
        if trial.bugs.iter().any(|bug| bug.is_cut_short() && self.is_improvement(bug, &trial)) {
            trial = self.reproducer.confirm(bytes, Encoding::Bytes)?;
        }
        self.record_and_minimise(trial)
    }

    /// Runs inputs quickly, and inspects those that seem to show something new. Returns how many
    /// were run, and the steps of those runs alone.
    pub fn screen(&mut self, batch: &Batch, allowance: Cost) -> Result<(usize, Cost), ExecError> {
        let before = self.spent();
        let (runs, reports) = self.reproducer.screen(batch, allowance)?;
        let cost = self.spent() - before;
        let mut inspected = None;
        for (index, bug) in reports {
            self.note_former_ids(&bug);
            // Only a thorough run shows how precise an ASan report is.
            let is_improvement = self.find(&bug).is_none_or(|case| {
                case.bug.precision().min(3) < bug.precision().min(3)
                    || is_much_shorter(batch.get(index).bytes.len(), case)
            });
            if is_improvement && inspected.replace(index) != Some(index) {
                let mut trial =
                    self.reproducer.run_briefly(batch.get(index), bug.steps_to_show())?;
                trial.bugs.retain(|bug| !bug.is_cut_short());
                self.record_and_minimise(trial)?;
            }
        }
        Ok((runs, cost))
    }

    fn note_former_ids(&mut self, bug: &Bug) {
        self.former_ids.entry(bug.id.clone()).or_default().extend(bug.former_ids.iter().cloned());
    }

    fn find(&self, bug: &Bug) -> Option<&Case> {
        self.cases.iter().find(|case| case.bug.id == bug.id)
    }

    /// Whether a trial's bug is new, or is shown better than by its case.
    fn is_improvement(&self, bug: &Bug, trial: &Trial) -> bool {
        self.find(bug).is_none_or(|case| match bug.precision().cmp(&case.bug.precision()) {
            Ordering::Equal => is_much_shorter(size_of(&trial.values), case),
            order => order.is_gt(),
        })
    }

    /// Returns the indices of the cases that are new or better.
    fn record(&mut self, trial: Trial) -> Vec<usize> {
        let mut changed = Vec::new();
        for bug in &trial.bugs {
            self.note_former_ids(bug);
            if !self.is_improvement(bug, &trial) {
                continue;
            }
            let case = Case { bug: bug.clone(), values: trial.values.clone() };
            (self.save)(&case);
            let earlier = self.cases.iter().position(|other| other.bug.id == bug.id);
            changed.push(earlier.unwrap_or(self.cases.len()));
            match earlier {
                Some(index) => self.cases[index] = case,
                None => self.cases.push(case),
            }
        }
        changed
    }

    fn record_and_minimise(&mut self, trial: Trial) -> Result<(), ExecError> {
        let bug_count = trial.bugs.len();
        for index in self.record(trial) {
            let processes = PROCESSES * FIRST_FEW as u64
                / (3 * index.saturating_sub(FIRST_FEW) + FIRST_FEW) as u64;
            let case = &mut self.cases[index];
            let budget = self.reproducer.process_cost(&case.bug) * processes;
            let before = case.values.clone();
            let result = minimise(&mut self.reproducer, case, bug_count, budget);
            if case.values != before {
                (self.save)(case);
            }
            match result {
                // The case is recorded, so nothing is lost.
                Err(ExecError::Interrupted) => break,
                result => result?,
            }
        }
        Ok(())
    }
}

fn size_of(values: &[Value]) -> usize {
    values.iter().map(|value| value.ty.size()).sum()
}

/// Behind a checksum, minimising gets nowhere. The search may come up with a shorter input.
fn is_much_shorter(size: usize, case: &Case) -> bool {
    4 * size < 3 * size_of(&case.values)
}
