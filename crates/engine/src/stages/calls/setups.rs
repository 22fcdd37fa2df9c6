//! Puts many calls that have succeeded elsewhere in front of a test's last one. Trimming then leaves
//! those that prepare it, so a call that needs several takes few runs.

use std::collections::BTreeMap;
use std::rc::Rc;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use super::EXAMPLES;
use crate::knobs::{KNOWN_SETUP, SETUPS};
use crate::sequence::{Call, Sequence};
use crate::values::remember;

#[derive(Default)]
pub(super) struct Setups {
    /// For each function, calls that end with it and have all succeeded. They lack their constructor,
    /// and so work on the objects that are there.
    by_function: BTreeMap<u32, Vec<Sequence>>,
    /// Those functions, and the ones among them that a later call has needed.
    all: Vec<u32>,
    needed: Vec<u32>,
}

impl Setups {
    /// Takes a test in which no call has failed.
    pub fn learn(&mut self, test: &Sequence, rng: &mut SmallRng) {
        for (at, call) in test.iter().enumerate().skip(1) {
            let own = self.by_function.entry(call.id).or_default();
            self.all.extend(own.is_empty().then_some(call.id));
            remember(own, EXAMPLES, test[1..=at].to_vec(), rng);
            if at + 1 < test.len() && !self.needed.contains(&call.id) {
                self.needed.push(call.id);
            }
        }
    }

    /// A call of this function that has succeeded.
    pub fn example(&self, id: u32, rng: &mut SmallRng) -> Option<&Rc<Call>> {
        self.by_function.get(&id)?.choose(rng)?.last()
    }

    /// The test with some set-ups before its last call.
    pub fn prepare(&self, test: &Sequence, rng: &mut SmallRng) -> Sequence {
        let Some((last, mut calls)) = test.split_last().map(|it| (it.0, it.1.to_vec())) else {
            return Vec::new();
        };
        for _ in 0..SETUPS.pick(rng) {
            let ids = if KNOWN_SETUP.hits(rng) { &self.needed } else { &self.all };
            let setup = ids.choose(rng).and_then(|id| self.by_function[id].choose(rng));
            for call in setup.into_iter().flatten() {
                if call.id != last.id && calls.iter().all(|own| own.id != call.id) {
                    calls.push(call.clone());
                }
            }
        }
        calls.push(last.clone());
        calls
    }
}
