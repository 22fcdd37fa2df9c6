//! Pivots (§6.2): uncovered nodes that no input byte reaches directly.

use std::cmp::Ordering;

use rand::Rng;
use rand::rngs::SmallRng;
use rustc_hash::FxHashMap;

use crate::ids::Id;
use crate::loops::distance_from_middle;
use crate::tree::{NodeId, Tree};

/// The best pivots that are kept for one ID. The next would be chosen once in 65,536 times.
const KEPT: usize = 8;
/// The most of them at one distance: the walk's estimates need pivots whose distances differ.
const KEPT_AT_ONE_DISTANCE: usize = 4;

/// The pivots, in one class for each ID.
#[derive(Default)]
pub(crate) struct Pivots {
    /// Each in the order of Alg. 8.
    classes: FxHashMap<Id, Vec<NodeId>>,
    ids: Vec<Id>,
}

impl Pivots {
    pub fn add(&mut self, tree: &Tree, node: NodeId) {
        let class = self.classes.entry(tree[node].id).or_insert_with(|| {
            self.ids.push(tree[node].id);
            Vec::new()
        });
        // Among equals the newest comes first, so that the walks do not stay in one place.
        let place = class.partition_point(|&other| order(tree, other, node).is_lt());
        if place < KEPT && !class.contains(&node) {
            class.insert(place, node);
            let mut level = 0;
            class.retain(|&other| {
                let same = tree[other].distance == tree[node].distance;
                level += usize::from(same);
                !same || level <= KEPT_AT_ONE_DISTANCE
            });
            class.truncate(KEPT);
        }
    }

    /// The smallest distance of the ID's pivots, if it has any.
    pub fn closest(&self, tree: &Tree, id: Id) -> Option<f64> {
        self.classes.get(&id)?.first().map(|&pivot| tree[pivot].distance)
    }

    /// A pivot of a random uncovered ID, and that ID's whole class.
    pub fn choose(&mut self, tree: &Tree, rng: &mut SmallRng) -> Option<(NodeId, &[NodeId])> {
        let id = loop {
            let index = (!self.ids.is_empty()).then(|| rng.random_range(0..self.ids.len()))?;
            if !tree.ids.is_covered(self.ids[index]) {
                break self.ids[index];
            }
            self.classes.remove(&self.ids.swap_remove(index));
        };
        let class = self.classes.get_mut(&id)?;
        class.sort_by(|&a, &b| order(tree, a, b));
        Some((class[early_index(rng, class.len() - 1)], class))
    }
}

/// Alg. 8.
fn order(tree: &Tree, a: NodeId, b: NodeId) -> Ordering {
    let rest =
        |node: NodeId| (distance_from_middle(tree, node), tree[node].bytes_read, tree[node].depth);
    tree[a].distance.total_cmp(&tree[b].distance).then_with(|| rest(a).cmp(&rest(b)))
}

/// Index `i` with probability 3/4 · 4^-i; what is left over goes to `last`.
pub(crate) fn early_index(rng: &mut SmallRng, last: usize) -> usize {
    (rng.random::<u64>().leading_zeros() as usize / 2).min(last)
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn each_index_is_a_quarter_as_likely_as_the_one_before() {
        let mut rng = SmallRng::seed_from_u64(1);
        let mut counts = [0u32; 3];
        (0..16_000).for_each(|_| counts[early_index(&mut rng, 2)] += 1);
        let expected = [12_000, 3_000, 1_000];
        assert!(
            counts.iter().zip(expected).all(|(count, expected)| count.abs_diff(expected) < 200),
            "{counts:?}"
        );
    }
}
