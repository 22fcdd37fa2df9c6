//! The runs that the replay build is asked about.

use rustc_hash::FxHashSet;
use slalom_model::{Fuel, Limit, Outcome, Program, Run, Termination, Value, bytes_of};

/// A test that ends by itself keeps its end unless that takes this many more values.
const SPARE_VALUES: usize = 256;

/// Which runs are wanted for an outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Want {
    None,
    /// Only a test that dies or hangs has it, and some validators lose such a test's coverage.
    /// Or only one that the fuzzer entry declines, which the corpus will lack.
    CleanRun,
    AnyRun,
}

impl Want {
    /// What is still wanted of the outcomes of a run that ended in this way.
    pub fn left_by(termination: Termination) -> Self {
        match termination {
            Termination::Limit(Limit::InputBytes) => Self::None,
            Termination::Signal(_) | Termination::Limit(_) | Termination::Declined => {
                Self::CleanRun
            }
            _ => Self::None,
        }
    }
}

/// A run of the events build that may add a goal, until the replay build has run its input.
#[derive(Debug)]
pub(crate) struct Candidate {
    pub(super) values: Vec<Value>,
    /// How many of the values were read before the last of the outcomes.
    pub(super) needed: usize,
    /// In order.
    pub(super) outcomes: Vec<Outcome>,
    pub(super) new_crash: bool,
    pub(super) termination: Termination,
    pub(super) steps: Fuel,
}

impl Candidate {
    pub fn input(&self) -> Vec<u8> {
        bytes_of(self.values.iter().copied())
    }

    pub fn steps(&self) -> Fuel {
        self.steps
    }

    /// Whether it was proposed for this outcome.
    pub fn is_for(&self, outcome: Outcome) -> bool {
        self.outcomes.binary_search(&outcome).is_ok()
    }

    /// Takes the values of another run, if that ends in the same way and has all of its outcomes.
    pub fn take_over(&mut self, program: &Program, run: &Run<'_>) -> bool {
        let shared: FxHashSet<_> = run.outcomes().filter(|&it| self.is_for(it)).collect();
        let is_as_good = run.ending.termination == self.termination
            && !run.ending.is_faulty
            && shared.len() == self.outcomes.len();
        if is_as_good {
            self.values = run.values(program).collect();
            (self.needed, self.steps) = (self.values.len(), run.steps);
        }
        is_as_good
    }

    /// The most values that a test of it can have.
    pub fn values(&self) -> usize {
        if self.new_crash { self.values.len() } else { self.length() }
    }

    /// How many values to keep. Cutting a test short ends it cleanly at its next read.
    pub(super) fn length(&self) -> usize {
        let cut_short = matches!(self.termination, Termination::Signal(_) | Termination::Limit(_))
            || self.values.len() > 2 * self.needed + SPARE_VALUES;
        if cut_short { self.needed.min(self.values.len()) } else { self.values.len() }
    }
}
