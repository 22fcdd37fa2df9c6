//! The choice of the next node (§6.1, Alg. 4 and 7; §6.2).
//!
//! The sets are pruned lazily: a node stays until it comes up and no longer belongs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use slalom_model::search::Part;

use crate::loops::{self, distance_from_middle, size_class};
use crate::monte_carlo::{self, MonteCarlo};
use crate::pivots::Pivots;
use crate::runner::TreeRunner;
use crate::tree::{NodeId, Tree};
use crate::twins::Twins;

/// A node's place in the order of Alg. 7.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    sensitive_bits: u32,
    distance_from_middle: u32,
    bytes_read: u32,
    depth: u32,
    height: Reverse<u32>,
    node: NodeId,
}

/// Nodes in the order of Alg. 7.
#[derive(Default)]
struct Ordered(BinaryHeap<Reverse<Rank>>);

impl Ordered {
    fn insert(&mut self, tree: &Tree, node: NodeId) {
        let this = &tree[node];
        self.0.push(Reverse(Rank {
            sensitive_bits: this.sensitive_bits() as u32,
            distance_from_middle: distance_from_middle(tree, node),
            bytes_read: this.bytes_read,
            depth: this.depth,
            height: Reverse(this.height),
            node,
        }));
    }

    /// The smallest node that still `belongs`.
    fn first(&mut self, mut belongs: impl FnMut(NodeId) -> bool) -> Option<NodeId> {
        loop {
            let node = self.0.peek()?.0.node;
            if belongs(node) {
                return Some(node);
            }
            self.0.pop();
        }
    }

    fn reorder(&mut self, tree: &Tree) {
        std::mem::take(&mut self.0).into_iter().for_each(|rank| self.insert(tree, rank.0.node));
    }
}

/// The primary targets and the pivots.
#[derive(Default)]
pub(crate) struct Selection {
    /// Loop heads, and the end of the last walk: worked on until they are no longer open.
    heads: Vec<NodeId>,
    sensitive: Ordered,
    untouched: Ordered,
    twins: Twins,
    pivots: Pivots,
    monte_carlo: MonteCarlo,
    /// The nodes below this number have been put in their sets.
    classified: NodeId,
    /// The size class that the sets' order was computed for.
    middle: u32,
}

impl Selection {
    /// An open node, or `None` if none is worth an analysis.
    pub fn next(&mut self, runner: &mut TreeRunner<'_, '_>) -> Option<NodeId> {
        let [heads, twins, walks] =
            [Part::LoopHeads, Part::Twins, Part::MonteCarlo].map(|part| runner.is_enabled(part));
        let tree = &mut runner.state.tree;
        self.catch_up(tree);
        loop {
            while self.heads.pop_if(|&mut head| !tree[head].is_open()).is_some() {}
            if let Some(&head) = self.heads.last() {
                return Some(head);
            }
            let Some(node) = self.primary(tree, twins) else { break };
            if !heads || tree[node].loops_detected {
                return Some(node);
            }
            self.heads = loops::heads(tree, node);
            self.heads.reverse();
            tree.path(node).into_iter().for_each(|above| tree[above].loops_detected = true);
        }
        if !walks {
            return None;
        }
        let (pivot, class) = self.pivots.choose(tree, &mut runner.state.rng)?;
        let node = self.monte_carlo.walk(tree, pivot, class, &mut runner.state.rng)?;
        self.heads.push(node);
        Some(node)
    }

    /// An open node, whether or not its ID is covered.
    pub fn any_open(&mut self, runner: &mut TreeRunner<'_, '_>) -> Option<NodeId> {
        let walks = runner.is_enabled(Part::MonteCarlo);
        let node =
            walks.then(|| monte_carlo::wander(&mut runner.state.tree, &mut runner.state.rng))??;
        self.heads.push(node);
        Some(node)
    }

    fn primary(&mut self, tree: &Tree, use_twins: bool) -> Option<NodeId> {
        let Self { sensitive, untouched, twins, pivots, .. } = self;
        let first = sensitive
            .first(|node| is_target(tree, node) && tree[node].sensitivity_done)
            .or_else(|| {
                untouched.first(|node| {
                    twins.offer(tree, pivots, node);
                    is_untouched(tree, pivots, node)
                })
            });
        first.or_else(|| twins.first(tree, pivots).filter(|_| use_twins))
    }

    /// Takes in the nodes that are new since the last call.
    fn catch_up(&mut self, tree: &Tree) {
        let middle = size_class(tree.most_bytes_read / 2);
        if std::mem::replace(&mut self.middle, middle) != middle {
            self.sensitive.reorder(tree);
            self.untouched.reorder(tree);
        }
        (std::mem::replace(&mut self.classified, tree.len())..tree.len())
            .for_each(|node| self.add(tree, node));
    }

    /// Takes in a node that has had no analysis.
    pub fn add(&mut self, tree: &Tree, node: NodeId) {
        if is_untouched(tree, &self.pivots, node) {
            self.untouched.insert(tree, node);
        } else if is_target(tree, node) {
            self.twins.offer(tree, &self.pivots, node);
        }
    }

    /// Moves a node on a path whose sensitivity analysis has ended.
    pub fn after_sensitivity(&mut self, tree: &Tree, node: NodeId, was_done: bool) {
        if is_target(tree, node) {
            self.sensitive.insert(tree, node);
        } else if !was_done
            && tree[node].sensitive_bytes.is_empty()
            && !tree.ids.is_covered(tree[node].id)
        {
            self.pivots.add(tree, node);
        }
    }
}

fn is_target(tree: &Tree, node: NodeId) -> bool {
    !tree.ids.is_covered(tree[node].id) && tree[node].is_open()
}

fn is_untouched(tree: &Tree, pivots: &Pivots, node: NodeId) -> bool {
    is_target(tree, node)
        && !tree[node].sensitivity_done
        && pivots.closest(tree, tree[node].id).is_none()
}
