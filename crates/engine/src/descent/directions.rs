//! Descent that keeps its path.
//!
//! It starts from the objective's own input and searches along one value at a time. When an
//! earlier comparison is in the way, the directions are recombined so that none changes that
//! comparison's distance: Gaussian elimination by probing, which solves coupled linear conditions.

use std::rc::Rc;

use rand::seq::SliceRandom;
use slalom_model::search::Halt;
use slalom_model::{Number, Operands, SiteKind};

use super::dependence::dependencies;
use super::line::{Direction, Line};
use super::objective::{Measurement, Objective, answer};
use crate::runner::Runner;

/// The most directions that are kept, and the most that are searched between two probes.
const DIRECTIONS: usize = 24;
const SEARCHES: usize = 4;
/// The most rounds of probing, and the most earlier comparisons that one repair repairs.
const ROUNDS: usize = 40;
const REPAIRS: usize = 12;

/// Tries to flip an objective by moving the values with these indices, and others as needed.
pub(crate) fn descend(
    runner: &mut Runner<'_>,
    objective: &Objective,
    values: &[usize],
) -> Result<(), Halt> {
    let mut descent = Descent::new(objective.clone(), values, Vec::new());
    descent.run(runner)?;
    match descent.blocked {
        Some((input, moved)) => repair(runner, objective, input, moved),
        None => Ok(()),
    }
}

/// What one round of searches came to.
enum Progress {
    Closer,
    /// The comparison with this index was in the way.
    Blocked(usize),
    Stuck,
}

struct Descent {
    objective: Objective,
    directions: Vec<Direction>,
    /// The values that were ever given a direction, or must not get one.
    used: Vec<usize>,
    /// An input that would do but for an earlier comparison, and the values that it has moved.
    blocked: Option<(Vec<u8>, Vec<usize>)>,
}

impl Descent {
    fn new(objective: Objective, values: &[usize], frozen: Vec<usize>) -> Self {
        let mut descent = Self { objective, directions: Vec::new(), used: frozen, blocked: None };
        descent.add_directions(values);
        descent
    }

    fn add_directions(&mut self, values: &[usize]) -> bool {
        let before = self.directions.len();
        // A program that is not deterministic can seem to depend on a value that it reads later.
        let known = self.objective.fields().len();
        for &value in values.iter().filter(|&&value| value < known) {
            if self.directions.len() < DIRECTIONS && !self.used.contains(&value) {
                self.used.push(value);
                self.directions.push(vec![(value, 1.0)]);
            }
        }
        self.directions.len() > before
    }

    fn run(&mut self, runner: &mut Runner<'_>) -> Result<(), Halt> {
        let (mut consulted, mut refined) = (Vec::new(), false);
        for _ in 0..ROUNDS {
            if self.directions.is_empty() {
                break;
            }
            let measurements = self.probe_directions(runner)?;
            self.try_modular(runner, &measurements)?;
            let obstacle = match self.search_lines(runner, &measurements)? {
                Progress::Closer => continue,
                Progress::Blocked(obstacle) => obstacle,
                Progress::Stuck
                    if !std::mem::replace(&mut refined, true) && self.refine(&measurements) =>
                {
                    continue;
                }
                Progress::Stuck => break,
            };
            // The obstacle may depend on values that the objective does not, and they can make room.
            if !consulted.contains(&obstacle) {
                consulted.push(obstacle);
                let deadline = self.objective.deadline.min(runner.executions() + 128);
                let earlier = self
                    .objective
                    .other(runner, self.objective.trace.clone(), obstacle, deadline)
                    .unflippable();
                let found = match dependencies(runner, &earlier) {
                    Err(Halt::Stop(stop)) => return Err(stop.into()),
                    found => found.unwrap_or_default(),
                };
                if self.add_directions(&found.direct) {
                    let measurements = self.probe_directions(runner)?;
                    self.eliminate(obstacle, &measurements);
                    continue;
                }
            }
            if !self.eliminate(obstacle, &measurements) {
                break;
            }
        }
        Ok(())
    }

    /// Two measurements for each direction: a small step forwards, and one back.
    fn probe_directions(&self, runner: &mut Runner<'_>) -> Result<Vec<Measurement>, Halt> {
        let mut batch = self.objective.batch(runner);
        for direction in &self.directions {
            let line = Line::new(&self.objective, direction);
            for place in [line.small_step(), -line.small_step()] {
                line.write(place, batch.push(self.objective.bytes(), runner.fill()));
            }
        }
        self.objective.evaluate(runner, &batch, true)
    }

    /// Solves `slope * steps = -distance` modulo the operands' width, for products that wrap.
    fn try_modular(
        &self,
        runner: &mut Runner<'_>,
        measurements: &[Measurement],
    ) -> Result<(), Halt> {
        let SiteKind::Compare(comparison) = runner.program().site(self.objective.wanted).kind
        else {
            return Ok(());
        };
        let Operands::Integer { bits, .. } = comparison.operands else { return Ok(()) };
        let event = self.objective.event();
        let gap = event.right.wrapping_sub(event.left);
        let mut batch = self.objective.batch(runner);
        for (direction, pair) in self
            .directions
            .iter()
            .zip(measurements.chunks(2))
            .filter(|(_, pair)| pair[0].index.is_some())
        {
            let slope = pair[0].distance.wrapped().wrapping_sub(self.objective.distance.wrapped());
            if (slope as i64).unsigned_abs() > 1 && slope.trailing_zeros() <= gap.trailing_zeros() {
                let shift = slope.trailing_zeros();
                let steps = (gap >> shift).wrapping_mul(inverse(slope >> shift))
                    & (u64::MAX >> (64 - bits));
                Line::new(&self.objective, direction)
                    .write(steps.into(), batch.push(self.objective.bytes(), runner.fill()));
            }
        }
        self.objective.evaluate(runner, &batch, false).map(drop)
    }

    /// Searches along a few directions.
    fn search_lines(
        &mut self,
        runner: &mut Runner<'_>,
        measurements: &[Measurement],
    ) -> Result<Progress, Halt> {
        let pairs: Vec<_> = measurements.chunks(2).collect();
        let is_pinned =
            |pair: &[Measurement]| pair.iter().all(|measurement| measurement.index.is_none());
        let is_flat = |pair: &[Measurement]| {
            pair.iter().all(|at| at.index.is_none() || at.distance == self.objective.distance)
        };
        let mut order: Vec<_> = (0..pairs.len()).filter(|&at| !is_pinned(pairs[at])).collect();
        order.shuffle(&mut runner.rng());
        order.sort_by_key(|&at| is_flat(pairs[at]));
        let pinned = pairs.iter().filter(|pair| is_pinned(pair));
        let obstacle = pinned.filter_map(|pair| pair[0].broke.min(pair[1].broke)).min();
        let mut blocker = None;
        for (tried, &at) in order.iter().take(SEARCHES).enumerate() {
            if is_flat(pairs[at]) && (tried >= 2 || blocker.is_some()) {
                break;
            }
            let found =
                Line::new(&self.objective, &self.directions[at]).search(runner, pairs[at])?;
            if let Some((input, broke)) = found.blocked {
                self.blocked =
                    Some((input, self.directions[at].iter().map(|&(value, _)| value).collect()));
                blocker = blocker.or(Some(broke));
            }
            let Some((input, Measurement { index: Some(index), broke, distance, .. })) =
                found.closer
            else {
                continue;
            };
            // Creeping up to an obstacle is no reason to put off moving along it.
            if blocker.is_some()
                && broke.is_none()
                && distance.abs().value() > 0.9 * self.objective.distance.abs().value()
            {
                continue;
            }
            if let Some(moved) = self.objective.moved_to(runner, &input, index)? {
                let same_values = moved.fields().iter().map(|field| field.ty).eq(self
                    .objective
                    .fields()
                    .iter()
                    .map(|field| field.ty));
                self.objective = moved;
                if !same_values {
                    (self.directions, self.used, self.blocked) = Default::default();
                    let found = dependencies(runner, &self.objective)?;
                    self.add_directions(&found.direct);
                }
                return Ok(Progress::Closer);
            }
        }
        Ok(blocker.or(obstacle).map_or(Progress::Stuck, Progress::Blocked))
    }

    /// Recombines the directions so that none changes the distance at `obstacle`. Returns
    /// whether any did.
    fn eliminate(&mut self, obstacle: usize, measurements: &[Measurement]) -> bool {
        let slopes = self.directions.iter().zip(measurements.chunks(2)).map(|(direction, pair)| {
            let line = Line::new(&self.objective, direction);
            let sides = [line.small_step(), -line.small_step()].into_iter().zip(pair);
            let mut slopes = sides.filter_map(|(place, measurement)| {
                measurement
                    .changes
                    .iter()
                    .find(|&&(at, _)| at == obstacle)
                    .map(|&(_, change)| change / line.span(0, place))
            });
            slopes.find(|slope| slope.is_finite()).unwrap_or(0.0)
        });
        let mut slopes: Vec<_> = slopes.collect();
        let is_real = |at: usize| {
            self.directions[at]
                .iter()
                .all(|&(value, _)| self.objective.fields()[value].ty.is_float())
        };
        let cost = |at: usize| if is_real(at) { 0.0 } else { slopes[at].abs() };
        let candidates = (0..slopes.len()).filter(|&at| slopes[at] != 0.0);
        let Some(pivot) = candidates.min_by(|&a, &b| cost(a).total_cmp(&cost(b))) else {
            // What breaks the obstacle without moving its distance cannot be made up for.
            let mut pairs = measurements.chunks(2);
            let before = self.directions.len();
            self.directions.retain(|_| {
                !pairs.next().is_some_and(|pair| pair.iter().all(|at| at.broke == Some(obstacle)))
            });
            return self.directions.len() < before;
        };
        let real = is_real(pivot) || slopes.iter().any(|slope| slope.fract() != 0.0);
        let pivot = if real { pivot } else { concentrate(&mut self.directions, &mut slopes) };
        let (pivot_direction, pivot_slope) = (self.directions.remove(pivot), slopes.remove(pivot));
        for (direction, slope) in self.directions.iter_mut().zip(slopes) {
            subtract(direction, slope / pivot_slope, &pivot_direction);
        }
        self.directions.retain(|direction| !direction.is_empty());
        true
    }

    /// For an equation that no single direction solves in whole steps: recombines them so that one
    /// has the smallest possible slope. Returns whether there was anything to recombine.
    fn refine(&mut self, measurements: &[Measurement]) -> bool {
        let slopes =
            measurements.chunks(2).map(|pair| pair[0].distance.minus(self.objective.distance));
        let mut slopes: Vec<_> =
            slopes.map(|slope| if slope.fract() == 0.0 { slope } else { 0.0 }).collect();
        let several = slopes.iter().filter(|&&slope| slope != 0.0).count() > 1;
        if several {
            concentrate(&mut self.directions, &mut slopes);
            self.directions.retain(|direction| !direction.is_empty());
        }
        several
    }
}

/// Repairs, one after the other, the earlier comparisons that `input` breaks, without moving the
/// values that it or the last repair has moved. This is for conditions that are not linear.
pub(crate) fn repair(
    runner: &mut Runner<'_>,
    objective: &Objective,
    mut input: Vec<u8>,
    moved: Vec<usize>,
) -> Result<(), Halt> {
    let mut frozen = moved.clone();
    let mut batch = objective.batch(runner);
    for _ in 0..REPAIRS {
        batch.clear();
        batch.push(&input, runner.fill());
        if objective
            .evaluate(runner, &batch, false)?
            .first()
            .is_none_or(|measurement| measurement.index.is_some())
        {
            break;
        }
        let trace = Rc::new(objective.retrace(runner, &input, batch.limits.trace as usize)?);
        let Some(broken) = last_wrong_turn(objective, &trace.events) else { break };
        let earlier = objective.other(
            runner,
            trace,
            broken,
            objective.deadline.min(runner.executions() + 300),
        );
        let result = dependencies(runner, &earlier).and_then(|found| {
            Descent::new(earlier.clone(), &[found.direct, found.pinned].concat(), frozen.clone())
                .run(runner)
        });
        let Some(fixed) = answer(result)? else { break };
        let changed = earlier.fields().iter().enumerate().filter(|(_, field)| {
            field.range().end <= fixed.len()
                && Number::from_bits(field.ty, field.bits(&fixed)) != field.number(earlier.bytes())
        });
        frozen = moved.iter().copied().chain(changed.map(|(index, _)| index)).collect();
        input = fixed;
    }
    Ok(())
}

/// Where a run that lost the objective went wrong: the first of its last few events that the
/// objective's run has, in the same context, only the other way. Else where the paths first part.
fn last_wrong_turn(objective: &Objective, events: &[slalom_model::Event]) -> Option<usize> {
    let reference = &objective.trace.events[..objective.index];
    let parting =
        events.iter().zip(reference).position(|(event, known)| event.outcome != known.outcome)?;
    let has = |outcome, context| {
        reference.iter().any(|known| (known.outcome, known.context) == (outcome, context))
    };
    let wrong = |&at: &usize| {
        has(events[at].outcome.opposite(), events[at].context)
            && !has(events[at].outcome, events[at].context)
    };
    (parting.max(events.len().saturating_sub(4))..events.len()).find(wrong).or(Some(parting))
}

/// Takes `times` steps of `other` from each step of `direction`, and drops the values that cancel.
fn subtract(direction: &mut Direction, times: f64, other: &Direction) {
    for &(value, step) in other {
        match direction.iter_mut().find(|(known, _)| *known == value) {
            Some((_, total)) => *total -= times * step,
            None => direction.push((value, -times * step)),
        }
    }
    direction.retain(|&(_, step)| step != 0.0 && step.is_finite());
}

/// Euclid's algorithm on directions with whole slopes: recombines them until only one has a slope,
/// which is then their greatest common divisor. Every point that they reached stays in reach.
/// Returns the index of that one.
fn concentrate(directions: &mut [Direction], slopes: &mut [f64]) -> usize {
    loop {
        let mut sloped: Vec<_> = (0..slopes.len()).filter(|&at| slopes[at] != 0.0).collect();
        sloped.sort_by(|&a, &b| slopes[a].abs().total_cmp(&slopes[b].abs()));
        let Some((&least, others @ [_, ..])) = sloped.split_first() else {
            return sloped.first().copied().unwrap_or(0);
        };
        let pivot = directions[least].clone();
        for &other in others {
            let remainder = slopes[other] % slopes[least];
            subtract(
                &mut directions[other],
                ((slopes[other] - remainder) / slopes[least]).round(),
                &pivot,
            );
            slopes[other] = remainder;
        }
    }
}

/// The inverse of an odd number modulo 2^64, by Newton's iteration.
fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inverses_multiply_to_one() {
        for odd in [1, 3, 0x9e37_79b9, u64::MAX] {
            assert_eq!(odd.wrapping_mul(inverse(odd)), 1);
        }
    }

    #[test]
    fn concentrating_leaves_one_direction_with_the_common_divisor() {
        let (mut directions, mut slopes) = ([vec![(0, 1.0)], vec![(1, 1.0)]], [12.0, -18.0]);
        assert_eq!(concentrate(&mut directions, &mut slopes), 1);
        assert_eq!(slopes, [0.0, -6.0]);
        assert_eq!(directions, [vec![(0, 3.0), (1, 2.0)], vec![(1, 1.0), (0, 1.0)]]);
    }
}
