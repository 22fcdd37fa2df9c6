//! The solver: where the other stages have stalled, traces a run that reaches a target and solves
//! for its other direction.

use std::mem;

use rustc_hash::FxHashMap;
use slalom_model::Outcome;

use super::{Context, Stage};
use crate::Verdict;
use crate::full::agenda::{Agenda, Turn};
use crate::full::batch_for;
use crate::full::exact::{Chain, End, MAX_EVENTS, Siege, setup_steps};
use crate::probe::{Probe, Stop};

/// The first effort for a target, in steps. It grows fourfold each time that it is not enough,
/// since the solver then has to start again.
const EFFORT: u64 = 10_000_000;
/// The tracer is built when the search has found nothing for this many times as long as that
/// takes, or has lasted this many times as long.
const STALL: u64 = 1;
const AGE: u64 = 5;
/// The most chains that wait for another turn.
const CHAINS: usize = 4;

#[derive(Default)]
pub(super) struct Solving {
    agenda: Agenda,
    sieges: FxHashMap<Outcome, Siege>,
    /// The chains that have paused, the longest last.
    chains: Vec<Chain>,
    /// What each kind of work has had, in steps. A turn that found nothing to solve counts more.
    clocks: [u64; 3],
    /// The number of tests, and the search's steps when it was first seen.
    last_find: (usize, u64),
    /// The turns in a row that found nothing to solve, and the end of the rest that they earn.
    futile: u32,
    rests_until: u64,
    has_begun: bool,
}

/// The kinds of work, which index the clocks.
const TARGETS: usize = 0;
const PAUSED_CHAINS: usize = 1;
const NEW_CHAINS: usize = 2;

impl Stage for Solving {
    fn turn(&mut self, probe: &mut Probe<'_>, context: &Context<'_>) -> Result<(), Stop> {
        if !self.is_due(probe) {
            return Ok(());
        }
        // No kind of work, and no target, is to blame for the tracer's build.
        let start = probe.steps + setup_steps(probe).unwrap_or(0);
        if self.chains.is_empty() {
            self.clocks[PAUSED_CHAINS] = self.clocks[TARGETS];
        }
        let [targets, paused, new] = self.clocks;
        let (kind, is_futile) = if paused < targets.min(4 * new)
            && let Some(chain) = self.chains.pop()
        {
            (PAUSED_CHAINS, self.resume(probe, context, chain)?)
        } else if targets <= 4 * new
            && let Some(turn) = self.agenda.next(probe, context.relevance, targets, |_| true)
        {
            (TARGETS, self.work_on_target(probe, context, &turn)?)
        } else {
            self.clocks[TARGETS] = targets.max(4 * new);
            (NEW_CHAINS, self.follow_kept_input(probe, context)?)
        };
        let cost = probe.steps.saturating_sub(start);
        self.clocks[kind] += if is_futile { 8 * cost } else { cost };
        self.futile = if is_futile { self.futile + 1 } else { 0 };
        self.rests_until = probe.steps + cost.min(EFFORT) * u64::from(self.futile / 4).min(40);
        Ok(())
    }

    /// The tracer's build is paid for by all stages.
    fn is_owed(&mut self, probe: &Probe<'_>) -> bool {
        setup_steps(probe) > Some(0)
            && self.is_due(probe)
            && !mem::replace(&mut self.has_begun, true)
    }
}

impl Solving {
    fn is_due(&mut self, probe: &Probe<'_>) -> bool {
        let tests = probe.known.keeper.progress.tests;
        if tests != self.last_find.0 {
            self.last_find = (tests, probe.steps);
        }
        let has_stalled =
            |setup| probe.steps - self.last_find.1 >= STALL * setup || probe.steps >= AGE * setup;
        probe.aids.solver.is_some()
            && !probe.known.corpus.readers.reached.is_empty()
            && probe.steps >= self.rests_until
            && setup_steps(probe).is_some_and(has_stalled)
    }

    /// Returns whether the turn was futile, as the other kinds of work do.
    fn work_on_target(
        &mut self,
        probe: &mut Probe<'_>,
        context: &Context<'_>,
        turn: &Turn,
    ) -> Result<bool, Stop> {
        let mut siege = self.sieges.remove(&turn.wanted).unwrap_or_default();
        let effort = affordable(probe, EFFORT << siege.doublings);
        let (mut is_futile, start) = (false, probe.steps);
        probe.activate(context.part, Some(turn.wanted.site()), |probe| {
            match siege.attack(probe, turn, effort)? {
                End::Flipped(trace, event) => {
                    self.follow(probe, context, Chain { trace, from: event + 1, effort })?
                }
                End::OutOfEffort if effort == EFFORT << siege.doublings => {
                    siege.doublings = (siege.doublings + 2).min(16)
                }
                End::OutOfEffort => is_futile = probe.steps - start < effort / 4,
                End::Deeper => {}
                End::Futile => is_futile = true,
            }
            let flipped = probe.known.corpus.novelty.has_seen(turn.wanted);
            Ok(if flipped { Verdict::Flipped } else { Verdict::Failed })
        })?;
        self.sieges.insert(turn.wanted, siege);
        Ok(is_futile)
    }

    /// Pushes a kept input past its guards, which need not be targets.
    fn follow_kept_input(
        &mut self,
        probe: &mut Probe<'_>,
        context: &Context<'_>,
    ) -> Result<bool, Stop> {
        let entry = probe.known.corpus.any(&mut probe.rng).cloned().unwrap_or_default();
        let (input, steps) = match probe.longest.input.take() {
            Some(input) => (input, probe.longest.steps),
            None => (entry.input.bytes.clone(), entry.steps),
        };
        let worth = probe.known.corpus.worth;
        probe.activate(context.part, None, |probe| {
            let limits = batch_for(probe, (2 * steps + 500).min(MAX_EVENTS)).limits;
            let trace = probe.trace(&input, limits)?;
            self.follow(probe, context, Chain { trace, from: 0, effort: EFFORT })?;
            Ok(Verdict::Finished)
        })?;
        Ok(probe.known.corpus.worth == worth)
    }

    fn resume(
        &mut self,
        probe: &mut Probe<'_>,
        context: &Context<'_>,
        chain: Chain,
    ) -> Result<bool, Stop> {
        let (worth, effort) = (probe.known.corpus.worth, affordable(probe, chain.effort));
        let (start, length) = (probe.steps, chain.trace.events.len());
        probe.activate(context.part, None, |probe| {
            self.follow(probe, context, Chain { effort, ..chain }).map(|()| Verdict::Finished)
        })?;
        // A guard that is still too hard has had a fair try, and guards that are passed to no end have not.
        let is_stuck = self.chains.iter().any(|chain| chain.trace.events.len() == length);
        Ok(if is_stuck {
            probe.steps - start < EFFORT / 4
        } else {
            probe.known.corpus.worth == worth
        })
    }

    fn follow(
        &mut self,
        probe: &mut Probe<'_>,
        context: &Context<'_>,
        chain: Chain,
    ) -> Result<(), Stop> {
        let longest = probe.longest.steps;
        self.chains.extend(chain.follow(probe, context.relevance)?);
        // A record that this chain has set leads nowhere that it has not been.
        probe.longest.input.take_if(|_| probe.longest.steps > longest);
        self.chains.sort_by_key(|chain| chain.trace.events.len());
        self.chains.drain(..self.chains.len().saturating_sub(CHAINS));
        Ok(())
    }
}

/// An effort, but no more than the search so far.
fn affordable(probe: &Probe<'_>, effort: u64) -> u64 {
    effort.min(EFFORT.max(probe.steps))
}
