//! One test: its input, its calls and assertions, and what it is good for.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use slalom_harness::{Assertions, Key, Recording, Transcript, Verdict};
use slalom_model::{ExecError, Fuel, Input, Outcome, Statement, Termination};

use crate::runner::{Original, Runner};
use crate::stored::{self, Stored, StoredCall};

/// The lines that any test takes beside its statements.
const OVERHEAD: usize = 4;

/// Something that some test of a suite should do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    /// A branch, or an MC/DC test vector.
    Reach(Outcome),
    /// A call of the function with this id, and one that succeeds.
    Call(u32),
    Success(u32),
    /// To fail with the mutant that has this index.
    Mutant(u32),
}

#[derive(Clone)]
pub struct Test {
    pub input: Input,
    /// The place of each call in the input, and its parts.
    pub places: Vec<Range<usize>>,
    pub calls: Vec<StoredCall>,
    pub steps: Fuel,
    pub has_failed_call: bool,
    termination: Termination,
    digest: u64,
    pub recording: Recording,
    /// There are none if it has undefined behaviour, or does not make the same calls every time.
    assertions: Option<Assertions>,
    pub lines: usize,
    pub goals: BTreeSet<Goal>,
    /// The mutants that may fail it, and have not been run.
    pub untried: BTreeSet<u32>,
    /// See [`Original::reached`].
    pub reached: Vec<u32>,
    /// The assertions that it lacks for some of the mutants among its goals.
    pub needs: BTreeMap<u32, Key>,
}

impl Test {
    /// The test of a run, if that can be exported. All of its values are taken for stable.
    pub fn new(runner: &mut Runner<'_>, run: &Original) -> Option<Self> {
        let (transcript, termination) =
            (Transcript::read(&run.behaviour.notes), run.behaviour.termination);
        let is_whole = match termination {
            _ if run.memory_refused => false,
            Termination::Returned => true,
            Termination::Exited(_) => !runner.is_sequence(),
            _ => false,
        };
        let recording =
            (is_whole && !transcript.has_escaped).then(|| runner.library.record(&transcript))?;
        let outcomes =
            run.events.iter().map(|event| event.outcome).chain(run.later_outcomes.iter().copied());
        runner.allows(outcomes.clone()).then_some(())?;
        let mut goals: BTreeSet<_> =
            outcomes.filter(|&it| runner.is_goal(it)).map(Goal::Reach).collect();
        for call in transcript.made() {
            goals.insert(Goal::Call(call.id));
            goals.extend((call.is_success == Some(true)).then_some(Goal::Success(call.id)));
        }
        let (places, calls) = stored::split(&transcript, &run.input.bytes, runner.is_sequence());
        let mut test = Self {
            input: run.input.clone(),
            places,
            calls,
            steps: run.steps,
            has_failed_call: run.has_failed_call,
            termination,
            digest: run.behaviour.digest(),
            assertions: recording.assertions(&recording),
            recording,
            lines: 0,
            goals,
            untried: run.infected.iter().copied().collect(),
            reached: run.reached.clone(),
            needs: BTreeMap::new(),
        };
        let lines = |statement: &Statement| match statement {
            Statement::Plain(text) => text.lines().count(),
            Statement::Check(it) | Statement::CheckedCall(it) => {
                it.actual.lines().chain(it.expected.lines().skip(1)).count()
            }
        };
        test.lines = OVERHEAD + test.statements().iter().map(lines).sum::<usize>();
        Some(test).filter(|test| !test.recording.is_empty())
    }

    /// Leaves only the assertions that another run agrees with, and forgets the mutants that it has
    /// caught. Returns false if that run has had undefined behaviour.
    pub fn check(&mut self, runner: &mut Runner<'_>) -> Result<bool, ExecError> {
        let again = runner.again(&self.input.bytes, self.steps)?;
        let same = again.as_ref().filter(|it| it.termination == self.termination);
        let recording = same.map(|it| runner.library.record(&Transcript::read(&it.notes)));
        self.assertions = recording.and_then(|again| self.recording.assertions(&again));
        self.untried.extend(Vec::from_iter(self.caught()));
        self.goals.retain(|goal| !matches!(goal, Goal::Mutant(_)));
        self.needs.clear();
        self.untried.retain(|_| self.assertions.is_some());
        Ok(again.is_some())
    }

    pub fn has_assertions(&self) -> bool {
        self.assertions.is_some()
    }

    pub fn add_assertions(&mut self, keys: impl IntoIterator<Item = Key>) {
        if let Some(assertions) = &mut self.assertions {
            assertions.chosen.extend(keys);
        }
    }

    pub fn caught(&self) -> impl Iterator<Item = u32> {
        let goals = self.goals.range(Goal::Mutant(0)..);
        goals.filter_map(|&goal| if let Goal::Mutant(index) = goal { Some(index) } else { None })
    }

    /// Whether the test fails with a mutant, or would with one more assertion.
    pub fn catches(&mut self, runner: &mut Runner<'_>, mutant: u32) -> Result<bool, ExecError> {
        if let Some(assertions) = self.assertions.as_ref().filter(|_| self.untried.remove(&mutant))
        {
            let behaviour = runner.mutant(&self.input.bytes, self.steps, mutant)?;
            let recording = || runner.library.record(&Transcript::read(&behaviour.notes));
            let verdict = match () {
                _ if behaviour.termination != self.termination => Verdict::Differs,
                _ if behaviour.digest() == self.digest => Verdict::Same,
                _ => self.recording.judge(assertions, &recording()),
            };
            self.goals.extend((verdict != Verdict::Same).then_some(Goal::Mutant(mutant)));
            if let Verdict::DiffersIn(key) = verdict {
                self.needs.insert(mutant, key);
            }
        }
        Ok(self.goals.contains(&Goal::Mutant(mutant)))
    }

    pub fn statements(&self) -> Vec<Statement> {
        let mut first = Vec::new();
        first.extend(
            self.assertions.is_none().then(|| Statement::Plain(Statement::UNCHECKED.into())),
        );
        if let Termination::Exited(status) = self.termination {
            first.push(Statement::Plain(format!("EXITS_WITH({status});")));
        }
        [
            first,
            self.recording.statements(self.assertions.as_ref().unwrap_or(&Assertions::default())),
        ]
        .concat()
    }

    /// Orders the tests of a file: by function, and then from the shortest.
    pub fn rank(&self) -> impl Ord + use<> {
        let numbers =
            self.input.fields.iter().map(|field| field.number(&self.input.bytes).as_f64() as i64);
        (self.recording.subject().to_owned(), self.calls.len(), Vec::from_iter(numbers))
    }

    /// A name that is not among those `taken`, to which it is added.
    pub fn name(&self, taken: &mut BTreeSet<String>) -> String {
        let names = self.recording.names();
        let numbered =
            (2..).map(|number| format!("{}_{number}", names.last().map_or("", String::as_str)));
        let mut all = names.iter().cloned().chain(numbered).map(|name| format!("test_{name}"));
        all.find(|name| taken.insert(name.clone())).unwrap_or_default()
    }

    pub fn stored(&self, name: &str) -> Stored {
        let assertions = self.assertions.as_ref().map(|it| it.chosen.clone()).unwrap_or_default();
        Stored { name: name.to_owned(), calls: self.calls.clone(), assertions }
    }
}
