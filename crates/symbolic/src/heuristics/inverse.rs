//! Runs a computation backwards. The rounds of a multiply-and-shift hash defeat a solver together,
//! yet each by itself is linear in the bits, or has no bit that depends on a higher one. A CRC
//! is linear as a whole, where a solver is at its worst and Gaussian elimination takes no time.

use std::collections::BTreeSet;

use rand::rngs::SmallRng;
use rustc_hash::FxHashSet;
use slalom_model::Cost;
use slalom_model::formula::{Formula, NodeId, Op, Relation};
use slalom_model::solver::Query;

use super::circuit::{Circuit, Values, bits_of};

/// Narrower equations are no trouble to a solver.
const LEAST_WIDTH: u8 = 8;

/// The values that make an equality hold, if undoing its computation finds some. `spent` grows by
/// the cost, of about `effort` at most.
pub(super) fn solve(query: &Query<'_>, _: &mut SmallRng, spent: &mut Cost) -> Option<Values> {
    let (formula, equality, effort) = (query.formula, query.constraints.last()?.node, query.effort);
    let Op::Compare(Relation::Equal, left, right) = formula.nodes[equality as usize].op else {
        return None;
    };
    if formula.sort(left).width() < LEAST_WIDTH || formula.value(equality) != 0 {
        return None;
    }
    let circuit = Circuit::new(formula, &[equality]);
    let inputs = circuit.inputs();
    // All values may make up one word. If not, the last word that was mixed in may be enough.
    let mut counts = vec![inputs.len(), 8, 4, 1];
    counts.retain(|&count| count <= inputs.len().min(16));
    counts.dedup();
    let deadline = *spent + effort;
    counts.into_iter().find_map(|count| {
        *spent += circuit.cost();
        let difference = |circuit: &Circuit<'_>| circuit.value(left) ^ circuit.value(right);
        undo(formula, equality, &difference, &inputs[..count], deadline, spent)
    })
}

/// The values that give a node these bits, if undoing its computation finds some.
pub(super) fn preimage(
    formula: &Formula,
    node: NodeId,
    bits: u128,
    effort: Cost,
    spent: &mut Cost,
) -> Option<Values> {
    if let Some(index) = formula.input(node) {
        return Some(vec![(index as u32, bits)]);
    }
    let inputs = Circuit::new(formula, &[node]).inputs();
    undo(formula, node, &|circuit| circuit.value(node) ^ bits, &inputs, *spent + effort, spent)
}

/// Changes `inputs` so that `difference`, which looks at `root` or its operands, is zero.
///
/// It goes down from the root, one stretch at a time. A stretch ends at a node through which all
/// that the inputs do has to pass, and is solved for that node's bits.
fn undo(
    formula: &Formula,
    root: NodeId,
    difference: &dyn Fn(&Circuit<'_>) -> u128,
    inputs: &[NodeId],
    deadline: Cost,
    spent: &mut Cost,
) -> Option<Values> {
    let mut moved: FxHashSet<_> = inputs.iter().copied().collect();
    for node in formula.cone(&[root]) {
        if formula.varying_operands(node).any(|operand| moved.contains(&operand)) {
            moved.insert(node);
        }
    }
    let (mut top, mut wanted) = (root, None);
    loop {
        let (nodes, ends) = stretch(formula, top, &moved);
        let bits: Vec<_> = bits_of(formula, &ends).take(u128::BITS as usize).collect();
        let mut circuit = Circuit::of(formula, nodes);
        *spent += circuit.cost() * (2 * (bits.len() as u64 + 4));
        if *spent > deadline {
            return None;
        }
        let mut function = |toggled| {
            circuit.toggle(&bits, toggled);
            wanted.map_or_else(|| difference(&circuit), |bits| circuit.value(top) ^ bits)
        };
        eliminate(bits.len(), &mut function).or_else(|| lift(bits.len(), &mut function))?;
        match ends[..] {
            [next] if formula.input(next).is_none() => {
                (top, wanted) = (next, Some(circuit.value(next)))
            }
            _ => {
                return ends
                    .iter()
                    .map(|&node| Some((formula.input(node)? as u32, circuit.value(node))))
                    .collect();
            }
        }
    }
}

/// The `moved` nodes from `top` down to the next that is the only way to the inputs, in order,
/// and that node. If there is none, the stretch ends with the inputs.
fn stretch(
    formula: &Formula,
    top: NodeId,
    moved: &FxHashSet<NodeId>,
) -> (Vec<NodeId>, Vec<NodeId>) {
    let (mut nodes, mut frontier, mut inputs) =
        (Vec::new(), BTreeSet::from([top]), BTreeSet::new());
    while let Some(node) = frontier.pop_last() {
        nodes.push(node);
        for operand in formula.varying_operands(node).filter(|operand| moved.contains(operand)) {
            if formula.input(operand).is_some() { &mut inputs } else { &mut frontier }
                .insert(operand);
        }
        if frontier.len() == 1 && inputs.is_empty() {
            break;
        }
    }
    nodes.reverse();
    (nodes, frontier.into_iter().chain(inputs).collect())
}

/// Which of `count` bits, up to 128, to toggle so that a function of them gives zero, if it is
/// linear. The function's last call is with that answer.
fn eliminate(count: usize, mut function: impl FnMut(u128) -> u128) -> Option<u128> {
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

/// Like [`eliminate`], for a function in which no bit depends on a higher one, as in sums and
/// products: each bit is settled before the next.
fn lift(count: usize, mut function: impl FnMut(u128) -> u128) -> Option<u128> {
    let (mut toggled, mut rest) = (0, function(0));
    for bit in 0..count {
        let other = function(toggled | 1 << bit);
        if other.trailing_zeros() > rest.trailing_zeros()
            && (rest ^ other).trailing_zeros() == rest.trailing_zeros()
        {
            (toggled, rest) = (toggled | 1 << bit, other);
        }
    }
    (function(toggled) == 0).then_some(toggled)
}
