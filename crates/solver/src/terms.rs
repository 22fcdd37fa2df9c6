//! Names the nodes of a query by their structure, so that the runs along one path share terms.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use slalom_model::formula::{NodeId, Op, Sort};
use slalom_model::solver::Query;

/// A hash of a term's structure. A collision costs one wrong answer, and none is trusted.
pub type Key = u64;

/// The part of a formula that a query needs.
pub struct Terms {
    /// Its free nodes, operands first.
    pub nodes: Vec<NodeId>,
    keys: FxHashMap<NodeId, Key>,
    /// For each constraint, its node's key, with the value that it wants as the lowest bit.
    pub constraints: Vec<Key>,
    pub has_floats: bool,
}

impl Terms {
    pub fn of(query: &Query<'_>) -> Self {
        let formula = query.formula;
        let nodes = free_cone(query, query.constraints.iter().map(|one| one.node));
        let is_float = |&node: &NodeId| matches!(formula.nodes[node as usize].sort, Sort::Float(_));
        let has_floats = nodes.iter().any(is_float);
        let mut terms = Self {
            nodes: Vec::new(),
            keys: FxHashMap::default(),
            constraints: Vec::new(),
            has_floats,
        };
        for &node in &nodes {
            terms.keys.insert(node, terms.structure(query, node));
        }
        let constraints = query.constraints.iter();
        terms.constraints =
            constraints.map(|one| terms.key(query, one.node) & !1 | u64::from(one.holds)).collect();
        Self { nodes, ..terms }
    }

    /// The key of one of the nodes, or of a constant operand of one.
    pub fn key(&self, query: &Query<'_>, node: NodeId) -> Key {
        self.keys.get(&node).copied().unwrap_or_else(|| {
            let node = &query.formula.nodes[node as usize];
            key_of((node.sort, node.value))
        })
    }

    fn structure(&self, query: &Query<'_>, id: NodeId) -> Key {
        let node = &query.formula.nodes[id as usize];
        let shape = match node.op {
            Op::Constant | Op::Input(_) => node.op,
            Op::Unary(unary, _) => Op::Unary(unary, 0),
            Op::Binary(binary, ..) => Op::Binary(binary, 0, 0),
            Op::Compare(relation, ..) => Op::Compare(relation, 0, 0),
            Op::Select(..) => Op::Select(0, 0, 0),
            Op::Extract(_, low) => Op::Extract(0, low),
            Op::Concat(..) => Op::Concat(0, 0),
            Op::Lookup { .. } => Op::Lookup { table: 0, index: 0 },
        };
        let operands = query.formula.operands(id);
        operands.fold(key_of((shape, node.sort)), |key, operand| {
            key_of((key, self.key(query, operand)))
        })
    }
}

/// The free nodes that some roots are computed from, and those roots, operands first.
pub fn free_cone(query: &Query<'_>, roots: impl Iterator<Item = NodeId>) -> Vec<NodeId> {
    let (mut seen, mut pending) = (FxHashSet::default(), Vec::from_iter(roots));
    while let Some(node) = pending.pop() {
        if query.is_free[node as usize] && seen.insert(node) {
            pending.extend(query.formula.operands(node));
        }
    }
    let mut nodes = Vec::from_iter(seen);
    nodes.sort_unstable();
    nodes
}

/// A hash whose every bit depends on all of the value.
pub fn key_of(value: impl Hash) -> Key {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    let mixed = (hasher.finish() ^ hasher.finish() >> 31).wrapping_mul(0xd6e8_feb8_6659_fd93);
    mixed ^ mixed >> 32
}
