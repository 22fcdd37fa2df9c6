//! Keeps each bug once, with the smallest input that is known to show it.

use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use slalom_harness::Library;
use slalom_model::{Batch, Cost, Encoding, ExecError, Request, Tail, Value, bytes_of};

use crate::bug::{BRIEF_STEPS, Case};
use crate::minimise::minimise;
use crate::repair::{self, Precondition};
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
    /// The functions, if the inputs are sequences of their calls.
    library: Option<Arc<Library>>,
    preconditions: Vec<Precondition>,
    /// How often each bug has shown in a call of each function since it was found to be a misuse.
    misuses: HashMap<(String, Option<u32>), u32>,
    /// Called when a case is added, and when it gets a better input.
    save: Box<dyn FnMut(&Case) + 'a>,
}

impl<'a> BugStore<'a> {
    /// A store with no cases. With a `library`, it keeps only the bugs that are that library's fault.
    pub fn new(
        reproducer: Reproducer,
        library: Option<Arc<Library>>,
        save: impl FnMut(&Case) + 'a,
    ) -> Self {
        let (cases, former_ids, preconditions, misuses) = Default::default();
        Self {
            reproducer,
            cases,
            former_ids,
            library,
            preconditions,
            misuses,
            save: Box::new(save),
        }
    }

    /// The failures that were the caller's fault, one for each contract.
    pub fn preconditions(&self) -> &[Precondition] {
        &self.preconditions
    }

    /// Whether the sanitizers see something go wrong in a sequence, other than a known bug that leaves
    /// memory whole. Its test could fail in any other build.
    pub fn is_misuse(&mut self, bytes: &[u8]) -> Result<bool, ExecError> {
        if !self.reproducer.is_faulty(bytes)? {
            return Ok(false);
        }
        let trial =
            self.reproducer.run_briefly(Request { bytes, tail: Tail::Stop }, BRIEF_STEPS * 8)?;
        let ids: Vec<_> = trial.bugs.iter().map(|bug| bug.id.clone()).collect();
        let damages_memory = trial.bugs.iter().any(Bug::damages_memory);
        self.examine(trial, bytes)?;
        let is_known = |id: &String| self.cases.iter().any(|case| case.bug.id == *id);
        Ok(self.library.is_none() || damages_memory || !ids.iter().all(is_known))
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
        let trial =
            self.reproducer.run_briefly(Request { bytes, tail: Tail::Stop }, BRIEF_STEPS)?;
        self.examine(trial, bytes)
    }

    fn examine(&mut self, mut trial: Trial, bytes: &[u8]) -> Result<(), ExecError> {
        if trial.bugs.first().is_some_and(|bug| self.is_known_misuse(bug)) {
            return Ok(());
        }
        // Waiting for a hang is costly, so a run is believed to be in one that is known. A sequence
        // is waited for only once it has been judged.
        let is_unsure = |bug: &Bug| bug.is_cut_short() && self.is_improvement(bug, &trial);
        if self.library.is_none() && trial.bugs.iter().any(is_unsure) {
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
            if is_improvement
                && !self.is_known_misuse(&bug)
                && inspected.replace(index) != Some(index)
            {
                let mut trial =
                    self.reproducer.run_briefly(batch.get(index), bug.steps_to_show())?;
                trial.bugs.retain(|bug| !bug.is_cut_short());
                self.record_and_minimise(trial)?;
            }
        }
        Ok((runs, cost))
    }

    /// A bug, and the call that it shows in.
    fn key(&self, bug: &Bug) -> (String, Option<u32>) {
        let id = |name| self.library.as_ref()?.id(name);
        (bug.id.clone(), bug.stack.iter().rev().find_map(|frame| id(&frame.function)))
    }

    /// Whether a bug is taken for a misuse that has shown before. Other calls may come to the same
    /// place rightly, so it is judged again now and then.
    fn is_known_misuse(&mut self, bug: &Bug) -> bool {
        let key = self.key(bug);
        self.misuses.get_mut(&key).is_some_and(|count| {
            *count += 1;
            !count.is_power_of_two() || count.ilog2() % 2 == 1
        })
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
            let case =
                Case { bug: bug.clone(), values: trial.values.clone(), notes: trial.notes.clone() };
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

    /// Leaves of a sequence's trial its first new bug, with the calls that matter, if that is the
    /// library's fault. What follows a misuse means nothing.
    fn judge(&mut self, library: &Library, trial: Trial) -> Result<Trial, ExecError> {
        let Some(bug) = trial.bugs.iter().find(|bug| self.is_improvement(bug, &trial)).cloned()
        else {
            return Ok(Trial::default());
        };
        let (key, case) = (self.key(&bug), Case { bug, values: trial.values, notes: trial.notes });
        match repair::judge(&mut self.reproducer, library, &case, &self.preconditions)? {
            // So far the shorter sequence has only been seen to run for a while.
            Some((Case { bug, values, .. }, None)) if bug.is_cut_short() => {
                let mut trial =
                    self.reproducer.confirm(&bytes_of(values.into_iter()), Encoding::Bytes)?;
                trial.bugs.retain(|other| other.id == bug.id);
                if !trial.bugs.is_empty() {
                    return Ok(trial);
                }
            }
            Some((Case { bug, values, notes }, None)) => {
                return Ok(Trial { values, notes, bugs: vec![bug] });
            }
            Some((case, Some(contract)))
                if self.preconditions.iter().all(|it| it.contract != contract) =>
            {
                self.preconditions.push(Precondition { contract, case })
            }
            _ => {}
        }
        self.misuses.entry(key).or_insert(1);
        Ok(Trial::default())
    }

    fn record_and_minimise(&mut self, mut trial: Trial) -> Result<(), ExecError> {
        let (bug_count, library) = (trial.bugs.len(), self.library.clone());
        if let Some(library) = &library {
            trial = self.judge(library, trial)?;
        }
        for index in self.record(trial) {
            let processes = PROCESSES * FIRST_FEW as u64
                / (3 * index.saturating_sub(FIRST_FEW) + FIRST_FEW) as u64;
            let case = &mut self.cases[index];
            let budget = self.reproducer.process_cost(&case.bug) * processes;
            let before = case.clone();
            let result = minimise(&mut self.reproducer, case, bug_count, budget);
            if let Some(library) = library.as_ref().filter(|_| case.values != before.values)
                && !repair::still_holds(&mut self.reproducer, library, case).unwrap_or(false)
            {
                case.clone_from(&before);
            }
            if case.values != before.values {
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
