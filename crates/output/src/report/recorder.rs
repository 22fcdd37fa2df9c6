//! Follows a search, and makes the data file when it ends.

use std::mem;
use std::path::Path;
use std::time::Instant;

use fixedbitset::FixedBitSet;
use slalom_model::mcdc::Pairs;
use slalom_model::{self as model, Goal, Outcome, Program};

use super::analysis::places_of_findings;
use super::data::{Data, InputPart, Invocation, Obstacle, Role, Site, Test, VERSION};
use super::decisions::{self, Mcdc};
use super::sources::Sources;
use super::statements::Tally;
use crate::text::shortened;

/// The most characters of a test's input that are kept.
const INPUT_LENGTH: usize = 1000;

const SOURCE_ENDINGS: [&str; 9] = [".c", ".h", ".cc", ".cpp", ".cxx", ".C", ".hh", ".hpp", ".hxx"];

/// Gathers during a search what the report will need.
pub struct Recorder {
    /// What is known so far, but for the parts that `sources` and `tally` hold.
    data: Data,
    sources: Sources,
    start: Instant,
    /// The ending and the input of each test, in the order kept.
    kept: Vec<(String, Vec<InputPart>)>,
    /// Beside those, the segments of each.
    entered: Vec<FixedBitSet>,
    tally: Tally,
    decisions: decisions::Tally,
    reached: Vec<bool>,
}

impl Recorder {
    /// Reads the sources, which may be edited while the search runs, and starts the clock.
    ///
    /// `compiled` are the files that the compiler was given, and `temporary` is the folder of
    /// those that Slalom made.
    pub fn new<'a>(
        invocation: Invocation,
        program: &Program,
        compiled: impl Iterator<Item = &'a Path>,
        temporary: &Path,
    ) -> Self {
        let mut sources = Sources::new(temporary);
        let files: Vec<_> = program.files.iter().map(|name| sources.add(name.as_ref())).collect();
        let site = |site: &model::Site| {
            let known = |file| files.get(file as usize).filter(|_| site.location.line > 0).copied();
            let mut made =
                Site::new(site, |file| known(file).unwrap_or_else(|| sources.add("".as_ref())));
            if program.is_excluded(site.location.file) {
                made.1 = Role::Other;
            }
            made
        };
        let sites: Vec<_> = program.sites.iter().map(site).collect();
        compiled.for_each(|path| sources.add_compiled(path));
        let tally = Tally::new(program, &files, &sources.files);
        Self {
            data: Data { invocation, sites, flow: program.flow.clone(), ..Data::default() },
            sources,
            start: Instant::now(),
            kept: Vec::new(),
            entered: Vec::new(),
            tally,
            decisions: decisions::Tally::new(program, &files),
            reached: vec![false; program.outcomes()],
        }
    }

    /// Takes note of a test that has just been found, and of its `input` as people read it.
    pub fn keep(&mut self, program: &Program, test: &model::Test, input: &str) {
        self.kept.push((
            test.termination.to_string(),
            vec![("input".into(), shortened(input, INPUT_LENGTH))],
        ));
        self.entered.push(test.segments.iter().map(|&segment| segment as usize).collect());
        self.decisions.keep(program, test);
        let mut new = 0;
        for &goal in &test.goals {
            if let Goal::Reach(outcome) = goal
                && !mem::replace(&mut self.reached[outcome.index()], true)
            {
                new += u32::from(program.is_branch(outcome));
            }
        }
        if new > 0 {
            let timeline = &mut self.data.timeline;
            let before = timeline.last().map_or(0, |&(_, covered)| covered);
            timeline.push((self.start.elapsed().as_micros() as f64 / 1e6, before + new));
        }
    }

    /// Whether any test has had this outcome.
    pub fn has_reached(&self, outcome: Outcome) -> bool {
        self.reached[outcome.index()]
    }

    /// Whether any test has entered the segment with this index.
    pub fn has_entered(&self, segment: usize) -> bool {
        self.entered.iter().any(|entered| entered.contains(segment))
    }

    /// Makes the test that was kept after `order` others the example for `outcomes`. Its `path`
    /// is relative to the output folder.
    pub fn show(&mut self, order: usize, path: String, outcomes: &[Outcome]) {
        let (ending, input) = self.kept.get_mut(order).map(mem::take).unwrap_or_default();
        let outcomes = outcomes.iter().map(|outcome| outcome.0).collect();
        self.data.tests.push(Test { path, ending, input, outcomes });
    }

    /// Counts lines and functions for the tests of the final suite, each given by its `order`.
    pub fn count(&mut self, orders: impl IntoIterator<Item = usize>) {
        let tests = orders.into_iter().filter_map(|order| self.entered.get(order));
        tests.for_each(|entered| self.tally.add(entered));
    }

    /// One independence pair for each condition that the tests with these `orders` show.
    pub fn pairs(&self, program: &Program, orders: impl Iterator<Item = usize>) -> Pairs {
        self.decisions.pairs(program, orders)
    }

    /// Counts MC/DC, once, for the tests of the final suite, each given by its `order` and its name.
    pub fn count_mcdc(&mut self, program: &Program, suite: &[(usize, String)]) -> Mcdc {
        self.decisions.count(program, suite)
    }

    /// The bytes of the data file.
    pub fn finish(
        mut self,
        obstacles: &[model::Obstacle],
        summary: serde_json::Value,
    ) -> serde_json::Result<Vec<u8>> {
        // A fault need not be in a file that has a site.
        for (name, ..) in places_of_findings(&summary).flatten().flatten() {
            if SOURCE_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
                self.sources.add(name.as_ref());
            }
        }
        let obstacle = |one: &model::Obstacle| {
            Obstacle(one.outcome.0, one.closest.0, one.closest.1, one.depends_on_input)
        };
        serde_json::to_vec(&Data {
            format_version: VERSION,
            summary,
            files: self.sources.files,
            functions: self.tally.functions,
            lines: self.tally.lines,
            decisions: self.decisions.decisions,
            obstacles: obstacles.iter().map(obstacle).collect(),
            ..self.data
        })
    }
}
