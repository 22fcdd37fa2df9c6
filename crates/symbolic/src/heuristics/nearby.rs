//! Many conditions give way to a small change of their last value. Trying those on the
//! formula spares a query, and leaves all other values as they are.

use rand::rngs::SmallRng;
use slalom_model::Cost;
use slalom_model::formula::Sort;
use slalom_model::solver::{Constraint, Query};

use super::circuit::{Circuit, Values};

/// How far a value is moved, either way.
const REACH: u128 = 16;

/// A change of the last constraint's last value that meets all constraints. `steps` grows by the
/// cost, of at most `effort`.
pub(super) fn solve(query: &Query<'_>, _: &mut SmallRng, steps: &mut u64) -> Option<Values> {
    let Query { formula, constraints, effort: Cost(effort), .. } = *query;
    let goal = constraints.last()?;
    let mut own = Circuit::new(formula, &[goal.node]);
    let mut all =
        Circuit::new(formula, &constraints.iter().map(|one| one.node).collect::<Vec<_>>());
    *steps += own.steps() + all.steps();
    let input = *own.inputs().first()?;
    let sort @ Sort::Bits(_) = formula.sort(input) else { return None };
    if 2 * REACH as u64 * (own.steps() + all.steps()) > effort {
        return None;
    }
    let mut meets = |circuit: &mut Circuit<'_>, constraints: &[Constraint], bits| {
        *steps += circuit.steps();
        circuit.reset();
        circuit.set(input, bits);
        circuit.evaluate();
        constraints.iter().all(|one| circuit.meets(one))
    };
    let changes = (1..=REACH).flat_map(|change| [change, change.wrapping_neg()]);
    let mut values = changes.map(|change| formula.value(input).wrapping_add(change) & sort.mask());
    let bits = values
        .find(|&bits| meets(&mut own, &[*goal], bits) && meets(&mut all, constraints, bits))?;
    Some(vec![(formula.input(input)? as u32, bits)])
}
