//! Puts one query to the solver that a run would choose.

use slalom_model::Cost;
use slalom_model::formula::{Binary, Formula, Node, Op, Relation, Sort};
use slalom_model::solver::{Answer, Constraint, Query, Solver};
use slalom_symbolic::smt::{Meter, Smt};

use crate::{Session, find_solver};

/// The query is `x * FACTOR == SOLUTION * FACTOR`. An odd factor leaves one solution.
const FACTOR: u32 = 2_654_435_761;
const SOLUTION: u32 = 20_240_229;
/// Some seconds, in steps.
const EFFORT: Cost = Cost(2_000_000_000);

pub fn query(session: &Session) -> Result<String, String> {
    let program = find_solver(None).ok().flatten().ok_or("neither z3 nor cvc5 was found")?;
    let name = program.path().display().to_string();
    let word = |op, value: u32| Node { op, sort: Sort::Bits(32), value: value.into() };
    let formula = Formula::of_nodes(vec![
        word(Op::Input(0), 0),
        word(Op::Constant, FACTOR),
        word(Op::Binary(Binary::Mul, 0, 1), 0),
        word(Op::Constant, SOLUTION.wrapping_mul(FACTOR)),
        Node { op: Op::Compare(Relation::Equal, 2, 3), sort: Sort::Bits(1), value: 0 },
    ]);
    let is_free: Vec<_> = formula.nodes.iter().map(|node| node.op != Op::Constant).collect();
    let constraints = &[Constraint { node: 4, holds: true }];
    let query = Query {
        formula: &formula,
        is_free: &is_free,
        constraints,
        effort: EFFORT,
        clock: Default::default(),
    };
    // By the clock, a sound solver on a busy machine would be too late.
    let mut solver = Smt::new(program, Meter::Resources, session.stop_flag());
    match solver.solve(&query).map_err(|error| error.to_string())?.0 {
        Answer::Values(values) if values == [(0, SOLUTION.into())] => {
            Ok(format!("{name} solved an equation"))
        }
        Answer::Unknown => Err(format!("{name} gave no answer to a simple equation")),
        _ => Err(format!("{name} gave a wrong answer to a simple equation")),
    }
}
