//! Replaces the tree with a small one that still reaches what the search has found.

use std::rc::Rc;

use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;

use crate::probe::{Probe, Stop};
use crate::tree::{Node, Tree};

/// The share of its memory that a new tree may start with.
const START_FULLNESS: f64 = 0.25;

/// Grows a new tree from the inputs that came closest at the uncovered IDs, and then from those
/// that took an ID in a new direction.
pub(super) fn replant(probe: &mut Probe<'_>) -> Result<(), Stop> {
    let mut closest = closest_inputs(&probe.known.tree);
    closest.shuffle(&mut probe.rng);
    let mut milestones = probe.known.milestones.clone();
    milestones.shuffle(&mut probe.rng);
    probe.known.tree.clear();
    let closest = closest.iter().map(|input| &input[..]);
    for input in closest.chain(milestones.iter().map(Vec::as_slice)) {
        probe.map(input)?;
        if probe.known.tree.fullness() > START_FULLNESS {
            break;
        }
    }
    Ok(())
}

fn closest_inputs(tree: &Tree) -> Vec<Rc<[u8]>> {
    let mut closest: FxHashMap<_, &Node> = FxHashMap::default();
    let nodes = (0..tree.len()).map(|node| &tree[node]);
    for node in nodes.filter(|node| !tree.ids.is_covered(node.id)) {
        let best = closest.entry(node.id).or_insert(node);
        if node.distance < best.distance {
            *best = node;
        }
    }
    let mut inputs: Vec<_> = closest.into_values().map(|node| node.input.clone()).collect();
    inputs.sort_unstable();
    inputs.dedup();
    inputs
}
