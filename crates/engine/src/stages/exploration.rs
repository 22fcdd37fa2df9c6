//! Exploration: tries every input in every state of a machine that reads one of a few values at each
//! step. Walks repeat themselves long before they have done that.

mod skimming;

use std::cmp::Reverse;

use rand::seq::SliceRandom;
use rustc_hash::{FxHashMap, FxHashSet};
use slalom_model::search::{Aim, Part, Stop};
use slalom_model::{Cost, Event, Program, SiteKind, Tail, Value};

use self::skimming::Skimming;
use crate::corpus::Entry;
use crate::feature::Domain;
use crate::feedback::state_number;
use crate::runner::Runner;
use crate::stage::Stage;

/// The most values that a step can read, and the events of the runs to the states of one turn.
const MAX_VALUES: usize = 32;
const TURN_EVENTS: usize = 60_000;
/// The events that a run may have after its state.
const STEPS_EVENTS: usize = 300_000;
/// The most transitions that are remembered, and the most of the latest states.
const MAX_TRIED: usize = 1 << 21;
const MAX_LATEST: usize = 256;
/// What listing one state costs.
const LIST_COST: Cost = Cost(10);

#[derive(Default)]
pub(super) struct Exploration {
    /// The reader of each step, once a run has shown that there is only one.
    reader: Option<u32>,
    /// How often that was looked for.
    looks: u32,
    /// The states that may have untried values, the nearest last, and how many the corpus had been given.
    waiting: Vec<u64>,
    added: u64,
    /// The states that this stage has lately come to, and what they have had. Half of the work goes
    /// to them, so that the deep end of a machine does not wait for all before it.
    latest: Vec<u64>,
    deep_cost: Cost,
    /// Each state with the bits of a value that has been read in it.
    tried: FxHashSet<(u64, u64)>,
    /// A quicker search that goes first, where only the error is sought.
    skimming: Option<Skimming>,
}

impl Stage for Exploration {
    fn suits(&self, runner: &Runner<'_>) -> bool {
        runner.program().sites.iter().any(|site| site.kind == SiteKind::State)
    }

    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let Some(reader) = self.reader else { return self.find_reader(runner) };
        let Some(mut values) = runner.readers().few_values(reader, MAX_VALUES) else {
            return Ok(());
        };
        if let Some(skimming) = self.skimming.as_mut().filter(|it| !it.is_done()) {
            return skimming.turn(runner, &values);
        }
        if self.waiting.is_empty() {
            self.list_states(runner, &values);
        }
        let is_deep = !self.latest.is_empty() && 2 * self.deep_cost.0 < runner.stage_cost().0;
        let chosen = self.choose(runner, &values, is_deep);

        // Most values leave a state as it is, so one run tries them one after another.
        let longest = chosen.iter().map(|it| it.1.length).max().unwrap_or(0);
        let mut batch = runner.batch(longest + STEPS_EVENTS);
        for (state, entry) in &chosen {
            values.shuffle(&mut runner.rng());
            let untried = Vec::from_iter(self.untried(*state, &values));
            self.tried.extend(untried.first().map(|first| (*state, first.bits as u64)));
            batch.push_with(Tail::Stop, |bytes| {
                bytes.extend(entry.prefix(entry.focus()));
                untried.iter().for_each(|value| value.encode(bytes));
            });
        }
        let stack = if is_deep { &mut self.latest } else { &mut self.waiting };
        stack.extend(chosen.iter().rev().map(|it| it.0));
        let (program, start) = (runner.program(), runner.now());
        runner.run(&batch, |index, run| {
            let (from, entry) = &chosen[index];
            for (state, read) in
                transitions(program, run.events.get(entry.event..).unwrap_or_default())
            {
                if self.tried.insert((state, read.left)) && state != *from {
                    self.latest.push(state);
                }
            }
        })?;
        self.latest.drain(..self.latest.len().saturating_sub(MAX_LATEST));
        self.deep_cost += if is_deep { runner.now() - start } else { Cost(0) };
        Ok(())
    }
}

impl Exploration {
    /// The next states that have untried values, each with its input.
    fn choose(
        &mut self,
        runner: &Runner<'_>,
        values: &[Value],
        is_deep: bool,
    ) -> Vec<(u64, Entry)> {
        let (mut chosen, mut events) = (Vec::new(), 0);
        while events < TURN_EVENTS
            && let Some(state) = if is_deep { self.latest.pop() } else { self.waiting.pop() }
        {
            let entry = runner.corpus().get(Domain::State.feature(state));
            if let Some(entry) = entry.filter(|_| self.untried(state, values).next().is_some()) {
                events += entry.length + 100;
                chosen.push((state, entry.clone()));
            }
        }
        chosen
    }

    fn untried(&self, state: u64, values: &[Value]) -> impl Iterator<Item = Value> {
        values
            .iter()
            .copied()
            .filter(move |value| !self.tried.contains(&(state, value.bits as u64)))
    }

    /// Looks at a run to some state, each time that the number of states has doubled. The reader is
    /// one that has made most of its reads, each just after a state.
    fn find_reader(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let corpus = runner.corpus();
        if corpus.added(Domain::State) >> self.looks < 4 {
            return Ok(());
        }
        self.looks += 1;
        let states = corpus.numbers(Domain::State).take(64);
        let entries = states.filter_map(|state| corpus.get(Domain::State.feature(state)));
        let Some(entry) = entries.max_by_key(|entry| entry.focus()).cloned() else { return Ok(()) };
        let trace = runner.trace(&entry.input.bytes, entry.length)?;
        let mut counts = FxHashMap::<u32, usize>::default();
        for (_, read) in transitions(runner.program(), &trace.events) {
            if let SiteKind::Read { reader, .. } = runner.program().site(read.outcome).kind {
                *counts.entry(reader).or_default() += 1;
            }
        }
        let is_main = |&(_, count): &(u32, usize)| 2 * count > trace.input.fields.len();
        self.reader = counts.into_iter().find(is_main).map(|it| it.0);
        let config = runner.config();
        if self.reader.is_some() && config.aim == Aim::Error && config.has(Part::Skimming) {
            self.skimming = Skimming::start(runner, &trace)?;
        }
        Ok(())
    }

    fn list_states(&mut self, runner: &mut Runner<'_>, values: &[Value]) {
        let corpus = runner.corpus();
        if std::mem::replace(&mut self.added, corpus.added(Domain::State)) == self.added {
            return;
        }
        if self.tried.len() > MAX_TRIED {
            self.tried.clear();
        }
        let open =
            corpus.numbers(Domain::State).filter(|&it| self.untried(it, values).next().is_some());
        let mut waiting = Vec::from_iter(open);
        waiting.sort_by_cached_key(|&it| {
            Reverse(corpus.get(Domain::State.feature(it)).map(|it| it.length))
        });
        self.waiting = waiting;
        runner.charge(LIST_COST * (corpus.numbers(Domain::State).count() * values.len()) as u64);
    }
}

/// Each state among some events, with the read that follows it.
fn transitions<'a>(
    program: &'a Program,
    events: &'a [Event],
) -> impl Iterator<Item = (u64, &'a Event)> {
    let mut state = None;
    events.iter().filter_map(move |event| match program.site(event.outcome).kind {
        SiteKind::State => state.replace(state_number(event)).and(None),
        SiteKind::Read { .. } => Some((state.take()?, event)),
        _ => None,
    })
}
