//! The solver: where the other stages have stalled, traces a run that reaches a target and solves
//! for its other direction.

use rand::Rng;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;
use slalom_model::formula::Role;
use slalom_model::{Outcome, Termination};

use super::{Context, Stage};
use crate::Verdict;
use crate::full::agenda::{Agenda, Turn};
use crate::full::batch_for;
use crate::full::exact::{Flip, Path, flip, follow, setup_steps};
use crate::full::solve::closest_visit;
use crate::input::Trace;
use crate::probe::{Probe, Stop};

/// The first effort for a target, in steps. It doubles each time that it is not enough.
const EFFORT: u64 = 10_000_000;
/// The tracer is built when the search has found nothing for this many times as long as that takes.
const STALL: u64 = 2;
/// The longest run that is traced.
const MAX_EVENTS: usize = 100_000;
/// How many of the latest values are free, when not all are.
const WINDOW: usize = 48;
/// How many conflicts one turn follows.
const DETOURS: usize = 4;

#[derive(Default)]
pub(super) struct Solving {
    agenda: Agenda,
    /// The agenda's clock, which runs faster during turns that found nothing to solve.
    clock: u64,
    records: FxHashMap<Outcome, Record>,
    /// How often chains that start from kept inputs have met a guard that was too hard.
    hard_chains: u32,
    /// The steps that such chains have had.
    chain_steps: u64,
    /// The number of tests, and the search's steps when it was first seen.
    last_find: (usize, u64),
    /// The turns in a row that found nothing to solve, and the end of the rest that they earn.
    futile: u32,
    rests_until: u64,
}

/// What earlier turns say about a target.
#[derive(Clone, Copy, Default)]
struct Record {
    /// How often the effort has doubled, and how often the length of the run has.
    harder: u32,
    longer: u32,
}

/// How a turn at a target ended.
enum End {
    /// This run has flipped the event with this index.
    Flipped(Trace, usize),
    OutOfEffort,
    /// All visits are closed, and the run goes on past them.
    OutOfVisits,
    Futile,
}

impl Stage for Solving {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        if !self.is_due(probe) {
            return Ok(());
        }
        let start = probe.steps;
        let turn = match 5 * self.chain_steps < context.spent {
            true => None,
            false => self.agenda.next(probe, context.relevance, self.clock, |_| true),
        };
        let is_futile = match &turn {
            Some(turn) => self.work_on_target(probe, context, turn)?,
            None => self.follow_kept_input(probe, context)?,
        };
        let cost = probe.steps - start;
        let (clock, factor) =
            if turn.is_some() { (&mut self.clock, 16) } else { (&mut self.chain_steps, 2) };
        *clock += if is_futile { factor * cost } else { cost };
        self.futile = if is_futile { self.futile + 1 } else { 0 };
        self.rests_until = probe.steps + cost.min(EFFORT) * u64::from(self.futile / 8).min(30);
        Ok(())
    }
}

impl Solving {
    fn is_due(&mut self, probe: &Probe<'_>) -> bool {
        let tests = probe.known.keeper.progress.tests;
        if tests != self.last_find.0 {
            self.last_find = (tests, probe.steps);
        }
        let has_stalled = |setup| probe.steps - self.last_find.1 >= STALL * setup;
        probe.aids.solver.as_ref().is_some_and(|solver| solver.is_available())
            && !probe.known.corpus.readers.reached.is_empty()
            && probe.steps >= self.rests_until
            && setup_steps(probe).is_some_and(has_stalled)
    }

    /// Returns whether the turn was futile.
    fn work_on_target(
        &mut self,
        probe: &mut Probe<'_>,
        context: &Context<'_>,
        turn: &Turn,
    ) -> Result<bool, Stop> {
        let record = self.records.entry(turn.wanted).or_default();
        let effort = effort(probe, record.harder);
        let events = ((turn.entry.steps + 64) << record.longer).min(MAX_EVENTS);
        let mut is_futile = false;
        probe.activate(context.part, Some(turn.wanted.site()), |probe| {
            match attack(probe, turn, events, effort)? {
                End::Flipped(trace, event) => {
                    follow(probe, context.relevance, trace, event + 1, effort)?;
                }
                End::OutOfEffort => record.harder += 1,
                End::OutOfVisits if events < MAX_EVENTS => record.longer += 1,
                End::OutOfVisits | End::Futile => is_futile = true,
            }
            let flipped = probe.known.corpus.novelty.has_seen(turn.wanted);
            Ok(if flipped { Verdict::Flipped } else { Verdict::Failed })
        })?;
        Ok(is_futile)
    }

    /// Pushes a kept input past its guards, which need not be targets. Returns whether that was futile.
    fn follow_kept_input(
        &mut self,
        probe: &mut Probe<'_>,
        context: &Context<'_>,
    ) -> Result<bool, Stop> {
        let entry = probe.known.corpus.any(&mut probe.rng).cloned().unwrap_or_default();
        let known = probe.known.corpus.outcomes.added;
        probe.activate(context.part, None, |probe| {
            let limits = batch_for(probe, (2 * entry.steps + 500).min(MAX_EVENTS)).limits;
            let trace = probe.trace(&entry.input.bytes, limits)?;
            let effort = effort(probe, self.hard_chains / 2);
            self.hard_chains += u32::from(follow(probe, context.relevance, trace, 0, effort)?);
            Ok(Verdict::Finished)
        })?;
        Ok(probe.known.corpus.outcomes.added == known)
    }
}

/// An effort that has doubled, but is never more than a part of the search so far.
fn effort(probe: &Probe<'_>, doublings: u32) -> u64 {
    (EFFORT << doublings.min(16)).min(EFFORT.max(probe.steps / 2))
}

/// Tries the visits of a target on its input's path, and then on paths that avoid their conflicts.
fn attack(probe: &mut Probe<'_>, turn: &Turn, events: usize, effort: u64) -> Result<End, Stop> {
    let mut input = turn.entry.input.bytes.clone();
    let (mut end, mut deadline) = (End::Futile, None);
    for detour in 0..=DETOURS {
        let Some(path) = Path::trace(probe, &input, events)? else { break };
        let deadline = *deadline.get_or_insert(probe.steps + effort);
        let (visits, first_free) = visits(probe, &path, turn);
        let is_free = path.free_from(first_free);
        let mut conflicts = Vec::new();
        for &visit in &visits {
            let Some(left) = deadline.checked_sub(probe.steps) else { return Ok(End::OutOfEffort) };
            match flip(probe, &path, visit, &is_free, left.max(effort / 2))? {
                Flip::Done(trace) => {
                    return Ok(End::Flipped(trace, path.formula.conditions[visit].event as usize));
                }
                Flip::TooHard => return Ok(End::OutOfEffort),
                Flip::Closed(conflict) => conflicts.extend(conflict),
                Flip::Failed => {}
            }
        }
        if detour == 0
            && first_free == 0
            && !visits.is_empty()
            && matches!(path.formula.termination, Termination::Limit(_))
        {
            end = End::OutOfVisits;
        }

        // One of the branches that the proof needed must go the other way.
        conflicts.retain(|&at| {
            path.formula.conditions[at].role == Role::Decision && !visits.contains(&at)
        });
        let latest = conflicts.iter().max().filter(|_| probe.rng.random());
        let Some(&branch) = latest.or(conflicts.choose(&mut probe.rng)) else { break };
        let Flip::Done(trace) = flip(probe, &path, branch, &is_free, effort / 4)? else { break };
        if probe.known.corpus.novelty.has_seen(turn.wanted) {
            return Ok(End::Flipped(trace, path.formula.conditions[branch].event as usize));
        }
        if trace.events.iter().any(|event| event.outcome.site() == turn.wanted.site()) {
            input = trace.input.bytes;
        }
    }
    Ok(end)
}

/// The conditions to try, and the first value that may change.
///
/// Most turns go through all visits in order, so that each query builds on the last. Where that is
/// a long way, some take only the closest visit, and keep the values before its last few.
fn visits(probe: &mut Probe<'_>, path: &Path, turn: &Turn) -> (Vec<usize>, usize) {
    let (formula, site) = (&path.formula, turn.wanted.site());
    let mut visits: Vec<_> = (0..formula.conditions.len()).collect();
    visits.retain(|&at| path.other_outcome(at) == Some(turn.wanted));
    let mut exact = formula.events.iter().take(formula.exact_until.min(formula.followed) as usize);
    if !visits.is_empty() || exact.any(|event| event.outcome.site() == site) {
        probe.obstacles.note_dependence(site, !visits.is_empty());
    }
    let events = visits.iter().map(|&at| formula.conditions[at].event as usize);
    let closest = closest_visit(probe, &formula.events, events).filter(|_| turn.tries % 3 == 1);
    match closest.map(|event| (path.decision_at(event), path.input.fields_before(event).len())) {
        Some((Some(visit), values)) if values > WINDOW => (vec![visit], values - WINDOW),
        _ => (visits, 0),
    }
}
