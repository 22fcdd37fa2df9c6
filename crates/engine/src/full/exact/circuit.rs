//! Evaluates a part of a formula on other inputs, which is much cheaper than asking a solver.

use rustc_hash::FxHashMap;
use slalom_model::formula::NodeId;

use super::path::Path;

/// What evaluating one node costs, in steps.
const NODE_STEPS: u64 = 10;

/// The nodes that some roots are computed from, and their values in the last evaluation.
pub(super) struct Circuit<'a> {
    path: &'a Path,
    nodes: Vec<NodeId>,
    /// The values that differ from the traced run's.
    changed: FxHashMap<NodeId, u128>,
}

impl<'a> Circuit<'a> {
    pub fn new(path: &'a Path, roots: &[NodeId]) -> Self {
        Self { path, nodes: path.cone(roots), changed: FxHashMap::default() }
    }

    /// What one evaluation costs.
    pub fn steps(&self) -> u64 {
        NODE_STEPS * self.nodes.len() as u64
    }

    /// The nodes that are inputs, the latest first.
    pub fn inputs(&self) -> Vec<NodeId> {
        let mut inputs = self.nodes.clone();
        inputs.retain(|&node| self.path.input(node).is_some());
        inputs.sort_by_key(|&node| std::cmp::Reverse(self.path.input(node)));
        inputs
    }

    pub fn value(&self, node: NodeId) -> u128 {
        self.changed.get(&node).copied().unwrap_or(self.path.formula.nodes[node as usize].value)
    }

    /// Goes back to the traced run's values.
    pub fn reset(&mut self) {
        self.changed.clear();
    }

    /// Changes an input, after a reset and before an evaluation.
    pub fn set(&mut self, input: NodeId, bits: u128) {
        self.changed.insert(input, bits);
    }

    pub fn evaluate(&mut self) {
        let formula = &self.path.formula;
        for &node in &self.nodes {
            if formula.operands(node).any(|operand| self.changed.contains_key(&operand)) {
                let value = formula.evaluate(node, |operand| self.value(operand));
                if value != formula.nodes[node as usize].value {
                    self.changed.insert(node, value);
                }
            }
        }
    }

    /// The index and the bits of each input.
    pub fn assignment(&self) -> Vec<(u32, u128)> {
        let input = |&node: &NodeId| Some((self.path.input(node)? as u32, self.value(node)));
        self.nodes.iter().filter_map(input).collect()
    }
}
