//! Pairs: seeks the test vectors that MC/DC lacks. It takes an input with a known vector, and flips
//! one condition there while those before it hold. The feedback keeps the vector that comes of
//! that, and a later turn goes on from it.
//!
//! Such a condition has mostly gone both ways already, so it is no target of the other stages.

mod deviations;
mod frontier;

use std::collections::BTreeMap;
use std::rc::Rc;

use rand::Rng;
use rand::seq::IndexedRandom;
use slalom_model::mcdc::Decision;
use slalom_model::search::{Halt, Stop};
use slalom_model::{Cost, Outcome, SiteId, SiteKind, Trace};

use self::deviations::{Deviation, deviations};
use self::frontier::{Aim, Frontier};
use super::{descent, fields, hints, indirect, library};
use crate::concolic::flip_event;
use crate::corpus::Entry;
use crate::descent::{Objective, answer, closest_visit};
use crate::feature::{ALTERNATIVES, Domain, Feature};
use crate::knobs::{EARLIER_IN_CALLEE, PAIR_FROM_OTHER, PairTactic};
use crate::runner::Runner;
use crate::stage::{Stage, executions_for};
use crate::values::InputKind;

/// The executions of the first turn at a flip.
const EXECUTIONS: u64 = 400;
/// The solver's effort for a flip, for each turn that the flip has had.
const EFFORT: Cost = Cost(2_000_000);
/// The work on another search's decision counts this many times.
const FOREIGN_FACTOR: u64 = 6;

#[derive(Default)]
pub(super) struct Pairs {
    /// The decisions that runs have evaluated, by their indices.
    decisions: BTreeMap<usize, Record>,
    cursor: usize,
}

#[derive(Default)]
struct Record {
    frontier: Frontier,
    spent: Cost,
    /// Whether it has had no aim since its last new vector.
    is_idle: bool,
}

impl Stage for Pairs {
    fn turn(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let Some((decision, aim)) = self.next(runner) else { return Ok(()) };
        let start = runner.now();
        let result = pursue(runner, &runner.program().decisions[decision], aim);
        self.decisions.entry(decision).or_default().spent += runner.now() - start + Cost(1);
        result
    }

    fn suits(&self, runner: &Runner<'_>) -> bool {
        runner.verifier().pairs().open() > 0
    }
}

impl Pairs {
    /// An aim of the decision that has had the least work.
    fn next(&mut self, runner: &Runner<'_>) -> Option<(usize, Aim)> {
        let (program, pairs, share) = (runner.program(), runner.verifier().pairs(), runner.share());
        for &number in runner.corpus().changes(Domain::Vector, &mut self.cursor) {
            let vector = number as SiteId;
            let Some(index) = program.decision_of(vector) else { continue };
            let record = self.decisions.entry(index).or_default();
            record.frontier.add(&program.decisions[index], vector);
            (record.spent, record.is_idle) = (record.spent / 2, false);
        }
        self.decisions.retain(|&index, _| pairs.is_open(index));
        loop {
            let busy = self.decisions.iter_mut().filter(|(_, record)| !record.is_idle);
            let (&index, record) = busy.min_by_key(|(index, record)| {
                let is_own = share.has(program.decisions[**index].vectors.start);
                (record.spent + Cost(1)) * if is_own { 1 } else { FOREIGN_FACTOR }
            })?;
            let lacks = |half| pairs.lacks(index, half);
            match record.frontier.next(&program.decisions[index], lacks, &mut runner.rng()) {
                Some(aim) => return Some((index, aim)),
                None => record.is_idle = true,
            }
        }
    }
}

/// Steers one evaluation of a decision along the aim's steps, one flip after another.
fn pursue(runner: &mut Runner<'_>, decision: &Decision, aim: Aim) -> Result<(), Stop> {
    let Some(entry) = start_of(runner, aim) else { return Ok(()) };
    let whole = 2 * entry.length + 4_000;
    let Some(step) = aim.step else { return runner.trace(&entry.input.bytes, whole).map(drop) };
    let mut wanted = decision.steps(aim.vector);
    wanted.retain(|earlier| earlier.condition < step.condition);
    wanted.push(step.flipped());

    let mut trace = runner.trace(&entry.input.bytes, entry.length + 64)?;
    let mut next = choose(runner, &trace, &deviations(&trace, decision, &wanted), aim.tries);
    while let Some(Deviation { agreeing, event }) = next {
        let Some(input) = flip_condition(runner, trace, event, aim.tries)? else { break };
        // The runs of an objective end soon after its event, and a test needs a whole one.
        trace = runner.trace(&input, whole)?;
        let is_further = |it: &Deviation| it.agreeing > agreeing && it.event > event;
        let later = deviations(&trace, decision, &wanted).into_iter().find(is_further);
        next = later.filter(|_| agreeing + 1 < wanted.len());
    }
    Ok(())
}

/// The input that first had the aim's vector. The way to the decision may rule out the flip there,
/// so later turns also take other inputs with that vector, or with another.
fn start_of(runner: &Runner<'_>, aim: Aim) -> Option<Entry> {
    let rng = &mut runner.rng();
    let is_other = aim.tries > 0 && aim.step.is_some() && PAIR_FROM_OTHER.hits(rng);
    let vector = if is_other { aim.other } else { aim.vector };
    let slots = 0..ALTERNATIVES.min(aim.tries.into());
    let others = slots.map(|slot| Feature::alternative(Outcome::new(vector, true), slot));
    let features = others.chain([Feature::vector(vector)]);
    let entries: Vec<_> = features.filter_map(|feature| runner.corpus().get(feature)).collect();
    entries.choose(rng).copied().cloned()
}

/// The evaluation that comes closest, or at later turns any.
fn choose(runner: &Runner<'_>, trace: &Trace, all: &[Deviation], tries: u32) -> Option<Deviation> {
    if tries > 0 && runner.rng().random() {
        return all.choose(&mut runner.rng()).copied();
    }
    let agreeing = all.iter().map(|it| it.agreeing).max()?;
    let furthest = all.iter().filter(|it| it.agreeing == agreeing).map(|it| it.event);
    Some(Deviation { agreeing, event: closest_visit(runner, &trace.events, furthest)? })
}

/// Tries one tactic on a condition's event. Returns the input that has flipped it, if that is known.
fn flip_condition(
    runner: &mut Runner<'_>,
    trace: Trace,
    event: usize,
    tries: u32,
) -> Result<Option<Vec<u8>>, Stop> {
    runner.work_on(trace.events[event].outcome.site(), None);
    let can_solve = runner.has_solver() && runner.tracer_setup() == Some(Cost(0));
    let is_possible = |tactic| match tactic {
        PairTactic::Direct => true,
        PairTactic::Solver => tries > 0 && can_solve,
        PairTactic::Callee | PairTactic::Indirect => tries > 0,
    };
    let tactic = PairTactic::WEIGHTS.pick_if(is_possible, &mut runner.rng());
    if tactic == Some(PairTactic::Solver) {
        let effort = (EFFORT * u64::from(tries)).min(EFFORT.max(runner.now().age() / 8));
        return flip_event(runner, &trace.input.bytes, event, effort);
    }
    let event = match tactic {
        Some(PairTactic::Callee) => event_of_callee(runner, &trace, event).unwrap_or(event),
        _ => event,
    };
    let deadline = runner.executions() + executions_for(EXECUTIONS, tries, event);
    let objective = Objective::new(runner, Rc::new(trace), event, deadline);
    answer(match tactic {
        Some(PairTactic::Indirect) => indirect::flip_earlier_ones(runner, objective),
        _ => flip(runner, &objective),
    })
}

/// One of the last comparisons in the function that a condition has called. The result of such
/// a call has no slope.
fn event_of_callee(runner: &Runner<'_>, trace: &Trace, index: usize) -> Option<usize> {
    let (program, events) = (runner.program(), &trace.events);
    let inside = (0..index).rev().take_while(|&at| events[at].context != events[index].context);
    let skipped = EARLIER_IN_CALLEE.streak(8, &mut runner.rng()) as usize;
    inside.filter(|&at| program.site(events[at].outcome).is_decision()).take(skipped + 1).last()
}

/// Flips an event by the means of the stages that suit it.
fn flip(runner: &mut Runner<'_>, objective: &Objective) -> Result<(), Halt> {
    // The result of `strcmp` is compared right after the call.
    if let Some(before) = objective.index.checked_sub(1)
        && let outcome = objective.trace.events[before].outcome
        && runner.program().site(outcome).kind == SiteKind::Library
        && !outcome.direction()
        && runner.rng().random()
    {
        let mismatch = objective.other(runner, objective.trace.clone(), before, objective.deadline);
        library::match_all(runner, mismatch)?;
    }
    if runner.input_kind() != InputKind::Values && runner.rng().random() {
        return fields::work(runner, objective);
    }
    hints::try_hints(runner, objective)?;
    descent::solve(runner, objective)
}
