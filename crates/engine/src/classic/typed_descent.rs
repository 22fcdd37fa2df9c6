//! Typed minimization (§5.3, Alg. 1): gradient descent on the values that a node depends on.

use rand::Rng;
use rand::rngs::SmallRng;
use slalom_model::ValueType;

use super::objective::{Halt, Objective, smallest};
use crate::distance::Distance;
use crate::input::{Field, Number};
use crate::probe::Probe;

/// How many seeds are run together.
const SEEDS: usize = 16;
/// The multiples of the linear step that are tried.
const SCALES: [f64; 7] = [1.0, 0.1, 10.0, 0.01, 100.0, 0.001, 1000.0];
/// How often a float's probe is repeated after it has left the path.
const FLOAT_RETRIES: usize = 8;

/// A value with at least one sensitive byte.
struct Variable {
    /// Its type, placed at offset 0.
    field: Field,
    /// Its bytes in the node's input.
    original: [u8; 16],
    /// For each sensitive byte, its place in the value and in a vector.
    places: Vec<(usize, usize)>,
}

impl Variable {
    fn get(&self, vector: &[u8]) -> Number {
        let mut bytes = self.original;
        self.places.iter().for_each(|&(byte, place)| bytes[byte] = vector[place]);
        self.field.number(&bytes)
    }

    /// Writes back the sensitive bytes. A float that would overflow keeps its value.
    fn set(&self, vector: &mut [u8], number: Number) {
        let mut bytes = self.original;
        self.field.set_number(&mut bytes, number);
        if self.field.number(&bytes).as_f64().is_finite() {
            self.places.iter().for_each(|&(byte, place)| vector[place] = bytes[byte]);
        }
    }

    /// A random value, from an interval that grows as `progress` goes from 0 to 1.
    fn seed(&self, progress: f64, rng: &mut SmallRng) -> Number {
        let ty = self.field.ty;
        let width = match ty {
            ValueType::Bool => return Number::Integer(rng.random_range(0..=1)),
            ValueType::I8 | ValueType::U8 => return Number::Integer(rng.random::<u8>().into()),
            ValueType::F32 => 127.0,
            ValueType::F64 => 1023.0,
            _ => (8 * ty.size() - usize::from(ty.is_signed())).min(127) as f64,
        };
        let bound = (8.0 + (width - 8.0) * progress).exp2() - 1.0;
        if ty.is_float() {
            return Number::Float(bound * rng.random_range(-1.0..=1.0));
        }
        let bound = bound as i128;
        Number::Integer(rng.random_range(if ty.is_signed() { -bound } else { 0 }..=bound))
    }

    /// The step for a partial derivative: 1 for an integer; for a float, the smallest halving of
    /// its value that still shows in a distance of this size.
    fn delta(&self, vector: &[u8], distance: f64) -> f64 {
        let Number::Float(value) = self.get(vector) else { return 1.0 };
        let changes = |delta: f64| match self.field.ty {
            ValueType::F32 => (value + delta) as f32 != value as f32,
            _ => value + delta != value,
        };
        let mut delta = value.abs().max(1e-4) / 2.0;
        while delta.is_finite() && delta / 2.0 >= distance / 10.0 && changes(delta / 2.0) {
            delta /= 2.0;
        }
        delta
    }
}

/// The descent on one node.
pub(super) struct TypedDescent {
    variables: Vec<Variable>,
    /// Seeds that are on the path, with their distances.
    seeds: Vec<(Vec<u8>, Distance)>,
    /// The point that the descent has come to.
    point: Option<(Vec<u8>, Distance)>,
}

impl TypedDescent {
    /// `None` if the node comes after an xor, or depends on untyped bytes.
    pub fn new(probe: &Probe<'_>, objective: &Objective) -> Option<Self> {
        if probe.program.site(objective.wanted).after_xor {
            return None;
        }
        let input = &objective.path.trace.input;
        let mut variables = Vec::new();
        let mut positions = objective.positions.iter().copied().enumerate().peekable();
        for field in &input.fields {
            let inside =
                std::iter::from_fn(|| positions.next_if(|(_, at)| field.range().contains(at)));
            let places: Vec<_> =
                inside.map(|(place, at)| (at - field.offset as usize, place)).collect();
            if places.is_empty() {
                continue;
            }
            if field.ty == ValueType::Untyped {
                return None;
            }
            let original = field.bits(&input.bytes).to_le_bytes();
            variables.push(Variable { field: Field { offset: 0, ..*field }, original, places });
        }
        Some(Self { variables, seeds: Vec::new(), point: None })
    }

    /// Draws seeds, or takes one step of the descent.
    pub fn advance(
        &mut self,
        probe: &mut Probe<'_>,
        objective: &mut Objective,
    ) -> Result<(), Halt> {
        match self.point.take().or_else(|| self.seeds.pop()) {
            Some((vector, distance)) => {
                self.point = self.step(probe, objective, &vector, distance)?
            }
            None => self.draw_seeds(probe, objective)?,
        }
        Ok(())
    }

    fn draw_seeds(&mut self, probe: &mut Probe<'_>, objective: &mut Objective) -> Result<(), Halt> {
        let base = objective.vector_of(&objective.path.trace.input.bytes);
        let mut seeds = vec![base.clone(); SEEDS];
        for (index, seed) in seeds.iter_mut().enumerate() {
            let progress = ((objective.calls + index as u64) as f64
                / objective.max_calls.max(1) as f64)
                .min(1.0);
            self.variables
                .iter()
                .for_each(|variable| variable.set(seed, variable.seed(progress, &mut probe.rng)));
        }
        let distances = objective.distances(probe, &base, SEEDS, |index, vector| {
            vector.copy_from_slice(&seeds[index])
        })?;
        self.seeds = seeds
            .into_iter()
            .zip(distances)
            .filter(|(_, distance)| distance.is_known())
            .rev()
            .collect();
        Ok(())
    }

    /// Lines 6 to 31. Returns a closer point, if it finds one.
    fn step(
        &self,
        probe: &mut Probe<'_>,
        objective: &mut Objective,
        point: &[u8],
        distance: Distance,
    ) -> Result<Option<(Vec<u8>, Distance)>, Halt> {
        // A locked coordinate is one whose derivative is zero.
        let mut gradient = self.gradient(probe, objective, point, distance)?;
        loop {
            let norm: f64 = gradient.iter().map(|derivative| derivative * derivative).sum();
            // On the boundary of a strict inequality the distance is zero, and a step is still needed.
            let lambda = if distance.value() == 0.0 { 1.0 } else { distance.value() } / norm;
            if lambda == 0.0 || !lambda.is_finite() {
                return Ok(None);
            }
            let make = |scale: usize, vector: &mut [u8]| {
                for (variable, derivative) in
                    self.variables.iter().zip(&gradient).filter(|(_, d)| **d != 0.0)
                {
                    variable.set(
                        vector,
                        variable.get(point).plus(-SCALES[scale] * lambda * derivative),
                    );
                }
            };
            let (best, closest) =
                smallest(&objective.distances(probe, point, SCALES.len(), make)?);
            if closest < distance {
                let mut vector = point.to_vec();
                make(best, &mut vector);
                return Ok(Some((vector, closest)));
            }
            if !lock_steepest(&mut gradient) {
                return Ok(None);
            }
        }
    }

    fn gradient(
        &self,
        probe: &mut Probe<'_>,
        objective: &mut Objective,
        point: &[u8],
        distance: Distance,
    ) -> Result<Vec<f64>, Halt> {
        let mut gradient = vec![0.0; self.variables.len()];
        let deltas = self.variables.iter().map(|variable| variable.delta(point, distance.value()));
        let mut probes: Vec<_> = deltas.enumerate().collect();
        for _ in 0..=FLOAT_RETRIES {
            let distances = objective.distances(probe, point, probes.len(), |index, vector| {
                let variable = &self.variables[probes[index].0];
                variable.set(vector, variable.get(point).plus(probes[index].1));
            })?;
            let mut retries = Vec::new();
            for (&(variable, delta), moved) in probes.iter().zip(distances) {
                let derivative = moved.minus(distance) / delta;
                if derivative.is_finite() {
                    gradient[variable] = derivative;
                } else if self.variables[variable].field.ty.is_float() {
                    retries.push((variable, if delta > 0.0 { -delta } else { -delta / 8.0 }));
                }
            }
            probes = retries;
        }
        Ok(gradient)
    }
}

/// Lines 25 to 30: locks the coordinates so steep that the others hardly move. Returns whether
/// that gives a new direction.
fn lock_steepest(gradient: &mut [f64]) -> bool {
    let flatness = |derivative: f64| {
        Some(1.0 / (derivative * derivative)).filter(|f| *f != 0.0 && f.is_finite())
    };
    let usable = || gradient.iter().filter_map(|&derivative| flatness(derivative));
    let (least, most) = (usable().fold(f64::INFINITY, f64::min), usable().fold(0.0, f64::max));
    let limit = least + 0.6 * (most - least);
    let mut locked = false;
    for derivative in gradient.iter_mut().filter(|derivative| **derivative != 0.0) {
        if flatness(*derivative).is_none_or(|flatness| flatness < limit) {
            (*derivative, locked) = (0.0, true);
        }
    }
    locked && gradient.iter().any(|&derivative| derivative != 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_steepest_coordinates_are_locked_until_one_is_left() {
        let mut gradient = [1000.0, 0.0, -1.0];
        assert!(lock_steepest(&mut gradient));
        assert_eq!(gradient, [0.0, 0.0, -1.0]);
        assert!(!lock_steepest(&mut gradient));
    }
}
