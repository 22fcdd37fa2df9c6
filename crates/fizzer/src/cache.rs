//! The execution cache (§5): the distances of the inputs that one activation has already run.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use slalom_model::Distance;

/// Past this many inputs, the cache starts again.
const MAX_ENTRIES: usize = 1 << 20;

/// A map from hashes of inputs to distances. Turned off, it remembers nothing.
pub(crate) struct Cache(Option<FxHashMap<u64, Distance>>);

impl Cache {
    pub fn new(enabled: bool) -> Self {
        Self(enabled.then(FxHashMap::default))
    }

    pub fn key(input: &[u8]) -> u64 {
        FxBuildHasher.hash_one(input)
    }

    pub fn get(&self, key: u64) -> Option<Distance> {
        self.0.as_ref()?.get(&key).copied()
    }

    pub fn insert(&mut self, key: u64, distance: Distance) {
        if let Some(distances) = &mut self.0 {
            if distances.len() >= MAX_ENTRIES {
                distances.clear();
            }
            distances.insert(key, distance);
        }
    }
}
