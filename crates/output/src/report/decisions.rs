//! What a suite shows of MC/DC: each decision's test vectors, the tests that have them, and its pairs.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde::{Deserialize, Serialize};
use slalom_model::mcdc::{self, Pairs, SourceSpan};
use slalom_model::{Outcome, Program, SiteId};

use super::place::Place;
use super::sources::read_raw;
use crate::text::shortened;

/// The most characters of a condition that are kept, and the most tests that are named for a vector.
const TEXT_LENGTH: usize = 200;
const NAMED_TESTS: usize = 20;

/// A decision in the data file.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Decision {
    pub place: Place,
    pub state: State,
    pub in_macro: bool,
    pub conditions: Vec<Condition>,
    /// Those that the suite has.
    pub vectors: Vec<Vector>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Measured,
    /// No run can evaluate it, or clang has left out the code that measures it.
    Unreachable,
    /// It has too many vectors to be measured.
    TooLarge,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Condition {
    pub text: String,
    pub constant: bool,
    /// The indices of a vector in which it is false, and of one in which it is true.
    pub pair: Option<[usize; 2]>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Vector {
    /// For each condition `T`, `F`, or `-` if it is not evaluated.
    pub values: String,
    pub result: bool,
    /// The outcome that an example test lists.
    pub outcome: u32,
    /// How many tests have it, and the names of the first.
    pub count: usize,
    pub tests: Vec<String>,
}

/// The MC/DC figure of a suite.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Mcdc {
    /// The conditions that `llvm-cov report` counts.
    #[serde(flatten)]
    pub conditions: Shown,
    /// Those of the decisions that are wholly inside a macro.
    pub in_macros: Shown,
}

/// Some numbers of conditions.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Shown {
    /// Those that have an independence pair.
    pub covered: usize,
    /// All but the constant ones.
    pub total: usize,
    /// Those of the total that no run can evaluate, or that clang does not measure.
    pub unreachable: usize,
}

impl Decision {
    /// Whether its indices are in range, given the numbers of files and outcomes.
    pub fn is_consistent(&self, files: usize, outcomes: usize) -> bool {
        let mut paired = self.conditions.iter().filter_map(|it| it.pair).flatten();
        (self.place.0 as usize) < files
            && paired.all(|vector| vector < self.vectors.len())
            && self.vectors.iter().all(|vector| (vector.outcome as usize) < outcomes)
    }

    fn shown(&self) -> usize {
        self.conditions.iter().filter(|it| it.pair.is_some()).count()
    }
}

/// Follows the vectors of a search's tests.
pub(super) struct Tally {
    /// Beside the program's, until [`Tally::count`] drops the lesser copies.
    pub decisions: Vec<Decision>,
    /// For each of the program's, the file and line of its function.
    homes: Vec<(u32, u32)>,
    /// For each test in the order kept, whether it ends badly, and its vectors.
    tests: Vec<(bool, Vec<SiteId>)>,
}

impl Tally {
    /// Reads the conditions' text. `files` has the index in the data file of each of the program's.
    pub fn new(program: &Program, files: &[u32]) -> Self {
        let mut texts = Texts::default();
        let decision = |it: &mcdc::Decision| Decision {
            place: Place(files[it.location.file as usize], it.location.line, it.location.column),
            state: match it.vectors.is_empty() {
                false => State::Measured,
                true if it.is_too_large() => State::TooLarge,
                true => State::Unreachable,
            },
            in_macro: it.is_in_macro,
            conditions: Vec::from_iter(it.conditions.iter().map(|condition| Condition {
                text: texts.of(&condition.span).unwrap_or_default(),
                constant: condition.is_constant,
                pair: None,
            })),
            vectors: Vec::new(),
        };
        let homes = program.decisions.iter().map(|it| it.owner.location);
        Self {
            decisions: program.decisions.iter().map(decision).collect(),
            homes: homes.map(|home| (files[home.file as usize], home.line)).collect(),
            tests: Vec::new(),
        }
    }

    pub fn keep(&mut self, program: &Program, test: &slalom_model::Test) {
        let ends_badly = test.termination.is_crash()
            || matches!(test.termination, slalom_model::Termination::Limit(_));
        self.tests.push((ends_badly, test.vectors(program).collect()));
    }

    /// One pair for each condition that the tests with these `orders` show, if possible from tests
    /// that end well.
    pub fn pairs(&self, program: &Program, orders: impl Iterator<Item = usize>) -> Pairs {
        let mut tests: Vec<_> = orders.filter_map(|order| self.tests.get(order)).collect();
        tests.sort_by_key(|(ends_badly, _)| ends_badly);
        let (mut pairs, mut is_added) = (Pairs::new(program), vec![false; program.sites.len()]);
        for &vector in tests.into_iter().flat_map(|(_, vectors)| vectors) {
            if !std::mem::replace(&mut is_added[vector as usize], true) {
                pairs.add(program, vector);
            }
        }
        pairs
    }

    /// Fills in the vectors and pairs of the final suite, whose tests are given by order and name.
    pub fn count(&mut self, program: &Program, suite: &[(usize, String)]) -> Mcdc {
        let pairs = self.pairs(program, suite.iter().map(|test| test.0));
        let mut names = BTreeMap::<SiteId, Vec<&String>>::new();
        for (order, name) in suite {
            let vectors = self.tests.get(*order).into_iter().flat_map(|(_, vectors)| vectors);
            vectors.for_each(|&vector| names.entry(vector).or_default().push(name));
        }
        for (index, (own, decision)) in
            self.decisions.iter_mut().zip(&program.decisions).enumerate()
        {
            let had: Vec<_> = names.range(decision.vectors.clone()).collect();
            own.vectors = had.iter().map(|(site, names)| vector(decision, **site, names)).collect();
            for (at, condition) in own.conditions.iter_mut().enumerate() {
                let position = |site| had.partition_point(|(other, _)| **other < site);
                condition.pair = pairs.of(index, at).map(|pair| pair.map(position));
            }
        }
        self.keep_best_copies(program);
        let mut mcdc = Mcdc::default();
        for decision in &self.decisions {
            let total = decision.conditions.iter().filter(|it| !it.constant).count();
            let figure = if decision.in_macro { &mut mcdc.in_macros } else { &mut mcdc.conditions };
            figure.covered += decision.shown();
            figure.total += total;
            figure.unreachable += if decision.state == State::Unreachable { total } else { 0 };
        }
        mcdc
    }

    /// A function of a header counts once, by the copy that shows the most, as in `llvm-cov`.
    fn keep_best_copies(&mut self, program: &Program) {
        let mut copies = HashMap::<_, BTreeMap<u32, ([usize; 2], bool)>>::new();
        let owners = program.decisions.iter().map(|it| &it.owner);
        for ((owner, home), decision) in owners.clone().zip(&self.homes).zip(&self.decisions) {
            let score =
                copies.entry((&owner.name, home)).or_default().entry(owner.number).or_default();
            score.0[usize::from(decision.in_macro)] += decision.shown();
            score.1 |= decision.state == State::Measured;
        }
        let mut is_best = owners.zip(&self.homes).map(|(owner, home)| {
            let best = copies[&(&owner.name, home)].iter().max_by_key(|copy| copy.1);
            best.is_some_and(|(&number, _)| number == owner.number)
        });
        self.decisions.retain(|_| is_best.next() == Some(true));
    }
}

fn vector(decision: &mcdc::Decision, site: SiteId, tests: &[&String]) -> Vector {
    let (steps, mut values) = (decision.steps(site), vec!['-'; decision.conditions.len()]);
    steps.iter().for_each(|step| values[step.condition] = if step.value { 'T' } else { 'F' });
    Vector {
        values: values.into_iter().collect(),
        result: steps.last().is_some_and(|last| last.value),
        outcome: Outcome::new(site, false).0,
        count: tests.len(),
        tests: tests.iter().take(NAMED_TESTS).map(|&name| name.clone()).collect(),
    }
}

/// The bytes of some files, each with the offsets at which its lines start.
#[derive(Default)]
struct Texts(HashMap<String, (Vec<u8>, Vec<usize>)>);

impl Texts {
    /// A span's text on one line.
    fn of(&mut self, span: &SourceSpan) -> Option<String> {
        let (bytes, starts) = self.0.entry(span.file.clone()).or_insert_with(|| {
            let bytes = read_raw(Path::new(&span.file)).unwrap_or_default();
            let ends_line = |&at: &usize| {
                bytes[at] == b'\n' || bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n')
            };
            let later = (0..bytes.len()).filter(ends_line).map(|at| at + 1);
            let starts = std::iter::once(0).chain(later).collect();
            (bytes, starts)
        });
        let offset = |(line, column): (u32, u32)| {
            Some(starts.get(line.checked_sub(1)? as usize)? + column.checked_sub(1)? as usize)
        };
        let text = String::from_utf8_lossy(bytes.get(offset(span.start)?..offset(span.end)?)?);
        let words: Vec<_> = text.split_whitespace().filter(|&word| word != "\\").collect();
        Some(shortened(&words.join(" "), TEXT_LENGTH))
    }
}
