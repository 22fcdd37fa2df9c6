//! The search along one direction: the linear solution first, then secant steps and bisection.

use std::collections::BTreeMap;

use slalom_model::search::Halt;
use slalom_model::{Distance, Field, Number, ValueType};

use super::objective::{Measurement, Objective};
use crate::runner::Runner;
use crate::values::{from_ordinal, ordinal};

/// The most batches of one search, and the most in a row that may bring nothing.
const ROUNDS: usize = 40;
const PATIENCE: usize = 3;
/// No line is longer than this, so that sums of places cannot overflow.
const FAR: i128 = 1 << 100;

/// Indices of values, each with how far it moves in one step.
pub(super) type Direction = Vec<(usize, f64)>;

/// The inputs along a direction, numbered by integers, with the objective's own at 0.
///
/// If all of its values are floats, place `t` is where the first has moved by `t` of its
/// ordinals. Otherwise it is `t` steps away.
pub(super) struct Line<'q> {
    objective: &'q Objective,
    direction: &'q Direction,
    lead: Option<(Field, i128)>,
}

/// What a search that did not flip its objective has found.
#[derive(Default)]
pub(super) struct Found {
    /// A closer input, and its measurement.
    pub closer: Option<(Vec<u8>, Measurement)>,
    /// The input that a linear step called for, and the earlier event that it broke.
    pub blocked: Option<(Vec<u8>, usize)>,
}

impl<'q> Line<'q> {
    pub fn new(objective: &'q Objective, direction: &'q Direction) -> Self {
        let mut fields = direction.iter().map(|&(index, _)| objective.fields()[index]);
        let lead = fields.clone().next().filter(|_| fields.all(|field| field.ty.is_float()));
        let lead = lead.map(|field| (field, ordinal(field.ty, field.bits(objective.bytes()))));
        Self { objective, direction, lead }
    }

    /// The place that is a small step from 0, large enough to show in a distance.
    pub fn small_step(&self) -> i128 {
        let Some((field, start)) = self.lead else { return 1 };
        let relative = if field.ty == ValueType::F32 { 1 << 13 } else { 1 << 36 };
        if start == 0 { self.advance(0, 1.0 / 1024.0) } else { relative }
    }

    fn lead_value(&self, place: i128) -> Option<f64> {
        let (field, start) = self.lead?;
        Some(Number::from_bits(field.ty, from_ordinal(field.ty, start + place)).as_f64())
    }

    /// How many steps it is from one place to another.
    pub fn span(&self, from: i128, to: i128) -> f64 {
        match (self.lead_value(from), self.lead_value(to)) {
            (Some(from), Some(to)) => (to - from) / self.direction[0].1,
            _ => (to - from) as f64,
        }
    }

    fn advance(&self, from: i128, steps: f64) -> i128 {
        match (self.lead, self.lead_value(from)) {
            (Some((field, start)), Some(value)) => {
                ordinal(
                    field.ty,
                    Number::Float(value + steps * self.direction[0].1).bits_as(field.ty),
                ) - start
            }
            _ => from.saturating_add(steps.round() as i128).clamp(-FAR, FAR),
        }
    }

    /// Turns a copy of the objective's input into the one at `place`.
    pub fn write(&self, place: i128, input: &mut [u8]) {
        let steps = self.span(0, place);
        for &(index, step) in self.direction {
            let field = self.objective.fields()[index];
            let moved = match field.number(input) {
                Number::Integer(value) if field.ty == ValueType::Bool => {
                    Number::Integer(value ^ (place & 1))
                }
                Number::Integer(value) => {
                    Number::Integer(value.wrapping_add(place.wrapping_mul(step as i128)))
                }
                Number::Float(value) => Number::Float(value + steps * step),
            };
            field.set_number(input, moved);
        }
        if let Some((field, start)) = self.lead {
            field.set_bits(input, from_ordinal(field.ty, start + place));
        }
    }

    fn input(&self, place: i128) -> Vec<u8> {
        let mut input = self.objective.bytes().to_vec();
        self.write(place, &mut input);
        input
    }

    /// Looks for the place where the distance vanishes or changes its sign. `known` has the
    /// measurements at a small step to each side.
    pub fn search(&self, runner: &mut Runner<'_>, known: &[Measurement]) -> Result<Found, Halt> {
        let step = self.small_step();
        let mut samples: BTreeMap<_, _> =
            [step, -step].into_iter().zip(known.iter().map(|at| at.distance)).collect();
        samples.insert(0, self.objective.distance);
        let (mut best, mut found) = (0, Found::default());
        for (place, measurement) in [step, -step].into_iter().zip(known) {
            if measurement.distance.abs() < samples[&best].abs() {
                (best, found.closer) = (place, Some((self.input(place), measurement.clone())));
            }
        }
        let (mut batch, mut idle, mut laddered) = (self.objective.batch(runner), 0, false);
        for _ in 0..ROUNDS {
            let bracket = bracket(&samples);
            let linear = bracket.or_else(|| slope_at(&samples, best)).map(|(from, to)| {
                let rise = samples[&to].minus(samples[&from]);
                (from, -samples[&from].value() * self.span(from, to) / rise)
            });
            let linear = linear.filter(|(_, steps)| steps.is_finite());
            let root = linear.map(|(from, steps)| self.advance(from, steps));
            let mut places = Vec::new();
            if let (Some((from, steps)), Some(root)) = (linear, root) {
                places.extend([root, root + 1, root - 1]);
                let scales: &[f64] = if bracket.is_some() { &[] } else { &[1.01, 2.0, 0.5, 8.0] };
                places.extend(scales.iter().map(|scale| self.advance(from, steps * scale)));
            }
            if let Some((from, to)) = bracket {
                places.extend((1..4).map(|quarter| from + (to - from) * quarter / 4));
            } else if !laddered && (linear.is_none() || idle == PATIENCE - 1) {
                laddered = true;
                places.extend(self.ladder(best));
            } else {
                let neighbours = samples
                    .range(..best)
                    .next_back()
                    .into_iter()
                    .chain(samples.range(best + 1..).next());
                places.extend(neighbours.map(|(&place, _)| best + (place - best) / 2));
            }
            places.retain(|place| {
                place.abs() <= FAR
                    && !samples.contains_key(place)
                    && samples.insert(*place, Distance::UNKNOWN).is_none()
            });
            batch.clear();
            places.iter().for_each(|&place| {
                self.write(place, batch.push(self.objective.bytes(), runner.fill()))
            });
            let before = samples[&best].abs().value();
            for (&place, measurement) in
                places.iter().zip(self.objective.evaluate(runner, &batch, false)?)
            {
                samples.insert(place, measurement.distance);
                if let (None, Some(broke), true) =
                    (&found.blocked, measurement.broke, root == Some(place))
                {
                    found.blocked = Some((self.input(place), broke));
                }
                if measurement.distance.abs() < samples[&best].abs() {
                    (best, found.closer) = (place, Some((self.input(place), measurement)));
                }
            }
            let narrowing = bracket.is_some() && bracket != self::bracket(&samples);
            idle =
                if narrowing || samples[&best].abs().value() < 0.9 * before { 0 } else { idle + 1 };
            if idle == PATIENCE {
                break;
            }
        }
        Ok(found)
    }

    /// Places ever further to both sides, to get off a plateau or out of a hollow.
    fn ladder(&self, from: i128) -> Vec<i128> {
        let size =
            self.direction.iter().map(|&(index, _)| self.objective.fields()[index].ty.size()).max();
        let bits = 8 * size.unwrap_or(1).min(8);
        let rungs = (1..bits).step_by(bits.div_ceil(16));
        let mut places: Vec<_> =
            rungs.flat_map(|bit| [from + (1 << bit), from - (1 << bit)]).collect();
        if self.lead.is_some() {
            let steps = [0.1, 1.0, 10.0, 1e3, 1e6, 1e12];
            places.extend(
                steps
                    .into_iter()
                    .flat_map(|steps| [self.advance(from, steps), self.advance(from, -steps)]),
            );
        }
        places
    }
}

/// Neighbouring places with room between them and distances of opposite signs; the closer first.
fn bracket(samples: &BTreeMap<i128, Distance>) -> Option<(i128, i128)> {
    let pairs = samples.iter().zip(samples.iter().skip(1)).filter(|((from, a), (to, b))| {
        *to - *from > 1 && a.is_known() && b.is_known() && (a.value() < 0.0) != (b.value() < 0.0)
    });
    let ordered = pairs.map(|(a, b)| if a.1.abs() <= b.1.abs() { (a, b) } else { (b, a) });
    let closest = ordered.min_by(|a, b| a.0.1.abs().value().total_cmp(&b.0.1.abs().value()));
    closest.map(|((&from, _), (&to, _))| (from, to))
}

/// `best`, and the nearest place with another distance.
fn slope_at(samples: &BTreeMap<i128, Distance>, best: i128) -> Option<(i128, i128)> {
    let others =
        samples.iter().filter(|(_, distance)| distance.is_known() && **distance != samples[&best]);
    others.map(|(&place, _)| (best, place)).min_by_key(|&(_, place)| place.abs_diff(best))
}
