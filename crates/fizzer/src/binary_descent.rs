//! Minimization (§5.4, Alg. 2): descent on single bits, for xors and untyped bytes.

use rand::seq::index::sample;
use slalom_model::Distance;
use slalom_model::search::Halt;

use crate::objective::{Objective, smallest};
use crate::runner::TreeRunner;

/// A descent from one seed.
struct Point {
    vector: Vec<u8>,
    distance: Distance,
    /// For each bit, the most that flipping it has changed the distance.
    magnitudes: Vec<f64>,
}

impl Point {
    fn at(
        runner: &mut TreeRunner<'_, '_>,
        objective: &mut Objective,
        vector: Vec<u8>,
    ) -> Result<Self, Halt> {
        let distance = objective.distances(runner, &vector, 1, |_, _| {})?[0];
        Ok(Self { magnitudes: vec![0.0; 8 * vector.len()], vector, distance })
    }
}

/// The descent on one node.
pub(crate) struct BinaryDescent {
    bits: usize,
    /// For each seed still to come, the number of its bits that are set.
    seeds: Vec<usize>,
    point: Option<Point>,
}

impl BinaryDescent {
    pub fn new(objective: &Objective) -> Self {
        let bits = 8 * objective.positions.len();
        Self { bits, seeds: seed_classes(bits).into_iter().rev().collect(), point: None }
    }

    /// A descent whose only seed is `vector`.
    #[cfg(test)]
    pub fn starting_at(
        runner: &mut TreeRunner<'_, '_>,
        objective: &mut Objective,
        vector: Vec<u8>,
    ) -> Self {
        let point = Point::at(runner, objective, vector).ok();
        Self { seeds: Vec::new(), point, ..Self::new(objective) }
    }

    /// Starts from the next seed, or takes one step of the descent.
    pub fn advance(
        &mut self,
        runner: &mut TreeRunner<'_, '_>,
        objective: &mut Objective,
    ) -> Result<(), Halt> {
        // The seeds bound this descent. The calls bound it only where there are very many bits.
        objective.max_calls = (objective.max_calls).max(1 << 17);
        self.point = match self.point.take() {
            Some(point) => self.step(runner, objective, point)?,
            None => {
                let ones = self.seeds.pop().ok_or(Halt::Spent)?;
                let mut vector = vec![0; self.bits / 8];
                sample(&mut runner.state.rng, self.bits, ones)
                    .into_iter()
                    .for_each(|bit| flip(&mut vector, bit));
                Some(Point::at(runner, objective, vector)?)
            }
        };
        Ok(())
    }

    /// Lines 6 to 21. Returns a closer point, if it finds one.
    fn step(
        &self,
        runner: &mut TreeRunner<'_, '_>,
        objective: &mut Objective,
        mut point: Point,
    ) -> Result<Option<Point>, Halt> {
        let distances = objective
            .distances(runner, &point.vector, self.bits, |bit, vector| flip(vector, bit))?;
        for (magnitude, distance) in point.magnitudes.iter_mut().zip(&distances) {
            // `max` ignores the NaN of two inputs that are both off the path.
            *magnitude = magnitude.max(distance.minus(point.distance).abs());
        }
        let (bit, closest) = smallest(&distances);
        if closest < point.distance {
            flip(&mut point.vector, bit);
            return Ok(Some(Point { distance: closest, ..point }));
        }

        // Flipping a bit and all less important ones adds or subtracts one, as a carry does.
        let mut order: Vec<_> = (0..self.bits).collect();
        order.sort_by(|&a, &b| point.magnitudes[b].total_cmp(&point.magnitudes[a]));
        let carry = |from: usize, vector: &mut [u8]| {
            order[from..].iter().for_each(|&bit| flip(vector, bit))
        };
        let (from, closest) =
            smallest(&objective.distances(runner, &point.vector, self.bits, carry)?);
        carry(from, &mut point.vector);
        Ok((closest < point.distance).then_some(Point { distance: closest, ..point }))
    }
}

/// Bit 0 is the most significant one of byte 0.
fn flip(vector: &mut [u8], bit: usize) {
    vector[bit / 8] ^= 0x80 >> (bit % 8);
}

/// The Hamming weights of the seeds: each at least once, and the common ones more often.
fn seed_classes(bits: usize) -> Vec<usize> {
    let capped = bits.min(63);
    let mut share = 0.5f64.powi(capped as i32);
    let mut classes = Vec::new();
    for ones in 0..=capped {
        classes.extend(std::iter::repeat_n(ones, ((bits as f64 * share).round() as usize).max(1)));
        share *= (capped - ones) as f64 / (ones + 1) as f64;
    }
    classes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeds_follow_pascals_triangle() {
        assert_eq!(seed_classes(8), [0, 1, 2, 3, 3, 4, 4, 5, 5, 6, 7, 8]);
        assert_eq!(seed_classes(800).last(), Some(&63));
    }
}
