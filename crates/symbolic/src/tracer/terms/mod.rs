//! Values that may depend on input, and the store of the nodes that say how.
//!
//! Equal nodes are made once. What depends on no input has no node until another node needs it.

mod bits;
mod operations;

use rustc_hash::FxHashMap;
use slalom_model::formula::{Binary, Condition, Formula, Node, NodeId, Op, Relation, Sort, Unary};

/// In place of the node of a term that depends on no input.
pub const CONCRETE: NodeId = NodeId::MAX;
pub const TRUTH: Sort = Sort::Bits(1);

/// A value of the traced run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    pub bits: u128,
    pub node: NodeId,
    pub sort: Sort,
}

impl Term {
    pub fn constant(sort: Sort, bits: u128) -> Self {
        Self { bits: bits & sort.mask(), node: CONCRETE, sort }
    }

    pub fn truth(holds: bool) -> Self {
        Self::constant(TRUTH, holds.into())
    }

    /// A constant of this term's sort.
    pub fn like(self, bits: u128) -> Self {
        Self::constant(self.sort, bits)
    }

    pub fn is_concrete(self) -> bool {
        self.node == CONCRETE
    }

    /// Whether it has these bits, whatever the input.
    pub fn is(self, bits: u128) -> bool {
        self.is_concrete() && self.bits == bits
    }

    pub fn width(self) -> u8 {
        self.sort.width()
    }

    pub fn is_float(self) -> bool {
        matches!(self.sort, Sort::Float(_))
    }

    pub fn is_nan(self) -> bool {
        self.is_float() && Relation::Unordered.holds(self.sort, self.bits, self.bits)
    }

    /// Whether it has the value that the run had. Any NaN will do: the compiler chooses which.
    pub fn agrees_with(self, seen: Self) -> bool {
        self.bits == seen.bits || self.is_nan() && seen.is_nan()
    }
}

/// The nodes and tables of one formula.
#[derive(Default)]
pub struct Terms {
    nodes: Vec<Node>,
    operations: FxHashMap<(Op, Sort), NodeId>,
    constants: FxHashMap<(u128, Sort), NodeId>,
    tables: Vec<Vec<NodeId>>,
    table_ids: FxHashMap<Vec<NodeId>, u32>,
    entries: usize,
    /// How many operations an extraction is being moved through.
    depth: u8,
}

impl Terms {
    /// The number of nodes and table entries.
    pub fn size(&self) -> usize {
        self.nodes.len() + self.entries
    }

    pub fn get(&self, node: NodeId) -> Term {
        let Node { op, sort, value } = self.nodes[node as usize];
        Term { bits: value, node: if op == Op::Constant { CONCRETE } else { node }, sort }
    }

    pub fn op(&self, term: Term) -> Op {
        self.nodes.get(term.node as usize).map_or(Op::Constant, |node| node.op)
    }

    /// The operands, if the term is this operation.
    pub fn sides(&self, term: Term, wanted: Binary) -> Option<(Term, Term)> {
        match self.op(term) {
            Op::Binary(op, left, right) if op == wanted => Some((self.get(left), self.get(right))),
            _ => None,
        }
    }

    /// The operand, if the term is this operation.
    pub fn inside(&self, term: Term, wanted: Unary) -> Option<Term> {
        match self.op(term) {
            Op::Unary(op, from) if op == wanted => Some(self.get(from)),
            _ => None,
        }
    }

    fn id(&mut self, term: Term) -> NodeId {
        if term.is_concrete() {
            self.add(Op::Constant, term.sort, term.bits).node
        } else {
            term.node
        }
    }

    fn add(&mut self, op: Op, sort: Sort, value: u128) -> Term {
        let new = self.nodes.len() as NodeId;
        let node = *match op {
            Op::Constant => self.constants.entry((value, sort)).or_insert(new),
            _ => self.operations.entry((op, sort)).or_insert(new),
        };
        if node == new {
            self.nodes.push(Node { op, sort, value });
        }
        Term { bits: value, node, sort }
    }

    /// The value that was read after `index` others.
    pub fn input(&mut self, index: u32, sort: Sort, bits: u128) -> Term {
        self.add(Op::Input(index), sort, bits & sort.mask())
    }

    /// The number of the table with these entries, which have one sort.
    pub fn table(&mut self, entries: &[Term]) -> u32 {
        let entries: Vec<_> = entries.iter().map(|&entry| self.id(entry)).collect();
        *self.table_ids.entry(entries).or_insert_with_key(|entries| {
            self.entries += entries.len();
            self.tables.push(entries.clone());
            self.tables.len() as u32 - 1
        })
    }

    /// A table's entry, if the index is inside it in the traced run.
    pub fn lookup(&mut self, table: u32, index: Term) -> Option<Term> {
        let entries = &self.tables[table as usize];
        let &entry = entries.get(usize::try_from(index.bits).ok()?)?;
        let is_uniform = entries.iter().all(|&other| other == entry);
        let entry = self.get(entry);
        if index.is_concrete() || is_uniform {
            return Some(entry);
        }
        Some(self.add(Op::Lookup { table, index: index.node }, entry.sort, entry.bits))
    }

    /// Gives a formula the nodes and tables that its conditions need.
    pub fn finish(self, formula: &mut Formula) {
        (formula.nodes, formula.tables) = (self.nodes, self.tables);
        let mut is_needed = vec![false; formula.nodes.len()];
        let mut is_table_needed = vec![false; formula.tables.len()];
        formula.conditions.iter().for_each(|one| is_needed[one.node as usize] = true);
        for (id, node) in formula.nodes.iter().enumerate().rev() {
            if !is_needed[id] {
                continue;
            }
            let is_repeat = matches!(node.op, Op::Lookup { table, .. }
                if std::mem::replace(&mut is_table_needed[table as usize], true));
            let operands =
                formula.operands(id as NodeId).take(if is_repeat { 1 } else { usize::MAX });
            operands.for_each(|operand| is_needed[operand as usize] = true);
        }

        let (ids, table_ids) =
            (keep(&mut formula.nodes, &is_needed), keep(&mut formula.tables, &is_table_needed));
        let renumber = |id: &mut NodeId| *id = ids[*id as usize];
        for node in &mut formula.nodes {
            match &mut node.op {
                Op::Constant | Op::Input(_) => {}
                Op::Unary(_, from) | Op::Extract(from, _) => renumber(from),
                Op::Binary(_, a, b) | Op::Compare(_, a, b) | Op::Concat(a, b) => {
                    [a, b].into_iter().for_each(renumber);
                }
                Op::Select(a, b, c) => [a, b, c].into_iter().for_each(renumber),
                Op::Lookup { table, index } => {
                    *table = table_ids[*table as usize];
                    renumber(index);
                }
            }
        }
        formula.tables.iter_mut().flatten().for_each(renumber);
        formula.conditions.iter_mut().for_each(|Condition { node, .. }| renumber(node));
    }
}

/// Drops the items that are not needed, and returns the new index for each old one.
fn keep<T>(items: &mut Vec<T>, is_needed: &[bool]) -> Vec<u32> {
    let mut flags = is_needed.iter();
    items.retain(|_| flags.next() == Some(&true));
    let count =
        |kept: &mut u32, &flag: &bool| Some(std::mem::replace(kept, *kept + u32::from(flag)));
    is_needed.iter().scan(0, count).collect()
}
