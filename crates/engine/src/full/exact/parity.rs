//! Equations that are linear in the input's bits, as those of CRCs and of xors and shifts are.
//! SAT solvers are at their worst on them, and Gaussian elimination takes no time.

use slalom_model::formula::{Binary, NodeId, Op, Relation, Sort};

use super::path::{NODE_STEPS, Path};

/// How many more input bits than the operands have are tried.
const SPARE_BITS: usize = 40;

/// The values that make the two sides of an equality the same, if their xor is linear in those
/// values' bits. The latest values are changed. `steps` grows by the cost, of at most `effort`.
pub(super) fn solve(
    path: &Path,
    condition: NodeId,
    effort: u64,
    steps: &mut u64,
) -> Option<Vec<(u32, u128)>> {
    let (equality, left, right) = equality(path, condition)?;
    let mut circuit = Circuit::new(path, equality, [left, right]);
    let Sort::Bits(width) = path.formula.nodes[left as usize].sort else { return None };
    let mut bits = circuit.input_bits();
    bits.truncate(usize::from(width) + SPARE_BITS);
    bits.truncate(u128::BITS as usize);
    let evaluation = NODE_STEPS * circuit.nodes.len() as u64;
    if bits.len() < 3 || evaluation * bits.len() as u64 > effort {
        return None;
    }
    let mut difference = |toggled: u128| {
        *steps += evaluation;
        circuit.difference(&bits, toggled)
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
    (rest == 0 && difference(toggled) == 0).then(|| circuit.values())
}

/// The equality that a condition is, or is the negation of, and its sides.
fn equality(path: &Path, mut node: NodeId) -> Option<(NodeId, NodeId, NodeId)> {
    let nodes = &path.formula.nodes;
    loop {
        match nodes[node as usize].op {
            Op::Compare(Relation::Equal, left, right) => return Some((node, left, right)),
            Op::Binary(Binary::Xor, inner, one) if nodes[one as usize].op == Op::Constant => {
                node = inner
            }
            _ => return None,
        }
    }
}

/// The nodes that two sides are computed from, ready to be evaluated on other inputs.
struct Circuit<'a> {
    path: &'a Path,
    nodes: Vec<NodeId>,
    sides: [NodeId; 2],
    /// The value of each node of the formula.
    values: Vec<u128>,
}

impl<'a> Circuit<'a> {
    fn new(path: &'a Path, root: NodeId, sides: [NodeId; 2]) -> Self {
        let mut nodes = path.cone(root);
        nodes.retain(|&node| path.formula.nodes[node as usize].op != Op::Constant);
        let values = path.formula.nodes[..=root as usize].iter().map(|node| node.value).collect();
        Self { path, nodes, sides, values }
    }

    /// Each bit of each integer input, the latest input first.
    fn input_bits(&self) -> Vec<(NodeId, u8)> {
        let mut inputs = self.nodes.clone();
        inputs.retain(|&node| self.path.input(node).is_some());
        inputs.sort_by_key(|&node| std::cmp::Reverse(self.path.input(node)));
        let width = |node: NodeId| match self.path.formula.nodes[node as usize].sort {
            Sort::Bits(width) => width,
            Sort::Float(_) => 0,
        };
        inputs.into_iter().flat_map(|node| (0..width(node)).map(move |bit| (node, bit))).collect()
    }

    /// The xor of the sides, when those of `bits` that `toggled` picks are toggled.
    fn difference(&mut self, bits: &[(NodeId, u8)], toggled: u128) -> u128 {
        let formula = &self.path.formula;
        for &(node, _) in bits {
            self.values[node as usize] = formula.nodes[node as usize].value;
        }
        for (place, &(node, bit)) in bits.iter().enumerate() {
            self.values[node as usize] ^= (toggled >> place & 1) << bit;
        }
        for &node in &self.nodes {
            if !matches!(formula.nodes[node as usize].op, Op::Input(_)) {
                self.values[node as usize] =
                    formula.evaluate(node, |operand| self.values[operand as usize]);
            }
        }
        self.values[self.sides[0] as usize] ^ self.values[self.sides[1] as usize]
    }

    /// The inputs of the last evaluation.
    fn values(&self) -> Vec<(u32, u128)> {
        let value =
            |&node: &NodeId| Some((self.path.input(node)? as u32, self.values[node as usize]));
        self.nodes.iter().filter_map(value).collect()
    }
}
