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
    /// The entries of the table of each lookup, all together.
    pub entries: u64,
    /// The key of each table.
    tables: FxHashMap<u32, Key>,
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
            entries: 0,
            tables: FxHashMap::default(),
        };
        for &node in &nodes {
            if let Op::Lookup { table, .. } = formula.nodes[node as usize].op {
                let entries = &formula.tables[table as usize];
                terms.entries += entries.len() as u64;
                if !terms.tables.contains_key(&table) {
                    terms.tables.insert(table, terms.fold(query, 0, entries.iter().copied()));
                }
            }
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
            Op::Lookup { table, index } => {
                return key_of((self.tables.get(&table), self.key(query, index)));
            }
        };
        self.fold(query, key_of((shape, node.sort)), query.formula.operands(id))
    }

    fn fold(&self, query: &Query<'_>, start: Key, nodes: impl Iterator<Item = NodeId>) -> Key {
        nodes.fold(start, |key, node| key_of((key, self.key(query, node))))
    }
}

/// The free nodes that some roots are computed from, and those roots, operands first.
pub fn free_cone(query: &Query<'_>, roots: impl Iterator<Item = NodeId>) -> Vec<NodeId> {
    let mut tables = vec![false; query.formula.tables.len()];
    let (mut seen, mut pending) = (FxHashSet::default(), Vec::from_iter(roots));
    while let Some(node) = pending.pop() {
        if query.is_free[node as usize] && seen.insert(node) {
            pending.extend(query.formula.new_operands(node, &mut tables));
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
