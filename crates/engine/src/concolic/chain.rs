//! Chains: when a flip reveals the next guard, solving goes on from there.

use rand::seq::IndexedRandom;
use slalom_model::formula::Role;
use slalom_model::search::{Aim, Stop};
use slalom_model::{Cost, Termination, Trace};

use super::flip::{Flip, flip};
use super::path::Path;
use crate::feature::Domain;
use crate::runner::Runner;

/// A chain pauses after this many links in a row that bring nothing new.
const PATIENCE: u32 = 48;
/// It also pauses at this cost, or at half of what the search has had, since the guards
/// of a loop can bring longer runs for ever.
const TURN_COST: Cost = Cost(60_000_000);
/// What the scheduler is told that a link with something new has gained.
const LINK_REWARD: f64 = 0.05;
/// The most new targets that are tried at one link, and the most conditions before its end.
const TARGETS: usize = 6;
const GUARDS: usize = 3;
/// A run that is this long is not pushed on: its guards are endless.
const ENDLESS_EVENTS: usize = 30_000;

/// A run that is being pushed on.
pub(crate) struct Chain {
    pub trace: Trace,
    /// The events before this one have been dealt with.
    pub from: usize,
    /// What one query may cost. It grows with what the chain has cost, which a failure would waste.
    pub effort: Cost,
}

impl Chain {
    /// Follows the run past one guard after another, and flips the branches that come into view.
    /// Returns what is left to do if a guard needs more effort, or if it is time to pause.
    pub fn follow(mut self, runner: &mut Runner<'_>) -> Result<Option<Self>, Stop> {
        let (mut idle, start) = (0, runner.now());
        while self.trace.events.len() < ENDLESS_EVENTS {
            if idle == PATIENCE || runner.now() - start > TURN_COST.max(start.age() / 2) {
                return Ok(Some(self));
            }
            let Some(path) =
                Path::trace(runner, &self.trace.input.bytes, self.trace.events.len() + 1)?
            else {
                break;
            };
            let known = (runner.corpus().added(Domain::Outcome), runner.longest_trace());
            self.effort = self.effort.max((runner.now() - start) / 4);
            (self.trace, self.from) = match link(runner, &path, self.from, self.effort)? {
                Link::Next(trace, event) => (trace, event + 1),
                Link::End { too_hard } => {
                    return Ok(too_hard.then(|| Self { effort: self.effort * 4, ..self }));
                }
            };
            // The guards before a program's first goal bring no new outcome, only a longer run.
            let is_new = (runner.corpus().added(Domain::Outcome), runner.longest_trace()) != known;
            runner.reward(if is_new { LINK_REWARD } else { 0.0 });
            idle = if is_new { 0 } else { idle + 1 };
        }
        Ok(None)
    }
}

enum Link {
    /// This run gets further, by a flip at this event.
    Next(Trace, usize),
    End {
        too_hard: bool,
    },
}

fn link(runner: &mut Runner<'_>, path: &Path, from: usize, effort: Cost) -> Result<Link, Stop> {
    let (conditions, length) = (&path.formula.conditions, path.formula.events.len());
    let is_free = path.free_from(0);
    let fresh = conditions.partition_point(|one| (one.event as usize) < from)..conditions.len();
    let is_relevant = |runner: &Runner<'_>, at: usize| {
        path.other_outcome(at).is_some_and(|other| runner.distance_to_goal(other).is_some())
    };
    let is_target = |runner: &Runner<'_>, at: usize| {
        path.other_outcome(at).is_some_and(|other| {
            let is_sought = match runner.config().aim {
                Aim::Branches => runner.distance_to_goal(other) == Some(0),
                Aim::Error => runner.distance_to_goal(other).is_some(),
            };
            is_sought && !runner.has_seen(other)
        })
    };

    // The guard that turned the run away is the last that bound it.
    let has_ended = !matches!(path.formula.termination, Termination::Limit(_));
    let is_guard = |&at: &usize| match conditions[at].role {
        Role::Decision => conditions[at].until == u32::MAX && is_relevant(runner, at),
        Role::Assumption | Role::Division => path.formula.value(conditions[at].node) == 0,
        Role::Access => false,
    };
    let (mut next, mut too_hard) = (None, false);
    let guards: Vec<_> =
        fresh.clone().rev().filter(is_guard).take(if has_ended { GUARDS } else { 0 }).collect();
    for at in guards {
        match flip(runner, path, at, &is_free, effort)? {
            Flip::Done(trace) if trace.events.len() >= length => {
                next = Some(Link::Next(trace, conditions[at].event as usize))
            }
            Flip::TooHard => too_hard = true,
            _ => continue,
        }
        break;
    }

    // A division that can trap is a bug that takes no new branch.
    let is_division = |&at: &usize| {
        conditions[at].role == Role::Division && path.formula.value(conditions[at].node) == 1
    };
    let divisions: Vec<_> = fresh.clone().filter(is_division).collect();
    if runner.config().seeks_crashes
        && let Some(&at) = divisions.choose(&mut runner.rng())
    {
        flip(runner, path, at, &is_free, effort / 4)?;
    }

    let targets: Vec<_> = fresh.filter(|&at| is_target(runner, at)).take(TARGETS).collect();
    for at in targets {
        if is_target(runner, at)
            && let Flip::Done(trace) = flip(runner, path, at, &is_free, effort / 4)?
        {
            next.get_or_insert(Link::Next(trace, conditions[at].event as usize));
        }
    }
    Ok(next.unwrap_or(Link::End { too_hard }))
}
