//! Writes nodes in SMT-LIB.

use slalom_model::formula::{Binary, Format, Formula, Node, NodeId, Op, Relation, Sort, Unary};

/// The bits of a format's exponent, and of its significand.
fn widths(format: Format) -> &'static str {
    match format {
        Format::Single => "8 24",
        Format::Double => "11 53",
        Format::Extended => "15 64",
    }
}

/// The term of this sort whose bits in memory are `vector`.
fn from_bits(sort: Sort, vector: &str) -> String {
    match sort {
        Sort::Bits(_) => vector.into(),
        // The x87 stores the leading bit, which SMT-LIB leaves out.
        Sort::Float(Format::Extended) => {
            format!(
                "((_ to_fp 15 64) (concat ((_ extract 79 64) {vector}) ((_ extract 62 0) {vector})))"
            )
        }
        Sort::Float(format) => format!("((_ to_fp {}) {vector})", widths(format)),
    }
}

/// A node's value in the traced run.
pub fn constant(node: &Node) -> String {
    from_bits(node.sort, &format!("(_ bv{} {})", node.value, node.sort.width()))
}

/// Whether a node needs a constant of its own for its bits.
pub fn has_variable(node: &Node) -> bool {
    matches!(node.op, Op::Input(_) | Op::Unary(Unary::ToBits, _))
}

/// What ties a node's `variable` to its operand, if anything must. SMT-LIB has no function that
/// gives a float's bits.
pub fn tie(
    formula: &Formula,
    id: NodeId,
    variable: &str,
    name: &dyn Fn(NodeId) -> String,
) -> Option<String> {
    let Op::Unary(Unary::ToBits, float) = formula.nodes[id as usize].op else { return None };
    let sort = formula.nodes[float as usize].sort;
    let same = format!("(= {} {})", from_bits(sort, variable), name(float));
    Some(match sort {
        Sort::Float(Format::Extended) => {
            let is_subnormal = format!("(bvcomp ((_ extract 78 64) {variable}) (_ bv0 15))");
            format!("(and {same} (distinct ((_ extract 63 63) {variable}) {is_subnormal}))")
        }
        _ => same,
    })
}

/// The term of a node that has one bit, as a Boolean, which solvers simplify better. `truth`
/// gives operands as Booleans too, and the other parameters are those of [`term`].
pub fn truth(
    formula: &Formula,
    id: NodeId,
    variable: &str,
    name: &dyn Fn(NodeId) -> String,
    truth: &dyn Fn(NodeId) -> String,
) -> String {
    let logical = |op, left, right| format!("({op} {} {})", truth(left), truth(right));
    match formula.nodes[id as usize].op {
        Op::Binary(Binary::And, left, right) => logical("and", left, right),
        Op::Binary(Binary::Or, left, right) => logical("or", left, right),
        Op::Binary(Binary::Xor, left, right) => logical("xor", left, right),
        Op::Compare(Relation::Equal, left, right)
            if formula.nodes[left as usize].sort == Sort::Bits(1) =>
        {
            logical("=", left, right)
        }
        Op::Compare(op, left, right) => relation(op, &name(left), &name(right)),
        Op::Select(test, then, otherwise) => {
            format!("(ite {} {} {})", truth(test), truth(then), truth(otherwise))
        }
        _ => format!("(= {} #b1)", term(formula, id, variable, name)),
    }
}

/// A node's term. `name` gives its operands, and `variable` is its constant if it has one.
pub fn term(
    formula: &Formula,
    id: NodeId,
    variable: &str,
    name: &dyn Fn(NodeId) -> String,
) -> String {
    let node = &formula.nodes[id as usize];
    let (sort, width) = (node.sort, node.sort.width());
    let sort_of = |operand: NodeId| formula.nodes[operand as usize].sort;
    match node.op {
        Op::Constant => constant(node),
        Op::Input(_) | Op::Unary(Unary::ToBits, _) => from_bits(sort, variable),
        Op::Unary(Unary::FromBits, vector) => from_bits(sort, &name(vector)),
        Op::Unary(op, of) => format!("({} {})", unary(op, sort_of(of), sort), name(of)),
        Op::Binary(op, left, right) => format!("({} {} {})", binary(op), name(left), name(right)),
        Op::Compare(op, left, right) => {
            format!("(ite {} #b1 #b0)", relation(op, &name(left), &name(right)))
        }
        Op::Select(test, then, otherwise) => {
            format!("(ite (= {} #b1) {} {})", name(test), name(then), name(otherwise))
        }
        Op::Extract(of, low) => format!("((_ extract {} {low}) {})", low + (width - 1), name(of)),
        Op::Concat(high, low) => format!("(concat {} {})", name(high), name(low)),
        Op::Lookup { table, index } => {
            let entries = &formula.tables[table as usize];
            let reachable = 1 << sort_of(index).width().min(24);
            lookup(&entries[..entries.len().min(reachable)], &name(index), name)
        }
    }
}

/// A tree that picks an entry by one bit of the index at each level.
fn lookup(entries: &[NodeId], index: &str, name: &dyn Fn(NodeId) -> String) -> String {
    if entries.iter().all(|&entry| entry == entries[0]) {
        return entries.first().map_or_else(String::new, |&entry| name(entry));
    }
    let bit = (entries.len() - 1).ilog2();
    let (low, high) = entries.split_at(1 << bit);
    let [low, high] = [low, high].map(|half| lookup(half, index, name));
    format!("(ite (= ((_ extract {bit} {bit}) {index}) #b1) {high} {low})")
}

fn unary(op: Unary, from: Sort, to: Sort) -> String {
    let added = to.width().saturating_sub(from.width());
    let float = if let Sort::Float(format) = to { widths(format) } else { "" };
    match op {
        Unary::ZeroExtend => format!("(_ zero_extend {added})"),
        Unary::SignExtend => format!("(_ sign_extend {added})"),
        Unary::SignedToFloat | Unary::FloatToFloat => format!("(_ to_fp {float}) RNE"),
        Unary::UnsignedToFloat => format!("(_ to_fp_unsigned {float}) RNE"),
        Unary::FloatToSigned => format!("(_ fp.to_sbv {}) RTZ", to.width()),
        Unary::FloatToUnsigned => format!("(_ fp.to_ubv {}) RTZ", to.width()),
        Unary::FNeg => "fp.neg".into(),
        Unary::FAbs => "fp.abs".into(),
        Unary::FSqrt => "fp.sqrt RNE".into(),
        Unary::FFloor => "fp.roundToIntegral RTN".into(),
        Unary::FCeil => "fp.roundToIntegral RTP".into(),
        Unary::FTrunc => "fp.roundToIntegral RTZ".into(),
        Unary::FromBits | Unary::ToBits => unreachable!("`term` writes these"),
    }
}

fn binary(op: Binary) -> &'static str {
    match op {
        Binary::Add => "bvadd",
        Binary::Sub => "bvsub",
        Binary::Mul => "bvmul",
        Binary::UDiv => "bvudiv",
        Binary::SDiv => "bvsdiv",
        Binary::URem => "bvurem",
        Binary::SRem => "bvsrem",
        Binary::And => "bvand",
        Binary::Or => "bvor",
        Binary::Xor => "bvxor",
        Binary::Shl => "bvshl",
        Binary::LShr => "bvlshr",
        Binary::AShr => "bvashr",
        Binary::FAdd => "fp.add RNE",
        Binary::FSub => "fp.sub RNE",
        Binary::FMul => "fp.mul RNE",
        Binary::FDiv => "fp.div RNE",
    }
}

fn relation(op: Relation, left: &str, right: &str) -> String {
    let name = match op {
        Relation::Equal => "=",
        Relation::ULess => "bvult",
        Relation::SLess => "bvslt",
        Relation::FEqual => "fp.eq",
        Relation::FLess => "fp.lt",
        Relation::FLessOrEqual => "fp.leq",
        Relation::Unordered => return format!("(or (fp.isNaN {left}) (fp.isNaN {right}))"),
    };
    format!("({name} {left} {right})")
}
