//! The places in long inputs whose bytes have made a difference to a run.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use crate::values::remember;

/// The most places that are known.
const KEPT: usize = 32;

/// Each place is a span, and a distance from its start or, if that is negative, from its end. Long
/// inputs are mostly variants of a few seeds, so what holds for one is tried on all.
#[derive(Default)]
pub(crate) struct Windows(Vec<(usize, isize)>);

impl Windows {
    /// Takes note of the byte `at` in a span of this `length`.
    pub fn learn(&mut self, span: usize, at: usize, length: usize, rng: &mut SmallRng) {
        let distance = at as isize - if at > length / 2 { length as isize } else { 0 };
        remember(&mut self.0, KEPT, (span, distance), rng);
    }

    /// Some known place in a span of this `length`.
    pub fn any(&self, span: usize, length: usize, rng: &mut SmallRng) -> Option<usize> {
        let &(_, distance) = self.0.choose(rng).filter(|known| known.0 == span)?;
        let at = if distance < 0 { length } else { 0 }.checked_add_signed(distance)?;
        (at < length).then_some(at)
    }
}
