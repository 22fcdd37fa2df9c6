//! Minimization (§5.4, Alg. 2): descent on single bits, for xors and untyped bytes.

use rand::seq::index::sample;
use slalom_model::search::{Halt, Part};

use crate::objective::{Objective, smallest};
use crate::pause::pause;
use crate::runner::TreeRunner;

/// Descends from one seed after another.
pub(crate) fn run(runner: &mut TreeRunner<'_, '_>, objective: &mut Objective) -> Result<(), Halt> {
    // The seeds bound this descent. The calls bound it only where there are very many bits.
    objective.max_calls = objective.max_calls.max(1 << 17);
    let bits = 8 * objective.positions.len();
    for ones in seed_classes(bits) {
        pause(runner, Part::BinaryDescent)?;
        let mut seed = vec![0; bits / 8];
        sample(&mut runner.state.rng, bits, ones).into_iter().for_each(|bit| flip(&mut seed, bit));
        descend(runner, objective, seed)?;
    }
    Ok(pause(runner, Part::BinaryDescent)?)
}

/// Lines 6 to 21: goes from `vector` to closer ones, until there is none.
pub(crate) fn descend(
    runner: &mut TreeRunner<'_, '_>,
    objective: &mut Objective,
    mut vector: Vec<u8>,
) -> Result<(), Halt> {
    let bits = 8 * vector.len();
    let mut distance = objective.distances(runner, &vector, 1, |_, _| {})?[0];
    // For each bit, the most that flipping it has changed the distance.
    let mut magnitudes = vec![0f64; bits];
    loop {
        pause(runner, Part::BinaryDescent)?;
        let flips = objective.distances(runner, &vector, bits, |bit, vector| flip(vector, bit))?;
        for (magnitude, flipped) in magnitudes.iter_mut().zip(&flips) {
            // `max` ignores the NaN of two inputs that are both off the path.
            *magnitude = magnitude.max(flipped.minus(distance).abs());
        }
        let (bit, closest) = smallest(&flips);
        if closest < distance {
            flip(&mut vector, bit);
            distance = closest;
            continue;
        }

        // Flipping a bit and all less important ones adds or subtracts one, as a carry does.
        let mut order: Vec<_> = (0..bits).collect();
        order.sort_by(|&a, &b| magnitudes[b].total_cmp(&magnitudes[a]));
        let carry = |from: usize, vector: &mut [u8]| {
            order[from..].iter().for_each(|&bit| flip(vector, bit))
        };
        let (from, closest) = smallest(&objective.distances(runner, &vector, bits, carry)?);
        if closest < distance {
            carry(from, &mut vector);
            distance = closest;
        } else {
            return Ok(());
        }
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
