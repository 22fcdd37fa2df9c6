//! Decides which runs may add a goal, and has a fresh process confirm them.
//!
//! The fast build is never trusted: only what the witness reaches counts.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use rustc_hash::FxHashSet;
use slalom_model::{
    Encoding, ExecError, Executor, Goal, Limit, Limits, Outcome, Program, Run, SiteKind,
    Termination, Test, Value,
};

use crate::inspector::Suspects;
use crate::knowledge::bytes_of;
use crate::{Crash, Progress, Witness};

/// How often a goal is put to the witness before it is given up.
const MAX_ATTEMPTS: u8 = 10;
/// How many of the first tests are run twice, to see whether the program is deterministic.
const DOUBLE_CHECKS: usize = 12;
/// A test that ends by itself keeps its end unless that takes this many more values.
const SPARE_VALUES: usize = 256;
/// The most values in a test. A longer one could not be replayed from its file.
const MAX_VALUES: usize = 5_000_000;

/// Which runs are wanted for an outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Want {
    None,
    /// Only a test that dies or hangs has it, and some validators lose such a test's coverage.
    CleanRun,
    AnyRun,
}

impl Want {
    /// What is still wanted of the outcomes of a run that ended in this way.
    pub fn left_by(termination: Termination) -> Self {
        match termination {
            Termination::Limit(Limit::InputBytes) => Self::None,
            Termination::Signal(_) | Termination::Limit(_) => Self::CleanRun,
            _ => Self::None,
        }
    }
}

/// A run's claim to have found something, waiting for the witness.
#[derive(Debug)]
pub(crate) struct Claim {
    values: Vec<Value>,
    /// How many of the values were read before the last of the outcomes.
    needed: usize,
    outcomes: Vec<Outcome>,
    new_crash: bool,
    termination: Termination,
    steps: u64,
}

impl Claim {
    /// The most values that a test of this claim can have.
    pub fn values(&self) -> usize {
        if self.new_crash { self.values.len() } else { self.length() }
    }

    /// How many values to keep. Cutting a test short ends it cleanly at its next read.
    fn length(&self) -> usize {
        let cut_short = matches!(self.termination, Termination::Signal(_) | Termination::Limit(_))
            || self.values.len() > 2 * self.needed + SPARE_VALUES;
        if cut_short { self.needed.min(self.values.len()) } else { self.values.len() }
    }
}

/// The goals that are confirmed and those that are wanted.
pub(crate) struct Keeper<'a> {
    program: &'a Program,
    witness: Witness<'a>,
    /// For each outcome; `None` while a claim on it waits, and for a time after one has failed.
    wanted: Vec<Want>,
    /// For each outcome, what the tests so far leave to be wished for.
    missing: Vec<Want>,
    failures: Vec<u8>,
    /// Failed outcomes, by the number of executions at which they are wanted again.
    retries: BinaryHeap<Reverse<(u64, Outcome)>>,
    crashes_claimed: FxHashSet<(Termination, Option<Outcome>)>,
    crashes_confirmed: FxHashSet<Goal>,
    /// The decisions' outcomes that no test has.
    pub open_goals: usize,
    /// The branch edges, and the calls of `reach_error`, that no test has.
    pub open_branches: usize,
    pub open_errors: usize,
    pub crashes: Vec<Crash>,
    pub progress: Progress,
    pub error_reached: bool,
    pub nondeterministic: bool,
    pub suspects: Suspects,
}

impl<'a> Keeper<'a> {
    pub fn new(program: &'a Program, witness: &'a mut dyn Executor, limits: Limits) -> Self {
        let want = |is_goal| if is_goal { Want::AnyRun } else { Want::None };
        let missing: Vec<_> = (program.sites.iter())
            .flat_map(|site| {
                [site.is_decision() || site.kind == SiteKind::Error, site.is_decision()]
            })
            .map(want)
            .collect();
        Self {
            program,
            witness: Witness::new(program, witness, limits),
            wanted: missing.clone(),
            missing,
            failures: vec![0; program.outcomes()],
            retries: BinaryHeap::new(),
            crashes_claimed: FxHashSet::default(),
            crashes_confirmed: FxHashSet::default(),
            open_goals: 2 * program.sites.iter().filter(|site| site.is_decision()).count(),
            open_branches: program.branches(),
            open_errors: program.sites.iter().filter(|site| site.kind == SiteKind::Error).count(),
            crashes: Vec::new(),
            progress: Progress::default(),
            error_reached: false,
            nondeterministic: false,
            suspects: Suspects::default(),
        }
    }

    /// Gives the witness no more than this time for a short run.
    pub fn limit_time(&mut self, time: Duration) {
        self.witness.limits.time = self.witness.limits.time.min(time);
    }

    /// Whether no test reaches `outcome`, though it is a goal.
    pub fn lacks(&self, outcome: Outcome) -> bool {
        self.missing[outcome.index()] == Want::AnyRun
    }

    /// The branch edges that the fast build reached and the witness did not.
    pub fn unconfirmed_branches(&self) -> usize {
        let outcomes = (0..self.failures.len() as u32).map(Outcome);
        let failed =
            outcomes.filter(|&outcome| self.failures[outcome.index()] > 0 && self.lacks(outcome));
        failed.filter(|&outcome| self.program.is_branch(outcome)).count()
    }

    /// The claim of a run that may add a goal. `candidates` has every outcome that can be new.
    #[inline]
    pub fn claim(
        &mut self,
        run: &Run<'_>,
        mut candidates: impl Iterator<Item = Outcome>,
    ) -> Option<Claim> {
        let termination = run.ending.termination;
        let left = Want::left_by(termination);
        let new_crash =
            termination.is_crash() && self.crashes_claimed.insert((termination, run.last));
        let new = candidates.any(|outcome| self.wanted[outcome.index()] > left);
        (new || new_crash).then(|| self.stake(run, new_crash))
    }

    /// The claim of a run, whatever it shows.
    #[cold]
    pub fn stake(&mut self, run: &Run<'_>, new_crash: bool) -> Claim {
        let termination = run.ending.termination;
        let left = Want::left_by(termination);
        let (mut values, mut outcomes, mut needed) = (Vec::new(), Vec::new(), 0);
        let mut see = |outcome: Outcome, read: usize| {
            if self.wanted[outcome.index()] > left {
                self.wanted[outcome.index()] = Want::None;
                outcomes.push(outcome);
                needed = read;
            }
        };
        for event in run.events {
            values.extend(event.value(self.program));
            see(event.outcome, values.len());
        }
        for &(outcome, read) in run.later_outcomes {
            see(outcome, values.len() + read as usize);
        }
        values.extend_from_slice(run.later_values);
        values.truncate(MAX_VALUES);
        Claim { values, needed, outcomes, new_crash, termination, steps: run.steps }
    }

    /// Puts a claim to the witness, and adds the tests that come of it to `tests`.
    pub fn confirm(
        &mut self,
        claim: &Claim,
        executions: u64,
        tests: &mut Vec<Test>,
    ) -> Result<(), ExecError> {
        let steps = self.witness.room_for(claim.steps);
        let mut lengths = vec![claim.length(), claim.values()];
        lengths.dedup();
        for length in lengths {
            let bytes = bytes_of(claim.values[..length].iter().copied());
            let (test, path) = self.replay(&bytes, Encoding::Bytes, steps)?;
            let doubtful = claim
                .outcomes
                .iter()
                .any(|&outcome| test.goals.binary_search(&Goal::Reach(outcome)).is_err());
            let timed_out = test.termination == Termination::Limit(Limit::Time);
            if (doubtful || self.progress.tests < DOUBLE_CHECKS)
                && !self.nondeterministic
                && !timed_out
            {
                self.nondeterministic = self.replay(&bytes, Encoding::Bytes, steps)?.1 != path;
            }
            tests.extend(self.accept(test));
        }
        for &outcome in &claim.outcomes {
            self.close_claim(outcome, Want::left_by(claim.termination), executions);
        }
        Ok(())
    }

    /// Drops a claim untried. Other runs may claim its outcomes.
    pub fn withdraw(&mut self, claim: &Claim) {
        for outcome in &claim.outcomes {
            self.wanted[outcome.index()] = self.missing[outcome.index()];
        }
    }

    /// Wants an outcome again: at once if the claim gave what it promised, else after a while.
    fn close_claim(&mut self, outcome: Outcome, promised: Want, executions: u64) {
        let index = outcome.index();
        if self.missing[index] <= promised {
            self.wanted[index] = self.missing[index];
            return;
        }
        self.failures[index] = self.failures[index].saturating_add(1);
        if self.failures[index] < MAX_ATTEMPTS {
            self.retries.push(Reverse((executions + (4 << (2 * self.failures[index])), outcome)));
        }
    }

    /// Wants the failed outcomes again whose wait is over.
    pub fn renew(&mut self, executions: u64) {
        while let Some(&Reverse((due, outcome))) = self.retries.peek()
            && due <= executions
        {
            self.retries.pop();
            self.wanted[outcome.index()] = self.missing[outcome.index()];
        }
    }

    /// Runs an input on the witness. Returns it as a test, with a hash of its path.
    pub fn replay(
        &mut self,
        bytes: &[u8],
        encoding: Encoding,
        steps: u64,
    ) -> Result<(Test, u64), ExecError> {
        let result = self.witness.run(bytes, encoding, steps, false)?;
        // A seed may show a bug though it adds nothing to the suite.
        if encoding == Encoding::Literals {
            self.suspects.see_test(&result.0);
        }
        Ok(result)
    }

    /// Runs an input on the witness with a stack that has been used. Its goals do not count.
    pub fn replay_on_used_stack(&mut self, bytes: &[u8], steps: u64) -> Result<Test, ExecError> {
        Ok(self.witness.run(bytes, Encoding::Bytes, steps, true)?.0)
    }

    /// Counts a confirmed test's goals. Returns it if it adds to the suite.
    pub fn accept(&mut self, test: Test) -> Option<Test> {
        let left = Want::left_by(test.termination);
        let mut adds = self.progress.tests == 0;
        for &goal in &test.goals {
            match goal {
                Goal::Reach(outcome) if self.missing[outcome.index()] > left => {
                    if self.lacks(outcome) {
                        let site = self.program.site(outcome);
                        self.progress.branches += usize::from(self.program.is_branch(outcome));
                        self.progress.booleans += usize::from(site.is_boolean());
                        self.open_goals -= usize::from(site.is_decision());
                        self.open_branches -= usize::from(self.program.is_branch(outcome));
                        self.open_errors -= usize::from(site.kind == SiteKind::Error);
                    }
                    self.missing[outcome.index()] = left;
                    self.wanted[outcome.index()] = self.wanted[outcome.index()].min(left);
                    adds = true;
                }
                Goal::Crash(termination, last) if self.crashes_confirmed.insert(goal) => {
                    let site = last.map(Outcome::site);
                    self.crashes.push(Crash {
                        goal,
                        termination,
                        site,
                        after_error: test.reaches_error,
                    });
                    self.progress.crashes += 1;
                    adds = true;
                }
                _ => {}
            }
        }
        self.error_reached |= test.reaches_error;
        self.progress.tests += usize::from(adds);
        adds.then_some(test).inspect(|test| self.suspects.see_test(test))
    }
}
