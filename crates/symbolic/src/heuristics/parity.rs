//! Equations that are linear in the input's bits, as those of CRCs and of xors and shifts are.
//! SAT solvers are at their worst on them, and Gaussian elimination takes no time.

use rand::rngs::SmallRng;
use slalom_model::Cost;
use slalom_model::formula::{Formula, NodeId, Op, Relation, Sort};
use slalom_model::solver::Query;

use super::circuit::{Bit, Circuit, Values, bits_of};

/// How many more input bits than the operands have are tried.
const SPARE_BITS: usize = 40;
/// Narrower equations are no trouble to a solver.
const LEAST_WIDTH: u8 = 8;

/// The sides and the width of a node that is an equality of integers, unless they are narrow or
/// equal already.
pub(super) fn equation(formula: &Formula, node: NodeId) -> Option<(NodeId, NodeId, u8)> {
    let Op::Compare(Relation::Equal, left, right) = formula.nodes[node as usize].op else {
        return None;
    };
    let Sort::Bits(width @ LEAST_WIDTH..) = formula.sort(left) else { return None };
    (formula.value(node) == 0).then_some((left, right, width))
}

/// The values that make the two sides of an equality the same, if their xor is linear in those
/// values' bits. It changes the latest bits that do not, each by itself, change an earlier
/// constraint. `steps` grows by the cost, of at most `effort`.
pub(super) fn solve(query: &Query<'_>, _: &mut SmallRng, steps: &mut u64) -> Option<Values> {
    let Query { formula, constraints, effort: Cost(effort), .. } = *query;
    let nodes: Vec<_> = constraints.iter().map(|one| one.node).collect();
    let (&equality, kept) = nodes.split_last()?;
    let (left, right, width) = equation(formula, equality)?;
    let (mut circuit, mut guards) =
        (Circuit::new(formula, &[equality]), Circuit::new(formula, kept));
    let [evaluation, guarding] = [&circuit, &guards].map(Circuit::steps);
    let wanted = (usize::from(width) + SPARE_BITS).min(u128::BITS as usize);
    *steps += evaluation + guarding;
    if (evaluation + 2 * guarding) * wanted as u64 > effort {
        return None;
    }
    let is_harmless = |&bit: &Bit| {
        *steps += guarding;
        guards.toggle(&[bit], 1);
        kept.iter().all(|&node| guards.value(node) == formula.value(node))
    };
    let inputs = circuit.inputs();
    let bits: Vec<_> =
        bits_of(formula, &inputs).take(2 * wanted).filter(is_harmless).take(wanted).collect();
    let difference = |toggled| {
        *steps += evaluation;
        circuit.toggle(&bits, toggled);
        circuit.value(left) ^ circuit.value(right)
    };
    eliminate(bits.len(), difference).map(|_| circuit.assignment())
}

/// Which of `count` bits, up to 128, to toggle so that a function of them gives zero, if it is
/// linear. The function's last call is with that answer.
pub(super) fn eliminate(count: usize, mut function: impl FnMut(u128) -> u128) -> Option<u128> {
    // Most functions are not linear, and these few points show it.
    let start = function(0);
    let all = u128::MAX.checked_shr(128 - count as u32)?;
    let points = [all / 3, all ^ (all / 3), all].map(&mut function);
    if points[0] ^ points[1] ^ points[2] != start {
        return None;
    }
    // Each row is what toggling some bits does to the result. No two have the same top bit.
    let mut rows: Vec<(u128, u128)> = Vec::new();
    let reduce = |rows: &[(u128, u128)], row: (u128, u128)| {
        rows.iter().fold(
            row,
            |row, by| if row.0 ^ by.0 < row.0 { (row.0 ^ by.0, row.1 ^ by.1) } else { row },
        )
    };
    for bit in 0..count {
        let row = reduce(&rows, (function(1 << bit) ^ start, 1 << bit));
        if row.0 != 0 {
            rows.push(row);
        }
    }
    let (rest, toggled) = reduce(&rows, (start, 0));
    (rest == 0 && function(toggled) == 0).then_some(toggled)
}
