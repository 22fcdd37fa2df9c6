//! Formulas written by hand.

use std::path::Path;

use slalom_model::Cost;
use slalom_model::formula::{Formula, Node, NodeId, Op, Relation, Sort};
use slalom_model::solver::{Answer, Constraint, Query, Solver};
use slalom_symbolic::smt::{Meter, Program, Smt};

pub const AMPLE: u64 = 5_000_000_000;

pub fn solver(name: impl AsRef<Path>, meter: Meter) -> Smt {
    Smt::new(
        Program::find(name.as_ref()).expect("scripts/test installs it"),
        meter,
        Default::default(),
    )
}

pub struct Sheet {
    pub formula: Formula,
    pub clock: u64,
    inputs: u32,
}

impl Sheet {
    pub fn new() -> Self {
        Self { formula: Formula::of_nodes(Vec::new()), clock: 0, inputs: 0 }
    }

    fn push(&mut self, op: Op, sort: Sort, value: u128) -> NodeId {
        self.formula.nodes.push(Node { op, sort, value });
        self.formula.nodes.len() as NodeId - 1
    }

    pub fn constant(&mut self, sort: Sort, value: u128) -> NodeId {
        self.push(Op::Constant, sort, value)
    }

    pub fn input(&mut self, sort: Sort, value: u128) -> NodeId {
        self.inputs += 1;
        self.push(Op::Input(self.inputs - 1), sort, value)
    }

    /// A node, with the value that its operands give it.
    pub fn node(&mut self, op: Op, sort: Sort) -> NodeId {
        let id = self.push(op, sort, 0);
        let value = self.formula.evaluate(id, |operand| self.formula.nodes[operand as usize].value);
        self.formula.nodes[id as usize].value = value;
        id
    }

    /// The demand that an integer has a value.
    pub fn equals(&mut self, node: NodeId, value: u128) -> Constraint {
        let constant = self.constant(self.formula.nodes[node as usize].sort, value);
        Constraint {
            node: self.node(Op::Compare(Relation::Equal, node, constant), Sort::Bits(1)),
            holds: true,
        }
    }

    pub fn solve(
        &self,
        solver: &mut Smt,
        constraints: &[Constraint],
        effort: u64,
    ) -> (Answer, u64) {
        let is_free: Vec<_> =
            self.formula.nodes.iter().map(|node| node.op != Op::Constant).collect();
        solver
            .solve(&Query {
                formula: &self.formula,
                is_free: &is_free,
                constraints,
                effort: Cost(effort),
                clock: slalom_model::Clock::default() + Cost(self.clock),
            })
            .map(|(answer, cost)| (answer, cost.0))
            .unwrap()
    }
}
