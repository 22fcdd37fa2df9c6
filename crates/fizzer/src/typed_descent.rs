//! Typed minimization (§5.3, Alg. 1): gradient descent on the values that a node depends on.

use rand::Rng;
use rand::rngs::SmallRng;
use slalom_model::search::{Halt, Part};
use slalom_model::{Distance, Field, Number, ValueType};

use crate::objective::{Objective, smallest};
use crate::pause::pause;
use crate::runner::TreeRunner;

/// How many seeds are run together, and how many after a draw that had none on the path.
const SEEDS: [usize; 2] = [16, 64];
/// The most descents that take their steps together. One alone makes batches too small to pay.
const LANES: usize = 16;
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

    fn shift(&self, vector: &mut [u8], step: f64) {
        self.set(vector, self.get(vector).plus(step));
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

/// Where the descent from one seed has come to.
struct Point {
    vector: Vec<u8>,
    distance: Distance,
    /// Empty until it is measured. A locked coordinate is one whose derivative is zero.
    gradient: Vec<f64>,
}

impl Point {
    fn new(vector: Vec<u8>, distance: Distance) -> Self {
        Self { vector, distance, gradient: Vec::new() }
    }

    /// Line 13: the multiple of the gradient that takes a linear distance to zero.
    fn lambda(&self) -> Option<f64> {
        let norm: f64 = self.gradient.iter().map(|derivative| derivative * derivative).sum();
        // On the boundary of a strict inequality the distance is zero, and a step is still needed.
        let size = if self.distance.value() == 0.0 { 1.0 } else { self.distance.value() };
        Some(size / norm).filter(|lambda| *lambda != 0.0 && lambda.is_finite())
    }
}

/// The descent on one node.
pub(crate) struct TypedDescent {
    variables: Vec<Variable>,
    /// Seeds that are on the path and wait for their turn.
    seeds: Vec<Point>,
    last_draw_missed: bool,
    /// The descents that are under way.
    points: Vec<Point>,
}

impl TypedDescent {
    /// `None` if the node comes after an xor, or depends on untyped bytes.
    pub fn new(runner: &TreeRunner<'_, '_>, objective: &Objective) -> Option<Self> {
        if runner.program.site(objective.wanted).after_xor {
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
        Some(Self { variables, seeds: Vec::new(), last_draw_missed: false, points: Vec::new() })
    }

    /// Starts descents from new seeds while there is room, and steps each, until the objective halts.
    pub fn run(
        mut self,
        runner: &mut TreeRunner<'_, '_>,
        objective: &mut Objective,
    ) -> Result<(), Halt> {
        // How many have ended in a local minimum.
        let mut ended = 0;
        loop {
            pause(runner, Part::TypedDescent)?;
            // Descents share the calls, so more are started only as they turn out to be short.
            let lanes = (1 + ended / 2).min(LANES);
            if self.points.len() < lanes && self.seeds.is_empty() {
                self.draw_seeds(runner, objective)?;
            }
            let room = lanes.saturating_sub(self.points.len()).min(self.seeds.len());
            self.points.extend(self.seeds.drain(..room));
            let started = self.points.len();
            self.measure_gradients(runner, objective)?;
            self.step(runner, objective)?;
            ended += started - self.points.len();
        }
    }

    fn draw_seeds(
        &mut self,
        runner: &mut TreeRunner<'_, '_>,
        objective: &mut Objective,
    ) -> Result<(), Halt> {
        let base = objective.vector_of(&objective.path.trace.input.bytes);
        let mut seeds = vec![base.clone(); SEEDS[usize::from(self.last_draw_missed)]];
        for (seed, call) in seeds.iter_mut().zip(objective.calls..) {
            let progress = (call as f64 / objective.max_calls.max(1) as f64).min(1.0);
            for variable in &self.variables {
                variable.set(seed, variable.seed(progress, &mut runner.state.rng));
            }
        }
        let distances = objective.distances(runner, &base, seeds.len(), |index, vector| {
            vector.copy_from_slice(&seeds[index]);
        })?;
        let on_path = seeds.into_iter().zip(distances).filter(|(_, distance)| distance.is_known());
        self.seeds.extend(on_path.map(|(vector, distance)| Point::new(vector, distance)));
        self.last_draw_missed = self.seeds.is_empty();
        Ok(())
    }

    /// Lines 6 to 10, for the points that have moved.
    fn measure_gradients(
        &mut self,
        runner: &mut TreeRunner<'_, '_>,
        objective: &mut Objective,
    ) -> Result<(), Halt> {
        let Self { variables, points, .. } = self;
        let mut probes = Vec::new();
        for (lane, point) in points.iter_mut().enumerate().filter(|(_, p)| p.gradient.is_empty()) {
            point.gradient = vec![0.0; variables.len()];
            let delta = |variable: &Variable| variable.delta(&point.vector, point.distance.value());
            probes.extend(variables.iter().map(delta).enumerate().map(|probe| (lane, probe)));
        }
        for _ in 0..=FLOAT_RETRIES {
            if probes.is_empty() {
                break;
            }
            let make = |index: usize, vector: &mut [u8]| {
                let (lane, (variable, delta)) = probes[index];
                vector.copy_from_slice(&points[lane].vector);
                variables[variable].shift(vector, delta);
            };
            let distances = objective.distances(runner, &points[0].vector, probes.len(), make)?;
            let mut retries = Vec::new();
            for (&(lane, (variable, delta)), moved) in probes.iter().zip(distances) {
                let derivative = moved.minus(points[lane].distance) / delta;
                if derivative.is_finite() {
                    points[lane].gradient[variable] = derivative;
                } else if variables[variable].field.ty.is_float() {
                    retries
                        .push((lane, (variable, if delta > 0.0 { -delta } else { -delta / 8.0 })));
                }
            }
            probes = retries;
        }
        Ok(())
    }

    /// Lines 13 to 30, once for each point: it moves, locks coordinates, or is dropped.
    fn step(
        &mut self,
        runner: &mut TreeRunner<'_, '_>,
        objective: &mut Objective,
    ) -> Result<(), Halt> {
        let points: Vec<_> =
            self.points.drain(..).filter_map(|point| Some((point.lambda()?, point))).collect();
        let Some((_, first)) = points.first() else { return Ok(()) };
        let make = |(lambda, point): &(f64, Point), scale: usize, vector: &mut [u8]| {
            vector.copy_from_slice(&point.vector);
            let unlocked = self.variables.iter().zip(&point.gradient).filter(|(_, d)| **d != 0.0);
            for (variable, derivative) in unlocked {
                variable.shift(vector, -SCALES[scale] * lambda * derivative);
            }
        };
        let count = points.len() * SCALES.len();
        let distances = objective.distances(runner, &first.vector, count, |index, vector| {
            make(&points[index / SCALES.len()], index % SCALES.len(), vector);
        })?;
        for (mut lane, distances) in points.into_iter().zip(distances.chunks(SCALES.len())) {
            let (best, closest) = smallest(distances);
            if closest < lane.1.distance {
                let mut vector = lane.1.vector.clone();
                make(&lane, best, &mut vector);
                self.points.push(Point::new(vector, closest));
            } else if lock_steepest(&mut lane.1.gradient) {
                self.points.push(lane.1);
            }
        }
        Ok(())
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
