//! Replaces the tree with a small one that still reaches what the search has found.

use std::rc::Rc;

use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;
use slalom_model::search::Stop;

use crate::runner::TreeRunner;
use crate::tree::{Node, Tree};

/// The share of its memory that a new tree may start with.
const START_FULLNESS: f64 = 0.25;

/// Grows a new tree from the inputs that came closest at the uncovered IDs, and then from those
/// that took an ID in a new direction.
pub(crate) fn replant(runner: &mut TreeRunner<'_, '_>) -> Result<(), Stop> {
    let mut closest = closest_inputs(&runner.state.tree);
    closest.shuffle(&mut runner.state.rng);
    let mut milestones = runner.state.milestones.clone();
    milestones.shuffle(&mut runner.state.rng);
    runner.state.tree.clear();
    let closest = closest.iter().map(|input| &input[..]);
    for input in closest.chain(milestones.iter().map(Vec::as_slice)) {
        runner.map(input)?;
        if runner.state.tree.fullness() > START_FULLNESS {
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
