//! Evaluates a part of a formula on other inputs, which is much cheaper than asking a solver.

use rustc_hash::FxHashMap;
use slalom_model::Cost;
use slalom_model::formula::{Formula, NodeId, Op, Sort};
use slalom_model::solver::Constraint;

/// A node, and the place of one of its bits.
pub(super) type Bit = (NodeId, u8);
/// The index and the new bits of some values.
pub(super) type Values = Vec<(u32, u128)>;

/// What evaluating one node costs.
const NODE_COST: Cost = Cost(10);

/// The nodes that some roots are computed from, and their values in the last evaluation.
pub(super) struct Circuit<'a> {
    formula: &'a Formula,
    nodes: Vec<NodeId>,
    /// The values that differ from the traced run's.
    changed: FxHashMap<NodeId, u128>,
}

impl<'a> Circuit<'a> {
    pub fn new(formula: &'a Formula, roots: &[NodeId]) -> Self {
        let mut nodes = formula.cone(roots);
        nodes.retain(|&node| formula.nodes[node as usize].op != Op::Constant);
        Self::of(formula, nodes)
    }

    /// The circuit of these nodes, which are in order. All others keep their values unless they are set.
    pub fn of(formula: &'a Formula, nodes: Vec<NodeId>) -> Self {
        Self { formula, nodes, changed: FxHashMap::default() }
    }

    /// What one evaluation costs.
    pub fn cost(&self) -> Cost {
        NODE_COST * self.nodes.len() as u64
    }

    /// The nodes that are inputs, the latest first.
    pub fn inputs(&self) -> Vec<NodeId> {
        let mut inputs = self.nodes.clone();
        inputs.retain(|&node| self.formula.input(node).is_some());
        inputs.sort_by_key(|&node| std::cmp::Reverse(self.formula.input(node)));
        inputs
    }

    pub fn value(&self, node: NodeId) -> u128 {
        self.changed.get(&node).copied().unwrap_or(self.formula.nodes[node as usize].value)
    }

    /// Goes back to the traced run's values.
    pub fn reset(&mut self) {
        self.changed.clear();
    }

    /// Changes a node whose operands stay as they are, after a reset and before an evaluation.
    pub fn set(&mut self, node: NodeId, bits: u128) {
        self.changed.insert(node, bits);
    }

    /// Evaluates the traced run with those of `bits` toggled that `chosen` picks.
    pub fn toggle(&mut self, bits: &[Bit], chosen: u128) {
        self.reset();
        for (place, &(node, bit)) in bits.iter().enumerate() {
            if chosen >> place & 1 == 1 {
                self.set(node, self.value(node) ^ 1 << bit);
            }
        }
        self.evaluate();
    }

    pub fn meets(&self, constraint: &Constraint) -> bool {
        self.value(constraint.node) == u128::from(constraint.holds)
    }

    pub fn evaluate(&mut self) {
        let formula = self.formula;
        for &node in &self.nodes {
            if self
                .formula
                .varying_operands(node)
                .any(|operand| self.changed.contains_key(&operand))
            {
                let value = formula.evaluate(node, |operand| self.value(operand));
                if value != formula.nodes[node as usize].value {
                    self.changed.insert(node, value);
                }
            }
        }
    }
}

/// Each bit of some integer nodes, the lowest first.
pub(super) fn bits_of(formula: &Formula, nodes: &[NodeId]) -> impl Iterator<Item = Bit> {
    let width = |node| if let Sort::Bits(width) = formula.sort(node) { width } else { 0 };
    nodes.iter().flat_map(move |&node| (0..width(node)).map(move |bit| (node, bit)))
}
