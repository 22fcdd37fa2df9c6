//! Most guards of a puzzle give way to a small change of their last value. Trying those on the
//! formula spares a query, and leaves all other values as they are.

use slalom_model::formula::Sort;
use slalom_model::solver::Constraint;

use super::circuit::{Circuit, Values};
use super::path::Path;

/// How far a value is moved, either way.
const REACH: u128 = 16;

/// A change of the last constraint's last value that meets all constraints. `steps` grows by the
/// cost, of at most `effort`.
pub(super) fn solve(
    path: &Path,
    constraints: &[Constraint],
    effort: u64,
    steps: &mut u64,
) -> Option<Values> {
    let goal = constraints.last()?;
    let mut own = Circuit::new(path, &[goal.node]);
    let mut all = Circuit::new(path, &constraints.iter().map(|one| one.node).collect::<Vec<_>>());
    *steps += own.steps() + all.steps();
    let input = *own.inputs().first()?;
    let sort @ Sort::Bits(_) = path.sort(input) else { return None };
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
    let mut values = changes.map(|change| path.value(input).wrapping_add(change) & sort.mask());
    let bits = values
        .find(|&bits| meets(&mut own, &[*goal], bits) && meets(&mut all, constraints, bits))?;
    Some(vec![(path.input(input)? as u32, bits)])
}
