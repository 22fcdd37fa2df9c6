//! A traced run, and the slices of its conditions that queries are made of.

use rustc_hash::{FxHashMap, FxHashSet};
use slalom_model::Outcome;
use slalom_model::formula::{Binary, Formula, Node, NodeId, Op, Role, Sort};
use slalom_model::solver::Constraint;

use crate::full::batch_for;
use crate::input::Input;
use crate::probe::{Probe, Stop};

/// What looking at one node costs, in steps.
const NODE_STEPS: u64 = 5;

/// A formula, with the input that it was traced on.
pub(crate) struct Path {
    pub formula: Formula,
    pub input: Input,
    /// For each table, whether all its entries are constants.
    is_fixed: Vec<bool>,
}

impl Path {
    /// Traces the first `events` of an input's run. A tracer that fails is not asked again.
    pub fn trace(probe: &mut Probe<'_>, bytes: &[u8], events: usize) -> Result<Option<Self>, Stop> {
        probe.check()?;
        let mut batch = batch_for(probe, events);
        batch.past_trace = false;
        batch.push(bytes, probe.fill());
        let Some(tracer) = &mut probe.aids.tracer else { return Ok(None) };
        probe.steps += tracer.setup_steps();
        let Some(formula) = tracer.trace(&batch)? else {
            probe.aids.tracer = None;
            return Ok(None);
        };
        probe.steps += formula.steps;
        let is_constant = |&entry: &NodeId| formula.nodes[entry as usize].op == Op::Constant;
        let is_fixed =
            formula.tables.iter().map(|entries| entries.iter().all(is_constant)).collect();
        Ok(Some(Self { input: Input::read_by(probe.program, &formula.events), formula, is_fixed }))
    }

    /// A node's operands, without the entries of a table that is constant.
    pub fn operands(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let is_fixed = matches!(self.formula.nodes[node as usize].op, Op::Lookup { table, .. } if self.is_fixed[table as usize]);
        self.formula.operands(node).take(if is_fixed { 1 } else { usize::MAX })
    }

    /// The bits of a node in the traced run.
    pub fn value(&self, node: NodeId) -> u128 {
        self.formula.nodes[node as usize].value
    }

    pub fn sort(&self, node: NodeId) -> Sort {
        self.formula.nodes[node as usize].sort
    }

    /// The index of the value that a node is, if it is one.
    pub fn input(&self, node: NodeId) -> Option<usize> {
        match self.formula.nodes[node as usize].op {
            Op::Input(index) if (index as usize) < self.input.fields.len() => Some(index as usize),
            _ => None,
        }
    }

    /// The index of the condition that is the decision at an event, if that depends on input.
    pub fn decision_at(&self, event: usize) -> Option<usize> {
        let conditions = &self.formula.conditions;
        let start = conditions.partition_point(|one| (one.event as usize) < event);
        let mut here =
            (start..conditions.len()).take_while(|&at| conditions[at].event as usize == event);
        here.find(|&at| conditions[at].role == Role::Decision)
    }

    /// The outcome that flipping a condition would give, if it is a decision.
    pub fn other_outcome(&self, condition: usize) -> Option<Outcome> {
        let condition = &self.formula.conditions[condition];
        let event = self.formula.events.get(condition.event as usize);
        event.filter(|_| condition.role == Role::Decision).map(|event| event.outcome.opposite())
    }

    /// The demand that a condition stays as it was in the run, or that it does not.
    pub fn constraint(&self, condition: usize, is_kept: bool) -> Constraint {
        let (nodes, mut node) = (&self.formula.nodes, self.formula.conditions[condition].node);
        // A test and its negation are then one constraint, which is solved once.
        while let Op::Binary(Binary::Xor, inner, one) = nodes[node as usize].op
            && nodes[one as usize].op == Op::Constant
        {
            node = inner;
        }
        Constraint { node, holds: (nodes[node as usize].value == 1) == is_kept }
    }

    /// Some nodes and those that they were computed from, operands first.
    pub fn cone(&self, roots: &[NodeId]) -> Vec<NodeId> {
        let (mut seen, mut pending) = (FxHashSet::default(), roots.to_vec());
        let mut tables = vec![false; self.formula.tables.len()];
        while let Some(node) = pending.pop() {
            if seen.insert(node) {
                pending.extend(self.formula.new_operands(node, &mut tables));
            }
        }
        let mut nodes: Vec<_> = seen.into_iter().collect();
        nodes.sort_unstable();
        nodes
    }

    /// For each node, whether it depends on a value with the index `first` or a later one.
    pub fn free_from(&self, first: usize) -> Vec<bool> {
        let mut is_free = Vec::with_capacity(self.formula.nodes.len());
        for node in 0..self.formula.nodes.len() as NodeId {
            let is_input = self.input(node).is_some_and(|index| index >= first);
            is_free.push(is_input || self.operands(node).any(|operand| is_free[operand as usize]));
        }
        is_free
    }

    /// The conditions that must stay as they are for a run to come to `target`, as far as they
    /// share free values with it, however indirectly. Also returns what finding them cost.
    pub fn slice(&self, target: usize, is_free: &[bool]) -> (Vec<usize>, u64) {
        let conditions = &self.formula.conditions;
        let event = conditions[target].event;
        let mut seen = FxHashSet::default();
        let binding = (0..target).filter(|&at| {
            let one = &conditions[at];
            one.until > event && is_free[one.node as usize] && seen.insert(one.node)
        });
        let members: Vec<_> = binding.chain([target]).collect();

        // A node belongs to the first member that comes to it. A later one joins that one's group.
        let mut groups = Groups((0..members.len()).collect());
        let (mut owners, mut pending) = (FxHashMap::default(), Vec::new());
        for (member, &at) in members.iter().enumerate() {
            pending.push(conditions[at].node);
            while let Some(node) = pending.pop() {
                if !is_free[node as usize] {
                    continue;
                }
                match owners.get(&node) {
                    Some(&owner) => groups.join(owner, member),
                    None => {
                        owners.insert(node, member);
                        pending.extend(self.operands(node));
                    }
                }
            }
        }
        let last = members.len() - 1;
        let group = groups.find(last);
        let slice = (0..last).filter(|&member| groups.find(member) == group);
        (
            slice.map(|member| members[member]).collect(),
            target as u64 + NODE_STEPS * owners.len() as u64,
        )
    }

    /// Whether the last of some conditions builds on the earlier ones, as a state does on the states
    /// before it: it depends on most of what they all do.
    pub fn is_deep(&self, conditions: &[usize]) -> bool {
        let nodes: Vec<_> = conditions.iter().map(|&at| self.formula.conditions[at].node).collect();
        2 * self.cone(&nodes[nodes.len().saturating_sub(1)..]).len() > self.cone(&nodes).len()
    }

    /// Makes the last of some conditions stand for all of them, so that flipping it flips any one.
    /// Returns its index. The others no longer bind the path.
    pub fn merge(&mut self, conditions: &[usize]) -> Option<usize> {
        let &last = conditions.last()?;
        let kept: Vec<_> = conditions.iter().map(|&at| self.constraint(at, true)).collect();
        let merged: FxHashSet<_> = kept.iter().map(|one| one.node).collect();
        for at in 0..last {
            if merged.contains(&self.constraint(at, true).node) {
                self.formula.conditions[at].until = 0;
            }
        }
        let nodes = &mut self.formula.nodes;
        let mut push = |op| {
            nodes.push(Node { op, sort: Sort::Bits(1), value: 1 });
            nodes.len() as NodeId - 1
        };
        let one = push(Op::Constant);
        let mut all = one;
        for Constraint { node, holds } in kept {
            let is_kept = if holds { node } else { push(Op::Binary(Binary::Xor, node, one)) };
            all = push(Op::Binary(Binary::And, all, is_kept));
        }
        self.formula.conditions[last].node = all;
        Some(last)
    }

    /// The input with some values replaced.
    pub fn with_values(&self, values: &[(u32, u128)]) -> Vec<u8> {
        let mut bytes = self.input.bytes.clone();
        for &(index, bits) in values {
            if let Some(field) = self.input.fields.get(index as usize) {
                field.set_bits(&mut bytes, bits);
            }
        }
        bytes
    }
}

/// Disjoint sets: each member's parent.
struct Groups(Vec<usize>);

impl Groups {
    fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, one: usize, other: usize) {
        let root = self.find(other);
        self.0[root] = self.find(one);
    }
}
