//! Skimming: a breadth-first search for the error through the states of a machine whose steps are
//! thousands of conditions. Its runs log none of those, and are traced only if they show other new code.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use slalom_model::search::Stop;
use slalom_model::{Batch, Outcome, Program, Run, SiteKind, Tail, Termination, Trace, Value};

use crate::feature::Domain;
use crate::feedback::state_number;
use crate::runner::Runner;

/// The states of one turn, and the most that are remembered.
const TURN_STATES: usize = 16;
const MAX_STATES: usize = 1 << 18;
/// The events that a skimmed run may have, and a whole one.
const SKIMMED_EVENTS: usize = 1 << 16;
const WHOLE_EVENTS: usize = 1 << 24;
/// It pays if a whole run has this many times the events of a skimmed one.
const LEAST_SAVING: usize = 16;
/// What the first states gain, and after how many that has halved.
const STATE_REWARD: f64 = 8.0;
const FADING: f64 = 2_000.0;

#[derive(Default)]
pub(super) struct Skimming {
    /// The inputs that come to the states whose values are untried.
    waiting: VecDeque<Vec<u8>>,
    states: FxHashSet<u64>,
    /// The outcomes that skimmed runs have had.
    outcomes: FxHashSet<Outcome>,
}

impl Skimming {
    /// A search from the states of the corpus, if skimming saves most of the events of a `trace`.
    pub fn start(runner: &mut Runner<'_>, trace: &Trace) -> Result<Option<Self>, Stop> {
        let (mut batch, mut events) = (skimming_batch(runner), usize::MAX);
        batch.push(&trace.input.bytes, Tail::Stop);
        runner.run(&batch, |_, run| events = run.events.len())?;
        if events > trace.events.len() / LEAST_SAVING {
            return Ok(None);
        }
        let corpus = runner.corpus();
        let states = FxHashSet::from_iter(corpus.numbers(Domain::State));
        let entries =
            corpus.numbers(Domain::State).filter_map(|it| corpus.get(Domain::State.feature(it)));
        let waiting = entries.map(|entry| entry.prefix(entry.focus()).to_vec()).collect();
        Ok(Some(Self { waiting, states, ..Self::default() }))
    }

    pub fn is_done(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Tries each of the `values` in the next few states.
    pub fn turn(&mut self, runner: &mut Runner<'_>, values: &[Value]) -> Result<(), Stop> {
        let mut batch = skimming_batch(runner);
        let count = TURN_STATES.min(self.waiting.len());
        runner.reward(count as f64 * STATE_REWARD * FADING / (FADING + self.states.len() as f64));
        for start in self.waiting.drain(..count) {
            for value in values {
                batch.push_with(Tail::Stop, |bytes| {
                    bytes.extend(&start);
                    value.encode(bytes);
                });
            }
        }
        let (program, mut new_states, mut new_outcomes) =
            (runner.program(), Vec::new(), Vec::new());
        runner.run(&batch, |index, run| {
            let state = last_state(program, run).filter(|_| self.states.len() < MAX_STATES);
            new_states.extend(state.filter(|&state| self.states.insert(state)).map(|_| index));
            let outcomes = run.events.iter().map(|event| event.outcome);
            new_outcomes
                .extend(outcomes.filter(|&it| self.outcomes.insert(it)).map(|it| (index, it)));
        })?;
        self.waiting.extend(new_states.iter().map(|&index| batch.get(index).bytes.to_vec()));
        for (index, outcome) in new_outcomes {
            if !runner.has_seen(outcome) {
                run_whole(runner, &batch, index)?;
            }
        }
        Ok(())
    }
}

fn skimming_batch(runner: &Runner<'_>) -> Batch {
    let mut batch = runner.batch(SKIMMED_EVENTS);
    batch.skims = true;
    batch
}

fn run_whole(runner: &mut Runner<'_>, skimmed: &Batch, index: usize) -> Result<(), Stop> {
    let mut batch = runner.batch(WHOLE_EVENTS);
    batch.push(skimmed.get(index).bytes, Tail::Stop);
    runner.run(&batch, |_, _| {})
}

/// The state in which a run has asked for more input.
fn last_state(program: &Program, run: &Run<'_>) -> Option<u64> {
    let state = run.events.iter().rfind(|it| program.site(it.outcome).kind == SiteKind::State)?;
    (run.ending.termination == Termination::InputEnded).then(|| state_number(state))
}
