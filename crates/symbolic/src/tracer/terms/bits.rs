//! Conversions, and the operations that cut and join bits.
//!
//! Extensions are kept outermost, so that C's promotions leave a circuit of single bits as it is.

use slalom_model::formula::{Binary, Op, Sort, Unary};

use super::{Term, Terms};

/// Through how many operations an extraction is moved.
const MAX_DEPTH: u8 = 3;

impl Terms {
    /// The result of an operation, which has this sort.
    pub fn unary(&mut self, op: Unary, sort: Sort, from: Term) -> Term {
        use Unary::*;
        let bits = op.apply(from.sort, sort, from.bits);
        if from.is_concrete() {
            return Term::constant(sort, bits);
        }
        if matches!(op, ZeroExtend | SignExtend | FloatToFloat) && from.sort == sort {
            return from;
        }
        if let Op::Unary(inner, source) = self.op(from) {
            let source = self.get(source);
            match (op, inner) {
                (ZeroExtend | SignExtend, ZeroExtend) | (SignExtend, SignExtend) => {
                    return self.unary(inner, sort, source);
                }
                (FromBits, ToBits) | (ToBits, FromBits) | (FNeg, FNeg) => return source,
                (FloatToFloat, FloatToFloat) if source.width() < from.width() => {
                    return self.unary(op, sort, source);
                }
                _ => {}
            }
        }
        self.add(Op::Unary(op, from.node), sort, bits)
    }

    /// The same bits as an integer.
    pub fn integer(&mut self, term: Term) -> Term {
        if term.is_float() {
            self.unary(Unary::ToBits, Sort::Bits(term.width()), term)
        } else {
            term
        }
    }

    /// The low bits, with zeroes above them if there are too few.
    pub fn resize(&mut self, term: Term, width: u8) -> Term {
        self.extract(term, 0, width)
    }

    /// The value of this sort that the low bits make.
    pub fn cast(&mut self, term: Term, sort: Sort) -> Term {
        if term.sort == sort {
            return term;
        }
        let bits = self.resize(term, sort.width());
        if bits.sort == sort { bits } else { self.unary(Unary::FromBits, sort, bits) }
    }

    /// Some bits from `low` upwards. Those above the term's own are zero.
    pub fn extract(&mut self, term: Term, low: u8, width: u8) -> Term {
        let sort = Sort::Bits(width);
        let bits = term.bits.checked_shr(low.into()).unwrap_or(0) & sort.mask();
        if term.is_concrete() || low >= term.width() {
            return Term::constant(sort, bits);
        }
        let (term, there) = (self.integer(term), term.width() - low);
        if width > there {
            let all = self.extract(term, low, there);
            return self.unary(Unary::ZeroExtend, sort, all);
        }
        if width == term.width() {
            return term;
        }
        match self.op(term) {
            Op::Extract(from, start) => return self.extract(self.get(from), start + low, width),
            Op::Unary(Unary::ZeroExtend, from) => return self.extract(self.get(from), low, width),
            Op::Unary(Unary::SignExtend, from) if low + width <= self.get(from).width() => {
                return self.extract(self.get(from), low, width);
            }
            Op::Unary(Unary::SignExtend, from) if low == 0 => {
                return self.unary(Unary::SignExtend, sort, self.get(from));
            }
            Op::Concat(upper, lower) => {
                let (upper, lower) = (self.get(upper), self.get(lower));
                if low >= lower.width() {
                    return self.extract(upper, low - lower.width(), width);
                } else if low + width <= lower.width() {
                    return self.extract(lower, low, width);
                }
            }
            Op::Binary(op, left, right) if self.depth < MAX_DEPTH => {
                let sides = [self.get(left), self.get(right)];
                if self.distributes(op, sides, low) {
                    self.depth += 1;
                    let [left, right] = sides.map(|side| self.extract(side, low, width));
                    let result = self.binary(op, left, right);
                    self.depth -= 1;
                    return result;
                }
            }
            _ => {}
        }
        self.add(Op::Extract(term.node, low), sort, bits)
    }

    /// Whether it is right, and pays, to extract from the operands in place of the result.
    fn distributes(&self, op: Binary, sides: [Term; 2], low: u8) -> bool {
        let is_simple = |side| {
            matches!(
                self.op(side),
                Op::Constant | Op::Unary(Unary::ZeroExtend | Unary::SignExtend, _)
            )
        };
        match op {
            Binary::And | Binary::Or | Binary::Xor => sides.into_iter().any(is_simple),
            Binary::Add | Binary::Sub | Binary::Mul => low == 0 && sides.into_iter().all(is_simple),
            _ => false,
        }
    }

    /// Joins two integers that have no more than 128 bits together.
    pub fn concat(&mut self, high: Term, low: Term) -> Term {
        let sort = Sort::Bits(high.width() + low.width());
        let bits = high.bits << low.width() | low.bits;
        if high.is_concrete() && low.is_concrete() {
            return Term::constant(sort, bits);
        }
        if high.is(0) {
            return self.unary(Unary::ZeroExtend, sort, low);
        }
        if let (Op::Extract(whole, above), Op::Extract(same, start)) = (self.op(high), self.op(low))
            && whole == same
            && above == start + low.width()
        {
            return self.extract(self.get(whole), start, sort.width());
        }
        let op = Op::Concat(self.id(high), self.id(low));
        self.add(op, sort, bits)
    }

    /// An integer with `part` in place of its bits from `low` upwards.
    pub fn insert(&mut self, whole: Term, part: Term, low: u8) -> Term {
        let end = low.saturating_add(part.width());
        if end > whole.width() {
            return whole;
        }
        let mut result = self.integer(part);
        if low > 0 {
            let below = self.resize(whole, low);
            result = self.concat(result, below);
        }
        if end < whole.width() {
            let above = self.extract(whole, end, whole.width() - end);
            result = self.concat(above, result);
        }
        result
    }

    /// How many low bits of an integer can be other than zero. It is at least one.
    pub fn used_width(&self, term: Term) -> u8 {
        if term.is_concrete() {
            return (term.bits | 1).ilog2() as u8 + 1;
        }
        self.inside(term, Unary::ZeroExtend).unwrap_or(term).width()
    }

    /// A number that an unsigned integer never exceeds.
    pub fn most(&self, term: Term) -> u128 {
        let term = self.inside(term, Unary::ZeroExtend).unwrap_or(term);
        match self.op(term) {
            Op::Constant => term.bits,
            Op::Binary(op, _, right) if self.get(right).is_concrete() => {
                match (op, self.get(right).bits) {
                    (Binary::And, mask) => mask,
                    (Binary::URem, divisor @ 1..) => divisor - 1,
                    (Binary::UDiv, divisor @ 1..) => term.sort.mask() / divisor,
                    _ => term.sort.mask(),
                }
            }
            _ => term.sort.mask(),
        }
    }
}
