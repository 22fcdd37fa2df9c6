//! Twins (§6.1): untouched nodes that come closer than the pivots of their ID.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::ids::Id;
use crate::pivots::Pivots;
use crate::tree::{NodeId, Tree};

/// The best twin of each ID, in the order in which the IDs got one.
#[derive(Default)]
pub(crate) struct Twins {
    best: FxHashMap<Id, NodeId>,
    queue: VecDeque<Id>,
}

impl Twins {
    pub fn offer(&mut self, tree: &Tree, pivots: &Pivots, node: NodeId) {
        if !is_twin(tree, pivots, node) {
            return;
        }
        let best = self.best.entry(tree[node].id).or_insert_with(|| {
            self.queue.push_back(tree[node].id);
            node
        });
        if tree[node].distance < tree[*best].distance {
            *best = node;
        }
    }

    /// The first that is still a twin.
    pub fn first(&mut self, tree: &Tree, pivots: &Pivots) -> Option<NodeId> {
        loop {
            let id = *self.queue.front()?;
            match self.best.get(&id) {
                Some(&node) if is_twin(tree, pivots, node) => return Some(node),
                _ => self.best.remove(&id),
            };
            self.queue.pop_front();
        }
    }
}

fn is_twin(tree: &Tree, pivots: &Pivots, node: NodeId) -> bool {
    let node = &tree[node];
    let closer = pivots.closest(tree, node.id).is_some_and(|closest| node.distance < closest);
    closer && node.is_open() && !node.sensitivity_done && !tree.ids.is_covered(node.id)
}
