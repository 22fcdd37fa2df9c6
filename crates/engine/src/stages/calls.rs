//! Calls: inserts, removes and splices the calls of a sequence. Other stages work on their arguments.

mod checks;
mod outputs;
mod setups;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::rc::Rc;

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rustc_hash::{FxHashMap, FxHashSet};
use slalom_model::search::Stop;
use slalom_model::{Batch, Cost, Input, Tail};

use self::outputs::Outputs;
use self::setups::Setups;
use crate::corpus::Entry;
use crate::knobs::{
    CALL_EDITS, CALLS_FROM_RARE, CallEdit, DRAW_CALLS, FEED_OUTPUTS, HAVOC_ENTRY, MERGED_TESTS,
    PREPARE_CALLS, RECHECK_CALL, SUCCESSFUL_EXAMPLE, SWEEP_CALLS,
};
use crate::runner::Runner;
use crate::sequence::{Call, NewSequence, Sequence, join, split};
use crate::stage::{Stage, run_in_bulk};
use crate::values::remember;

/// What the mutants of one turn may cost, and the events of one batch.
const TURN: Cost = Cost(500_000);
const BATCH_EVENTS: usize = 100_000;
/// The events that a mutant is allowed beside its parent's, since a new call can do anything.
const NEW_EVENTS: usize = 200_000;
/// How many calls of one function are remembered, and how many whole sequences.
const EXAMPLES: usize = 16;
const SEQUENCES: usize = 128;
/// How many functions get drawn arguments in one turn.
const DRAWN: usize = 48;
/// How many tests are remembered, and how many calls a sweep tries at one place if there are few functions.
const TESTS: usize = 4096;
const SWEPT: usize = 96;
/// How many functions compete to have their checks worked on again.
const RIVALS: usize = 4;
/// In how many ways one test is prepared at a time.
const PREPARED: usize = 32;

#[derive(Default)]
pub(super) struct Calls {
    examples: FxHashMap<u32, Vec<Rc<Call>>>,
    setups: Setups,
    sequences: Vec<Sequence>,
    /// Sequences in which every call matters.
    tests: Vec<Sequence>,
    /// How many functions have been drawn for, in their order.
    drawn: usize,
    /// The tests that have not been swept, by their functions, with the fewest calls first.
    unswept: BTreeMap<(usize, Vec<u32>), Sequence>,
    swept: FxHashSet<Vec<u32>>,
    /// The tests whose last call's checks are still to be worked on, and how many tests each
    /// function has had, with the latest.
    unchecked: Vec<Sequence>,
    checked: BTreeMap<u32, (u32, Sequence)>,
    outputs: Outputs,
}

impl Stage for Calls {
    fn suits(&self, runner: &Runner<'_>) -> bool {
        !runner.program().calls.is_empty()
    }

    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let (program, rng) = (runner.program(), &mut runner.rng());
        for NewSequence { calls: test, outputs, is_success } in runner.take_new_sequences() {
            self.outputs.learn(&test, outputs, rng);
            test.iter().for_each(|call| self.learn(call, rng));
            if is_success {
                self.setups.learn(&test, rng);
            }
            remember(&mut self.tests, TESTS, test.clone(), rng);
            let (count, latest) =
                self.checked.entry(test.last().map_or(0, |call| call.id)).or_default();
            *count += 1;
            // A lone call may lack its object.
            if test.len() >= latest.len().min(2) {
                latest.clone_from(&test);
            }
            self.unchecked.extend(count.is_power_of_two().then(|| test.clone()));
            self.queue(test);
        }
        // The sweep may find the call that such a sequence lacks.
        runner.take_crashed_sequences().into_iter().for_each(|calls| self.queue(calls));
        let has_examples = self.drawn >= 2 * program.calls.len();
        if self.unchecked.is_empty() && RECHECK_CALL.hits(rng) {
            // Each number makes the right combination harder to hit.
            let numbers = |test: &&Sequence| test.last().map_or(0, |call| call.fields.len());
            let rivals = self.checked.values().map(|it| &it.1).choose_multiple(rng, RIVALS);
            self.unchecked.extend(rivals.into_iter().max_by_key(numbers).cloned());
        }
        if has_examples && let Some(test) = self.unchecked.pop() {
            let Some(test) = checks::pass(runner, test)? else { return Ok(()) };
            test.last().inspect(|call| self.learn(call, rng));
            self.unswept.insert((test.len(), ids(&test)), test);
            return Ok(());
        }
        if has_examples && self.outputs.is_waiting() && FEED_OUTPUTS.hits(rng) {
            return self.outputs.feed(runner, &self.tests);
        }
        if has_examples && !self.checked.is_empty() && PREPARE_CALLS.hits(rng) {
            return self.prepare(runner);
        }
        if has_examples && !self.unswept.is_empty() && SWEEP_CALLS.hits(rng) {
            return self.sweep(runner);
        }
        let cost = |entry: &Entry| Cost::of_events(BATCH_EVENTS + 16 * entry.length);
        let entry = CALLS_FROM_RARE.hits(rng).then(|| runner.next_rare()).flatten();
        let entry = entry.or_else(|| runner.next_entry(&HAVOC_ENTRY, cost)).unwrap_or_default();
        let trace = runner.trace(&entry.input.bytes, 4 * entry.length + NEW_EVENTS)?;
        let (parent, length) = (split(program, &trace.input), trace.events.len());
        parent.iter().for_each(|call| self.learn(call, rng));
        remember(&mut self.sequences, SEQUENCES, parent.clone(), rng);

        let empty = runner.batch(4 * length + NEW_EVENTS);
        if !has_examples || DRAW_CALLS.hits(rng) {
            return self.draw(runner, &entry, &parent, empty);
        }
        let mut mutants = |runner: &Runner<'_>| {
            let mut batch = empty.clone();
            for _ in 0..(BATCH_EVENTS / (length + 200)).max(8) {
                let mutant = self.mutant(runner, &parent, rng);
                batch.push_with(Tail::Fill(0), |to| join(&mutant, to));
            }
            batch
        };
        match runner.has_filter()? {
            true => runner.run_filtered(TURN, mutants),
            false => run_in_bulk(runner, &mutants(runner), BATCH_EVENTS),
        }
    }
}

impl Calls {
    fn learn(&mut self, call: &Rc<Call>, rng: &mut SmallRng) {
        let examples = self.examples.entry(call.id).or_default();
        if examples.iter().all(|example| example.bytes != call.bytes) {
            remember(examples, EXAMPLES, call.clone(), rng);
        }
    }

    fn example(&self, id: u32, rng: &mut SmallRng) -> Option<&Rc<Call>> {
        let success = SUCCESSFUL_EXAMPLE.hits(rng).then(|| self.setups.example(id, rng)).flatten();
        success.or_else(|| self.examples.get(&id)?.choose(rng))
    }

    /// Has a sequence swept, unless one of the same functions has been.
    fn queue(&mut self, calls: Sequence) {
        let ids = ids(&calls);
        if self.swept.insert(ids.clone()) {
            self.unswept.insert((ids.len(), ids), calls);
        }
    }

    /// Tries every function after the calls of some tests, and before the last of them. That finds what
    /// can be done with a new object or state, and what prepares a call.
    fn sweep(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let (rng, empty) = (&mut runner.rng(), runner.batch(NEW_EVENTS));
        let variants = |runner: &Runner<'_>| {
            let (mut batch, test) = (empty.clone(), self.unswept.pop_first().unwrap_or_default().1);
            for place in (1..=test.len()).rev().take(2) {
                let (ids, values) = (&runner.program().calls, values_of(&test[..place]));
                for id in ids.iter().cycle().take(ids.len().max(SWEPT.min(8 * ids.len()))) {
                    let Some(call) = self.example(*id, rng) else {
                        continue;
                    };
                    for call in alike(call, &values).iter().chain([call]) {
                        batch.push_with(Tail::Fill(0), |to| {
                            join(&test[..place], to);
                            to.extend_from_slice(&call.bytes);
                            join(&test[place..], to);
                        });
                    }
                }
            }
            batch
        };
        run_turn(runner, variants)
    }

    /// Tries set-ups before the last call of some functions' latest tests.
    fn prepare(&self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let (rng, empty) = (&mut runner.rng(), runner.batch(NEW_EVENTS));
        let variants = |_: &Runner<'_>| {
            let mut batch = empty.clone();
            let Some((_, test)) = self.checked.values().choose(rng) else { return batch };
            for _ in 0..PREPARED {
                batch.push_with(Tail::Fill(0), |to| join(&self.setups.prepare(test, rng), to));
            }
            batch
        };
        run_turn(runner, variants)
    }

    /// Appends calls whose arguments are zeroes or drawn by the target, and remembers what they read.
    fn draw(
        &mut self,
        runner: &mut Runner<'_>,
        entry: &Entry,
        parent: &[Rc<Call>],
        mut batch: Batch,
    ) -> Result<(), Stop> {
        let (program, rng) = (runner.program(), &mut runner.rng());
        batch.domains = runner.domains(entry);
        for _ in 0..DRAWN {
            let id = program.calls[self.drawn % program.calls.len()];
            let is_plain = self.drawn < program.calls.len();
            let tail = if is_plain { Tail::Fill(0) } else { Tail::Draw(rng.random()) };
            batch.push_with(tail, |to| {
                join(parent, to);
                to.extend(id.to_le_bytes());
            });
            self.drawn += 1;
        }
        runner.run_until(&batch, &[], |_, run, _| {
            let calls = split(program, &Input::read_by(program, run.events));
            calls.get(parent.len()).inspect(|call| self.learn(call, rng));
            ControlFlow::Continue(())
        })
    }

    fn mutant(&self, runner: &Runner<'_>, parent: &[Rc<Call>], rng: &mut SmallRng) -> Sequence {
        let mut calls = parent.to_vec();
        for _ in 0..CALL_EDITS.pick(rng) {
            self.edit(runner, &mut calls, rng);
        }
        calls
    }

    /// Makes an edit, unless it does not apply.
    fn edit(&self, runner: &Runner<'_>, calls: &mut Sequence, rng: &mut SmallRng) -> Option<()> {
        let gap = rng.random_range(0..=calls.len());
        let at = gap.min(calls.len().saturating_sub(1));
        let example = |id: u32, rng: &mut SmallRng| self.example(id, rng).cloned();
        match CallEdit::pick(rng) {
            edit @ (CallEdit::Append | CallEdit::Insert) => {
                let call = example(*runner.program().calls.choose(rng)?, rng)?;
                let call =
                    if rng.random() { varied(runner, &call, rng) } else { None }.unwrap_or(call);
                calls.insert(if edit == CallEdit::Append { calls.len() } else { gap }, call);
            }
            CallEdit::Remove => _ = (at < calls.len()).then(|| calls.remove(at))?,
            CallEdit::Repeat => {
                let call = calls.get(at)?.clone();
                let place = rng.random_range(at..=calls.len());
                calls.splice(place..place, std::iter::repeat_n(call, 1 << rng.random_range(0..4)));
            }
            CallEdit::Replace => calls[at] = example(calls.get(at)?.id, rng)?,
            CallEdit::Vary => calls[at] = varied(runner, calls.get(at)?, rng)?,
            CallEdit::Agree => calls[at] = alike(calls.get(at)?, &values_of(&calls[..at]))?,
            CallEdit::Feed => self.outputs.insert(calls, rng)?,
            CallEdit::Merge => {
                for _ in 0..MERGED_TESTS.pick(rng) {
                    // Without its constructor, a test sets up the objects that are there.
                    let others = self.tests.choose(rng)?.iter().skip(1);
                    let new = others.filter(|call| calls.iter().all(|own| own.id != call.id));
                    let place = calls.len() - usize::from(calls.len() > 1 && rng.random());
                    calls.splice(place..place, new.cloned().collect::<Sequence>());
                }
            }
            edit @ (CallEdit::Continue | CallEdit::Prepend) => {
                let donor = self.sequences.choose(rng)?;
                // What follows a call of the same function is likely to suit its objects.
                let id = calls.get(at).map(|call| call.id);
                let common = donor.iter().position(|call| Some(call.id) == id).map(|it| it + 1);
                let cut = common.unwrap_or_else(|| rng.random_range(0..=donor.len()));
                match edit {
                    CallEdit::Continue => calls.extend_from_slice(&donor[cut..]),
                    _ => _ = calls.splice(..gap * usize::from(rng.random::<bool>()), donor.clone()),
                }
            }
        }
        Some(())
    }
}

/// Runs batches for a turn, or only one while there is no filter.
fn run_turn(
    runner: &mut Runner<'_>,
    mut next: impl FnMut(&Runner<'_>) -> Batch,
) -> Result<(), Stop> {
    match runner.has_filter()? {
        true => runner.run_filtered(TURN, next),
        false => runner.run(&next(runner), |_, _| {}),
    }
}

fn ids(calls: &[Rc<Call>]) -> Vec<u32> {
    calls.iter().map(|call| call.id).collect()
}

/// The same call with one other value.
fn varied(runner: &Runner<'_>, call: &Call, rng: &mut SmallRng) -> Option<Rc<Call>> {
    let (field, mut call) = (*call.fields.choose(rng)?, call.clone());
    let bits = match rng.random() {
        true => runner.readers().guess(field.reader, rng),
        false => runner.readers().sample(field.reader, rng),
    };
    field.set_bits(&mut call.bytes, bits);
    Some(call.into())
}

/// The last value that each site has read in some calls, and the id of its call.
fn values_of(calls: &[Rc<Call>]) -> FxHashMap<u32, (u32, u128)> {
    let fields = calls.iter().flat_map(|call| call.fields.iter().map(move |field| (call, field)));
    fields.map(|(call, field)| (field.reader, (call.id, field.bits(&call.bytes)))).collect()
}

/// The call with the structs that other functions have been given, if it has any of their types. One
/// function of the harness fills all structs of a type, so their values have the same sites.
fn alike(call: &Call, values: &FxHashMap<u32, (u32, u128)>) -> Option<Rc<Call>> {
    let mut changed = None;
    for field in &call.fields {
        if let Some(&(_, bits)) = values.get(&field.reader).filter(|it| it.0 != call.id) {
            field.set_bits(&mut changed.get_or_insert_with(|| call.clone()).bytes, bits);
        }
    }
    changed.filter(|it| it.bytes != call.bytes).map(Rc::new)
}
