//! Equations that are linear in the input's bits, as those of CRCs and of xors and shifts are.
//! SAT solvers are at their worst on them, and Gaussian elimination takes no time.

use slalom_model::formula::{NodeId, Op, Relation, Sort};

use super::circuit::Circuit;
use super::path::Path;

/// How many more input bits than the operands have are tried.
const SPARE_BITS: usize = 40;
/// Narrower equations are no trouble to a solver.
const LEAST_WIDTH: u8 = 8;

/// The values that make the two sides of an equality the same, if their xor is linear in those
/// values' bits. It changes the latest bits that do not, each by itself, change a condition of
/// `kept`. `steps` grows by the cost, of at most `effort`.
pub(super) fn solve(
    path: &Path,
    equality: NodeId,
    kept: &[NodeId],
    effort: u64,
    steps: &mut u64,
) -> Option<Vec<(u32, u128)>> {
    let Op::Compare(Relation::Equal, left, right) = path.formula.nodes[equality as usize].op else {
        return None;
    };
    let Sort::Bits(width @ LEAST_WIDTH..) = path.formula.nodes[left as usize].sort else {
        return None;
    };
    let (mut circuit, mut guards) = (Circuit::new(path, &[equality]), Circuit::new(path, kept));
    let [evaluation, guarding] = [&circuit, &guards].map(Circuit::steps);
    let wanted = (usize::from(width) + SPARE_BITS).min(u128::BITS as usize);
    *steps += evaluation + guarding;
    if (evaluation + 2 * guarding) * wanted as u64 > effort {
        return None;
    }
    let is_harmless = |&bit: &(NodeId, u8)| {
        *steps += guarding;
        toggle(&mut guards, [bit]);
        kept.iter().all(|&node| guards.value(node) == path.formula.nodes[node as usize].value)
    };
    let bits: Vec<_> = input_bits(path, &circuit)
        .into_iter()
        .take(2 * wanted)
        .filter(is_harmless)
        .take(wanted)
        .collect();
    if bits.len() < 3 {
        return None;
    }
    let mut difference = |toggled: u128| {
        *steps += evaluation;
        toggle(
            &mut circuit,
            (0..bits.len()).filter(|place| toggled >> place & 1 == 1).map(|place| bits[place]),
        );
        circuit.value(left) ^ circuit.value(right)
    };

    // Most equations are not linear, and these few points show it.
    let start = difference(0);
    let all = u128::MAX >> (128 - bits.len());
    let halves = [all / 3, all ^ all / 3, all].map(&mut difference);
    if start == 0 || halves[0] ^ halves[1] ^ halves[2] != start {
        return None;
    }
    // Each row is what toggling some bits does to the difference. No two have the same top bit.
    let mut rows: Vec<(u128, u128)> = Vec::new();
    let reduce = |rows: &[(u128, u128)], row: (u128, u128)| {
        rows.iter().fold(
            row,
            |row, by| if row.0 ^ by.0 < row.0 { (row.0 ^ by.0, row.1 ^ by.1) } else { row },
        )
    };
    for bit in 0..bits.len() {
        let row = reduce(&rows, (difference(1 << bit) ^ start, 1 << bit));
        if row.0 != 0 {
            rows.push(row);
        }
    }
    let (rest, toggled) = reduce(&rows, (start, 0));
    (rest == 0 && difference(toggled) == 0).then(|| circuit.assignment())
}

/// Each bit of each of a circuit's integer inputs, the latest input first.
fn input_bits(path: &Path, circuit: &Circuit<'_>) -> Vec<(NodeId, u8)> {
    let width = |node: NodeId| match path.formula.nodes[node as usize].sort {
        Sort::Bits(width) => width,
        Sort::Float(_) => 0,
    };
    circuit
        .inputs()
        .into_iter()
        .flat_map(|node| (0..width(node)).map(move |bit| (node, bit)))
        .collect()
}

/// Evaluates a circuit on the traced input with some bits toggled.
fn toggle(circuit: &mut Circuit<'_>, bits: impl IntoIterator<Item = (NodeId, u8)>) {
    circuit.reset();
    bits.into_iter().for_each(|(node, bit)| circuit.set(node, circuit.value(node) ^ 1 << bit));
    circuit.evaluate();
}
