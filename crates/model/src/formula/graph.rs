//! A formula as a graph of nodes.

use rustc_hash::FxHashSet;

use super::nodes::{Formula, NodeId, Op, Sort};

impl Formula {
    /// The bits of a node in the traced run.
    pub fn value(&self, node: NodeId) -> u128 {
        self.nodes[node as usize].value
    }

    /// The type of a node.
    pub fn sort(&self, node: NodeId) -> Sort {
        self.nodes[node as usize].sort
    }

    /// The index of the input value that a node is, if it is one.
    pub fn input(&self, node: NodeId) -> Option<usize> {
        if let Op::Input(index) = self.nodes[node as usize].op {
            Some(index as usize)
        } else {
            None
        }
    }

    /// A node's operands, without the entries of a table that is constant.
    pub fn varying_operands(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let count = match self.nodes[node as usize].op {
            Op::Lookup { table, .. } if self.is_constant_table[table as usize] => 1,
            _ => usize::MAX,
        };
        self.operands(node).take(count)
    }

    /// Some nodes and those that they were computed from, operands first.
    pub fn cone(&self, roots: &[NodeId]) -> Vec<NodeId> {
        let (mut seen, mut pending) = (FxHashSet::default(), roots.to_vec());
        let mut tables = vec![false; self.tables.len()];
        while let Some(node) = pending.pop() {
            if seen.insert(node) {
                pending.extend(self.new_operands(node, &mut tables));
            }
        }
        let mut nodes: Vec<_> = seen.into_iter().collect();
        nodes.sort_unstable();
        nodes
    }
}
