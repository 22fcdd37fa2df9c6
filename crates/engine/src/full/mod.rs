//! The full strategy: stages around the report's tree, and a scheduler that shares the steps.

mod agenda;
mod bytes;
mod corpus;
mod domains;
mod exact;
mod novelty;
mod pool;
mod relevance;
mod scheduler;
mod solve;
mod stages;
mod values;

use std::ops::ControlFlow;

use slalom_model::{Batch, Limits};

pub(crate) use self::corpus::Corpus;
use self::relevance::Relevance;
use self::scheduler::Scheduler;
pub(crate) use self::solve::DependenceCosts;
use self::stages::Context;
use crate::knowledge::time_for;
use crate::probe::{Probe, Stop};
use crate::{Part, StopReason};

/// The longest trace that a stage asks for. Longer runs report only what they reach.
const MAX_TRACE: usize = 1 << 20;
/// After this many turns in a row with nothing to do, no stage will have anything again.
const IDLE_TURNS: usize = 10_000;

/// Gives turns to the stages until nothing is left to cover, or the probe stops the search.
pub(crate) fn search(probe: &mut Probe<'_>) -> Result<StopReason, Stop> {
    probe.known.tree_watches = false;
    let mut stages = stages::all(probe.program);
    let sanitizes = probe.known.keeper.suspects.sanitizes();
    stages
        .retain(|slot| probe.is_enabled(slot.part) && (sanitizes || slot.part != Part::Sanitizer));
    let mut scheduler =
        Scheduler::new(stages.iter().map(|slot| slot.weight), probe.is_enabled(Part::Scheduler));
    let mut relevance = Relevance::new(probe.program);
    let mut spent = vec![0; stages.len()];
    let mut idle = 0;
    while let Some(turn) = scheduler.next().filter(|_| idle < IDLE_TURNS) {
        probe.check()?;
        probe.hear_team()?;
        if probe.is_covered() {
            return Ok(StopReason::Covered);
        }
        relevance.update(probe);
        let (steps, before) = (probe.steps, worth(probe));
        let owed = stages.iter_mut().position(|slot| slot.stage.is_owed(probe));
        let turn = owed.unwrap_or(turn);
        let slot = &mut stages[turn];
        slot.stage
            .turn(probe, &Context { part: slot.part, relevance: &relevance, spent: spent[turn] })?;
        if probe.steps == steps {
            scheduler.skip(turn);
            idle += 1;
        } else {
            spent[turn] += probe.steps - steps;
            let cost = if owed.is_some() { 0 } else { probe.steps - steps };
            scheduler.charge(turn, cost, worth(probe) - before);
            idle = 0;
        }
    }
    Ok(StopReason::Exhausted)
}

/// What the search has gained so far.
fn worth(probe: &Probe<'_>) -> f64 {
    probe.known.corpus.worth + probe.known.keeper.progress.tests as f64
}

/// Shows the corpus another search's input, whose run takes about `steps` events.
pub(crate) fn take_in(probe: &mut Probe<'_>, input: &[u8], steps: u64) -> Result<(), Stop> {
    let mut batch = batch_for(probe, 2 * steps.min(MAX_TRACE as u64) as usize + 4_000);
    batch.push(input, probe.fill());
    probe.run(&batch, &[], |_, _, _| ControlFlow::Continue(()))
}

/// An empty batch for runs of up to `steps` events. With raised limits turned on, that may be
/// past the configured limit on the trace, and those on input and stack then rise with it.
fn batch_for(probe: &Probe<'_>, steps: usize) -> Batch {
    let limits = probe.limits();
    if !probe.is_enabled(Part::RaisedLimits) || steps <= limits.trace as usize {
        return Batch::new(Limits { trace: steps.min(limits.trace as usize) as u32, ..limits });
    }
    let steps = (steps as u64).min(limits.steps);
    let most = u32::try_from(steps).unwrap_or(u32::MAX);
    let trace = most.min((MAX_TRACE as u32).max(limits.trace));
    let mut batch = Batch::new(Limits {
        trace,
        steps: if most > trace { steps } else { limits.steps },
        input_bytes: limits.input_bytes.max(most.saturating_mul(8).min(18_000_000)),
        stack_depth: limits.stack_depth.max(most),
        time: time_for(steps, limits.time),
        ..limits
    });
    batch.past_trace = most > trace;
    batch
}
