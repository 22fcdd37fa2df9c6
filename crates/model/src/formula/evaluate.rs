//! What each operation computes.

use super::{Binary, Format, Formula, NodeId, Op, Relation, Sort, Unary, float};

impl Sort {
    /// The number of bits in a value.
    pub fn width(self) -> u8 {
        match self {
            Self::Bits(width) => width,
            Self::Float(Format::Single) => 32,
            Self::Float(Format::Double) => 64,
            Self::Float(Format::Extended) => 80,
        }
    }

    /// The value with every bit set.
    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.width())
    }

    /// The number that a value's bits make if the highest is its sign.
    pub fn signed(self, bits: u128) -> i128 {
        let unused = 128 - self.width();
        (bits << unused) as i128 >> unused
    }
}

impl Unary {
    /// The result, of sort `to`, for an operand of sort `from`.
    pub fn apply(self, from: Sort, to: Sort, bits: u128) -> u128 {
        let sign = 1 << (from.width() - 1);
        to.mask()
            & match self {
                Self::ZeroExtend | Self::FromBits | Self::ToBits => bits,
                Self::SignExtend => from.signed(bits) as u128,
                Self::FNeg => bits ^ sign,
                Self::FAbs => bits & !sign,
                _ => float::unary(self, from, to, bits),
            }
    }
}

impl Binary {
    /// The result for two operands of this sort.
    pub fn apply(self, sort: Sort, left: u128, right: u128) -> u128 {
        let (width, signed) = (u128::from(sort.width()), |bits| sort.signed(bits));
        sort.mask()
            & match self {
                Self::Add => left.wrapping_add(right),
                Self::Sub => left.wrapping_sub(right),
                Self::Mul => left.wrapping_mul(right),
                Self::UDiv => left.checked_div(right).unwrap_or(u128::MAX),
                Self::URem => left.checked_rem(right).unwrap_or(left),
                Self::SDiv if right == 0 && signed(left) < 0 => 1,
                Self::SDiv if right == 0 => u128::MAX,
                Self::SDiv => signed(left).wrapping_div(signed(right)) as u128,
                Self::SRem if right == 0 => left,
                Self::SRem => signed(left).wrapping_rem(signed(right)) as u128,
                Self::And => left & right,
                Self::Or => left | right,
                Self::Xor => left ^ right,
                Self::Shl | Self::LShr if right >= width => 0,
                Self::Shl => left << right,
                Self::LShr => left >> right,
                Self::AShr => (signed(left) >> right.min(127)) as u128,
                Self::FAdd | Self::FSub | Self::FMul | Self::FDiv => {
                    float::binary(self, sort, left, right)
                }
            }
    }
}

impl Relation {
    /// Whether it holds between two operands of this sort.
    pub fn holds(self, sort: Sort, left: u128, right: u128) -> bool {
        let order = || float::order(sort, left, right);
        match self {
            Self::Equal => left == right,
            Self::ULess => left < right,
            Self::SLess => sort.signed(left) < sort.signed(right),
            Self::FEqual => order().is_some_and(|order| order.is_eq()),
            Self::FLess => order().is_some_and(|order| order.is_lt()),
            Self::FLessOrEqual => order().is_some_and(|order| order.is_le()),
            Self::Unordered => order().is_none(),
        }
    }
}

impl Formula {
    /// Computes a node from its operands' values. An input keeps its value from the traced run,
    /// and a lookup outside its table gives zero.
    pub fn evaluate(&self, node: NodeId, value_of: impl Fn(NodeId) -> u128) -> u128 {
        let sort_of = |node: NodeId| self.nodes[node as usize].sort;
        let node = &self.nodes[node as usize];
        match node.op {
            Op::Constant | Op::Input(_) => node.value,
            Op::Unary(op, from) => op.apply(sort_of(from), node.sort, value_of(from)),
            Op::Binary(op, left, right) => op.apply(node.sort, value_of(left), value_of(right)),
            Op::Compare(relation, left, right) => {
                relation.holds(sort_of(left), value_of(left), value_of(right)).into()
            }
            Op::Select(condition, then, otherwise) => {
                value_of(if value_of(condition) == 1 { then } else { otherwise })
            }
            Op::Extract(from, low) => value_of(from) >> low & node.sort.mask(),
            Op::Concat(high, low) => value_of(high) << sort_of(low).width() | value_of(low),
            Op::Lookup { table, index } => {
                let index = usize::try_from(value_of(index)).unwrap_or(usize::MAX);
                self.tables[table as usize].get(index).map_or(0, |&entry| value_of(entry))
            }
        }
    }

    /// Like [`Formula::operands`], for a walk that need see each table's entries only once. `seen`
    /// has a flag for each table.
    pub fn new_operands(
        &self,
        node: NodeId,
        seen: &mut [bool],
    ) -> impl Iterator<Item = NodeId> + use<'_> {
        let is_repeat = matches!(self.nodes[node as usize].op, Op::Lookup { table, .. } if std::mem::replace(&mut seen[table as usize], true));
        self.operands(node).take(if is_repeat { 1 } else { usize::MAX })
    }

    /// A node's operands. Those of a lookup are its index, and then its table's entries.
    pub fn operands(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let none: &[NodeId] = &[];
        let (own, count, entries) = match self.nodes[node as usize].op {
            Op::Constant | Op::Input(_) => ([0; 3], 0, none),
            Op::Unary(_, from) | Op::Extract(from, _) => ([from, 0, 0], 1, none),
            Op::Binary(_, left, right) | Op::Compare(_, left, right) | Op::Concat(left, right) => {
                ([left, right, 0], 2, none)
            }
            Op::Select(condition, then, otherwise) => ([condition, then, otherwise], 3, none),
            Op::Lookup { table, index } => ([index, 0, 0], 1, &self.tables[table as usize][..]),
        };
        own.into_iter().take(count).chain(entries.iter().copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_c_leaves_undefined_is_as_in_smt_lib() {
        let byte = |op: Binary, left, right| op.apply(Sort::Bits(8), left, right);
        assert_eq!([byte(Binary::UDiv, 7, 0), byte(Binary::URem, 7, 0)], [0xff, 7]);
        assert_eq!([byte(Binary::SDiv, 7, 0), byte(Binary::SDiv, 0xf9, 0)], [0xff, 1]);
        assert_eq!([byte(Binary::SDiv, 0x80, 0xff), byte(Binary::SRem, 0xf9, 2)], [0x80, 0xff]);
        assert_eq!([byte(Binary::Shl, 1, 200), byte(Binary::AShr, 0x80, 200)], [0, 0xff]);
    }
}
