//! Chains: when a flip reveals the next guard, solving goes on from there.

use rand::seq::IndexedRandom;
use slalom_model::Termination;
use slalom_model::formula::Role;

use super::flip::{Flip, flip};
use super::path::Path;
use crate::Aim;
use crate::full::relevance::Relevance;
use crate::input::Trace;
use crate::probe::{Probe, Stop};

/// A chain pauses after this many links in a row that bring no news.
const PATIENCE: u32 = 48;
/// It also pauses after this many steps, or half as many as the search has had, since the guards
/// of a loop can bring longer runs for ever.
const TURN_STEPS: u64 = 60_000_000;
/// What the scheduler is told that a link with news has gained.
const LINK_WORTH: f64 = 0.05;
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
    pub effort: u64,
}

impl Chain {
    /// Follows the run past one guard after another, and flips the branches that come into view.
    /// Returns what is left to do if a guard needs more effort, or if it is time to pause.
    pub fn follow(
        mut self,
        probe: &mut Probe<'_>,
        relevance: &Relevance,
    ) -> Result<Option<Self>, Stop> {
        let (mut idle, start) = (0, probe.steps);
        while self.trace.events.len() < ENDLESS_EVENTS {
            if idle == PATIENCE || probe.steps - start > TURN_STEPS.max(start / 2) {
                return Ok(Some(self));
            }
            let Some(path) =
                Path::trace(probe, &self.trace.input.bytes, self.trace.events.len() + 1)?
            else {
                break;
            };
            let known = (probe.known.corpus.outcomes.added, probe.longest.steps);
            self.effort = self.effort.max((probe.steps - start) / 4);
            (self.trace, self.from) = match link(probe, relevance, &path, self.from, self.effort)? {
                Link::Next(trace, event) => (trace, event + 1),
                Link::End { too_hard } => {
                    return Ok(too_hard.then(|| Self { effort: 4 * self.effort, ..self }));
                }
            };
            // The guards before a program's first goal bring no new outcome, only a longer run.
            let is_news = (probe.known.corpus.outcomes.added, probe.longest.steps) != known;
            probe.known.corpus.worth += if is_news { LINK_WORTH } else { 0.0 };
            idle = if is_news { 0 } else { idle + 1 };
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

fn link(
    probe: &mut Probe<'_>,
    relevance: &Relevance,
    path: &Path,
    from: usize,
    effort: u64,
) -> Result<Link, Stop> {
    let (conditions, length) = (&path.formula.conditions, path.formula.events.len());
    let is_free = path.free_from(0);
    let fresh = conditions.partition_point(|one| (one.event as usize) < from)..conditions.len();
    let is_relevant =
        |at: usize| path.other_outcome(at).is_some_and(|other| relevance.distance(other).is_some());
    let is_target = |probe: &Probe<'_>, at: usize| {
        path.other_outcome(at).is_some_and(|other| {
            let is_sought = match probe.config.aim {
                Aim::Branches => relevance.distance(other) == Some(0),
                Aim::Error => relevance.distance(other).is_some(),
            };
            is_sought && !probe.known.corpus.novelty.has_seen(other)
        })
    };

    // The guard that turned the run away is the last that bound it.
    let has_ended = !matches!(path.formula.termination, Termination::Limit(_));
    let is_guard = |&at: &usize| match conditions[at].role {
        Role::Decision => conditions[at].until == u32::MAX && is_relevant(at),
        Role::Assumption | Role::Division => path.value(conditions[at].node) == 0,
        Role::Access => false,
    };
    let (mut next, mut too_hard) = (None, false);
    for at in fresh.clone().rev().filter(is_guard).take(if has_ended { GUARDS } else { 0 }) {
        match flip(probe, path, at, &is_free, effort)? {
            Flip::Done(trace) if trace.events.len() >= length => {
                next = Some(Link::Next(trace, conditions[at].event as usize))
            }
            Flip::TooHard => too_hard = true,
            _ => continue,
        }
        break;
    }

    // A division that can trap is a bug that takes no new branch.
    let is_division =
        |&at: &usize| conditions[at].role == Role::Division && path.value(conditions[at].node) == 1;
    let divisions: Vec<_> = fresh.clone().filter(is_division).collect();
    if probe.config.seeks_crashes
        && let Some(&at) = divisions.choose(&mut probe.rng)
    {
        flip(probe, path, at, &is_free, effort / 4)?;
    }

    let targets: Vec<_> = fresh.filter(|&at| is_target(probe, at)).take(TARGETS).collect();
    for at in targets {
        if is_target(probe, at)
            && let Flip::Done(trace) = flip(probe, path, at, &is_free, effort / 4)?
        {
            next.get_or_insert(Link::Next(trace, conditions[at].event as usize));
        }
    }
    Ok(next.unwrap_or(Link::End { too_hard }))
}
