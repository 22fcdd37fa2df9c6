//! Writes nodes in SMT-LIB.

use std::fmt::Write;

use slalom_model::formula::{Binary, Format, Formula, Node, NodeId, Op, Relation, Sort, Unary};

/// The bits of a format's exponent, and of its significand.
fn widths(format: Format) -> &'static str {
    match format {
        Format::Single => "8 24",
        Format::Double => "11 53",
        Format::Extended => "15 64",
    }
}

fn sort_name(sort: Sort) -> String {
    match sort {
        Sort::Bits(bits) => format!("(_ BitVec {bits})"),
        Sort::Float(format) => format!("(_ FloatingPoint {})", widths(format)),
    }
}

/// The term of this sort whose bits in memory are `vector`.
fn from_bits(sort: Sort, vector: String) -> String {
    match sort {
        Sort::Bits(_) => vector,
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
    from_bits(node.sort, format!("(_ bv{} {})", node.value, node.sort.width()))
}

/// Appends the commands that define term number `number` as a node. `name` gives its operands.
///
/// An input's bits are the constant `v` and that number, and the term is `t` and that number.
pub fn define(
    out: &mut String,
    formula: &Formula,
    id: NodeId,
    number: usize,
    name: &dyn Fn(NodeId) -> String,
) {
    let node = &formula.nodes[id as usize];
    let (sort, width) = (node.sort, node.sort.width());
    let sort_of = |operand: NodeId| formula.nodes[operand as usize].sort;
    let mut declare = || {
        let _ = writeln!(out, "(declare-const v{number} (_ BitVec {width}))");
        format!("v{number}")
    };
    let term = match node.op {
        Op::Constant => constant(node),
        Op::Input(_) => from_bits(sort, declare()),
        Op::Unary(Unary::ToBits, float) => {
            let vector = declare();
            let _ = writeln!(
                out,
                "(assert (= {} {}))",
                from_bits(sort_of(float), vector.clone()),
                name(float)
            );
            if width == 80 {
                let _ = writeln!(
                    out,
                    "(assert (distinct ((_ extract 63 63) {vector}) (bvcomp ((_ extract 78 64) {vector}) (_ bv0 15))))"
                );
            }
            vector
        }
        Op::Unary(Unary::FromBits, vector) => from_bits(sort, name(vector)),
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
    };
    let _ = writeln!(out, "(define-fun t{number} () {} {term})", sort_name(sort));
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
        Unary::FromBits | Unary::ToBits => unreachable!("`define` writes these"),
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
