//! All the tests that there are to choose from, and what is known of each mutant.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use slalom_model::ExecError;

use crate::Fate;
use crate::runner::Runner;
use crate::test::Test;

/// With how many tests a mutant is run before the others have had as many.
const ROUNDS: [u32; 4] = [2, 16, 128, u32::MAX];

#[derive(Clone, Default)]
pub struct Mutant {
    pub is_caught: bool,
    /// How often it has been run.
    pub runs: u32,
    /// The tests in which it computes something else.
    pub infects: Vec<usize>,
    /// Whether one of those has no failed call, which would hide that.
    pub infects_success: bool,
    /// The mutants on its line, by their index among the lines.
    line: usize,
}

pub struct Pool {
    pub tests: Vec<Test>,
    pub mutants: Vec<Mutant>,
    /// For each line that has mutants, the tests that are known to run it.
    lines: Vec<Vec<usize>>,
    by_input: FxHashMap<Vec<u8>, usize>,
}

impl Pool {
    pub fn new(runner: &Runner<'_>) -> Self {
        let mut lines = BTreeMap::new();
        let mutant = |mutant: &slalom_model::Mutant| {
            let count = lines.len();
            Mutant {
                line: *lines.entry((mutant.location.file, mutant.location.line)).or_insert(count),
                ..Mutant::default()
            }
        };
        let mutants = runner.program.mutants[..runner.mutants()].iter().map(mutant).collect();
        Self {
            tests: Vec::new(),
            mutants,
            lines: vec![Vec::new(); lines.len()],
            by_input: FxHashMap::default(),
        }
    }

    /// Adds the test of an input, unless it cannot be exported. Returns its index.
    pub fn admit(
        &mut self,
        runner: &mut Runner<'_>,
        bytes: &[u8],
    ) -> Result<Option<usize>, ExecError> {
        let run = runner.original(bytes, None)?;
        if let Some(&index) = self.by_input.get(&run.input.bytes) {
            return Ok(Some(index));
        }
        let Some(mut test) = Test::new(runner, &run) else { return Ok(None) };
        // Where the budget is too small for this, the check of the exported file stands in.
        if runner.has_budget(2.0) {
            test.check(runner)?;
        }
        Ok(Some(self.add(test)))
    }

    pub fn add(&mut self, test: Test) -> usize {
        let index = self.tests.len();
        for own in test.untried.iter().copied().chain(test.caught()) {
            let mutant = &mut self.mutants[own as usize];
            mutant.infects.push(index);
            mutant.infects_success |= !test.has_failed_call;
        }
        for &own in &test.reached {
            let tests = &mut self.lines[self.mutants[own as usize].line];
            if tests.last() != Some(&index) {
                tests.push(index);
            }
        }
        test.caught().for_each(|own| self.mutants[own as usize].is_caught = true);
        self.by_input.insert(test.input.bytes.clone(), index);
        self.tests.push(test);
        index
    }

    /// The tests that run a mutant's line.
    pub fn reaching(&self, mutant: u32) -> &[usize] {
        &self.lines[self.mutants[mutant as usize].line]
    }

    fn run(&mut self, runner: &mut Runner<'_>, test: usize, mutant: u32) -> Result<(), ExecError> {
        let is_caught = self.tests[test].catches(runner, mutant)?;
        let mutant = &mut self.mutants[mutant as usize];
        (mutant.is_caught, mutant.runs) = (mutant.is_caught || is_caught, mutant.runs + 1);
        Ok(())
    }

    /// The tests, from the shortest.
    fn by_length(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.tests.len()).collect();
        order.sort_by_key(|&index| (self.tests[index].lines, self.tests[index].steps));
        order
    }

    /// Runs each mutant until a test catches it, while less than `share` of the budget is spent. The
    /// tests that stay in any case come `first`.
    pub fn look_for_kills(
        &mut self,
        runner: &mut Runner<'_>,
        first: &[usize],
        share: f64,
    ) -> Result<(), ExecError> {
        let all = self.by_length();
        for (order, most) in
            [first, &all].into_iter().flat_map(|order| ROUNDS.map(|most| (order, most)))
        {
            for &test in order {
                for mutant in self.tests[test].untried.clone() {
                    let Mutant { is_caught, runs, .. } = self.mutants[mutant as usize];
                    if !is_caught && runs < most && runner.has_budget(share) {
                        self.run(runner, test, mutant)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Finds which further tests catch the mutants that are caught, so that fewer tests will do.
    pub fn complete(&mut self, runner: &mut Runner<'_>, share: f64) -> Result<(), ExecError> {
        let mut order = self.by_length();
        // Those that have caught something are the likeliest to be chosen.
        order.sort_by_key(|&index| self.tests[index].caught().next().is_none());
        order.into_iter().try_for_each(|test| self.complete_one(runner, test, share))
    }

    pub fn complete_one(
        &mut self,
        runner: &mut Runner<'_>,
        test: usize,
        share: f64,
    ) -> Result<(), ExecError> {
        for mutant in self.tests[test].untried.clone() {
            if self.mutants[mutant as usize].is_caught && runner.has_budget(share) {
                self.run(runner, test, mutant)?;
            }
        }
        Ok(())
    }

    pub fn fates(&self, chosen: &[usize]) -> Vec<Fate> {
        let caught: BTreeSet<_> =
            chosen.iter().flat_map(|&index| self.tests[index].caught()).collect();
        let fate = |(index, mutant): (u32, &Mutant)| match () {
            _ if caught.contains(&index) => Fate::Caught,
            _ if mutant.runs == 0 && !mutant.infects.is_empty() => Fate::Untried,
            _ if self.reaching(index).is_empty() => Fate::Unreached,
            _ => Fate::Survived,
        };
        (0..).zip(&self.mutants).map(fate).collect()
    }
}
