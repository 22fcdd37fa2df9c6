//! The work on one target, over as many turns as it takes.

use rand::Rng;
use rand::seq::IndexedRandom;
use slalom_model::formula::Role;
use slalom_model::search::Stop;
use slalom_model::{Cost, Outcome, Termination, Trace};

use super::flip::{Flip, flip, flip_alone};
use super::path::Path;
use crate::descent::closest_visit;
use crate::runner::Runner;
use crate::targets::Target;

/// The longest run that is traced for the solver.
pub(crate) const MAX_EVENTS: usize = 100_000;
/// How many of the latest values are free, when not all are.
const WINDOW: usize = 48;
/// How many conflicts one turn follows.
const DETOURS: usize = 4;
/// Visits are asked about together once this many in a row were closed before the effort ran out.
const CLOSED_VISITS: usize = 4;

/// What earlier turns have shown.
#[derive(Default)]
pub(crate) struct Attempts {
    /// How often the effort has doubled.
    pub doublings: u32,
    /// The least number of events to trace.
    events: usize,
    /// How many visits to ask about in one query, if single ones have proved too slow.
    horizon: Option<usize>,
    /// The most effort with which the target was solved for without its path.
    effort_alone: Cost,
}

/// How a turn ended.
pub(crate) enum End {
    /// This run has flipped the event with this index.
    Flipped(Trace, usize),
    OutOfEffort,
    /// All that was tried is closed, and the next turn will look further along the run.
    Deeper,
    Futile,
}

impl Attempts {
    /// Tries the target's visits on its input's path, then on paths that avoid their conflicts.
    pub fn solve(
        &mut self,
        runner: &mut Runner<'_>,
        target: &Target,
        effort: Cost,
    ) -> Result<End, Stop> {
        let events = self.events.max(target.entry.length + 64).min(MAX_EVENTS);
        let Some(mut path) = Path::trace(runner, &target.entry.input.bytes, events)? else {
            return Ok(End::Futile);
        };
        let (mut end, deadline) = (End::Futile, runner.now() + effort);
        for detour in 0..=DETOURS {
            let mut visits = visits(runner, &path, target.wanted);
            let goes_on =
                matches!(path.formula.termination, Termination::Limit(_)) && events < MAX_EVENTS;
            let mut first_free = 0;
            if let Some(horizon) = self.horizon.filter(|_| detour == 0 && visits.len() > 1) {
                if visits.len() < horizon && goes_on {
                    self.events = (events * (horizon + 1) / visits.len()).min(4 * events);
                    return Ok(End::Deeper);
                }
                visits.truncate(horizon);
                visits = Vec::from_iter(path.merge(&visits));
            } else if target.tries % 3 == 1
                && let Some((visit, first)) = window(runner, &path, &visits)
            {
                (visits, first_free) = (vec![visit], first);
            }

            let is_free = path.free_from(first_free);
            let mut conflicts = Vec::new();
            for (closed, &visit) in visits.iter().enumerate() {
                let flipped = match runner.now() <= deadline {
                    true => flip(
                        runner,
                        &path,
                        visit,
                        &is_free,
                        (deadline - runner.now()).max(effort / 2),
                    )?,
                    false => Flip::TooHard,
                };
                match flipped {
                    Flip::Done(trace) => {
                        return Ok(End::Flipped(
                            trace,
                            path.formula.conditions[visit].event as usize,
                        ));
                    }
                    Flip::TooHard if detour > 0 => return Ok(end),
                    Flip::TooHard => {
                        if closed >= CLOSED_VISITS && path.is_deep(&visits[..=closed]) {
                            self.horizon = Some(next_horizon(closed + closed / 3));
                        }
                        return Ok(End::OutOfEffort);
                    }
                    Flip::Closed(conflict) => conflicts.extend(conflict),
                    Flip::Failed => {}
                }
            }
            if detour == 0 && first_free == 0 && !visits.is_empty() && goes_on {
                match &mut self.horizon {
                    Some(horizon) => *horizon = next_horizon(*horizon),
                    None => self.events = 2 * events,
                }
                end = End::Deeper;
            }

            // One of the branches that the proof needed must go the other way.
            conflicts.retain(|&at| {
                path.formula.conditions[at].role == Role::Decision
                    && path.other_outcome(at) != Some(target.wanted)
            });
            // The run may come here whichever way they go, and one query then does for all paths.
            if let [visit] = visits[..]
                && (first_free, self.horizon) == (0, None)
                && !conflicts.is_empty()
                && effort > self.effort_alone
            {
                self.effort_alone = effort * 2;
                if let Some(trace) = flip_alone(runner, &path, visit, &is_free, effort * 2)? {
                    return Ok(End::Flipped(trace, path.formula.conditions[visit].event as usize));
                }
            }
            let latest = conflicts.iter().max().filter(|_| runner.rng().random());
            let Some(&branch) =
                latest.or(conflicts.choose(&mut runner.rng())).filter(|_| detour < DETOURS)
            else {
                break;
            };
            let Flip::Done(trace) = flip(runner, &path, branch, &is_free, effort / 4)? else {
                break;
            };
            if runner.has_seen(target.wanted) {
                return Ok(End::Flipped(trace, path.formula.conditions[branch].event as usize));
            }
            if trace.events.iter().any(|event| event.outcome.site() == target.wanted.site()) {
                let Some(other) = Path::trace(runner, &trace.input.bytes, events + events / 2)?
                else {
                    break;
                };
                path = other;
            }
        }
        Ok(end)
    }
}

/// Horizons are on one scale, so that targets with the same formula ask the same queries.
fn next_horizon(above: usize) -> usize {
    let mut horizon = 8;
    while horizon <= above {
        horizon += horizon / 2;
    }
    horizon
}

/// The conditions that give the wanted outcome if they are flipped.
fn visits(runner: &mut Runner<'_>, path: &Path, wanted: Outcome) -> Vec<usize> {
    let formula = &path.formula;
    let mut visits: Vec<_> = (0..formula.conditions.len()).collect();
    visits.retain(|&at| path.other_outcome(at) == Some(wanted));
    let mut exact = formula.events.iter().take(formula.exact_until.min(formula.followed) as usize);
    if !visits.is_empty() || exact.any(|event| event.outcome.site() == wanted.site()) {
        runner.obstacles_mut().note_dependence(wanted.site(), !visits.is_empty());
    }
    visits
}

/// The closest visit and the first of the few values before it, if many more come earlier. With
/// those fixed, a late visit is as easy as an early one.
fn window(runner: &Runner<'_>, path: &Path, visits: &[usize]) -> Option<(usize, usize)> {
    let events = visits.iter().map(|&at| path.formula.conditions[at].event as usize);
    let event = closest_visit(runner, &path.formula.events, events)?;
    Some((path.decision_at(event)?, path.input.fields_before(event).len().checked_sub(WINDOW)?))
}
