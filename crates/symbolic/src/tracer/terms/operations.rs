//! Arithmetic, comparisons and selections, each in its simplest form.
//!
//! Operands of different sorts can only come from a forged log. They give a constant.

use slalom_model::formula::Binary::{self, *};
use slalom_model::formula::{Op, Relation, Unary};

use super::{TRUTH, Term, Terms};

/// How many conjunctions deep a guard is searched for a condition.
const GUARD_DEPTH: u8 = 4;

/// The sides of a symmetric operation, with a constant second.
fn ordered(left: Term, right: Term) -> (Term, Term) {
    if left.node <= right.node { (left, right) } else { (right, left) }
}

impl Terms {
    pub fn binary(&mut self, op: Binary, left: Term, right: Term) -> Term {
        let bits = op.apply(left.sort, left.bits, right.bits);
        if left.is_concrete() && right.is_concrete() || left.sort != right.sort {
            return left.like(bits);
        }
        let is_symmetric = matches!(op, Add | Mul | And | Or | Xor);
        let (left, right) = if is_symmetric { ordered(left, right) } else { (left, right) };
        self.simpler_binary(op, left, right).unwrap_or_else(|| {
            let op = Op::Binary(op, self.id(left), self.id(right));
            self.add(op, left.sort, bits)
        })
    }

    /// An operation whose right operand is a constant.
    pub fn with(&mut self, op: Binary, left: Term, right: u128) -> Term {
        self.binary(op, left, left.like(right))
    }

    pub fn not(&mut self, term: Term) -> Term {
        self.with(Xor, term, u128::MAX)
    }

    /// What a term is the complement of.
    fn complement(&self, term: Term) -> Option<Term> {
        self.sides(term, Xor).filter(|(_, ones)| ones.is(term.sort.mask())).map(|(inner, _)| inner)
    }

    fn are_opposite(&self, left: Term, right: Term) -> bool {
        self.complement(left) == Some(right) || self.complement(right) == Some(left)
    }

    fn simpler_binary(&mut self, op: Binary, left: Term, right: Term) -> Option<Term> {
        let (width, ones) = (left.width(), left.sort.mask());
        let used = [self.used_width(left), self.used_width(right)];
        let (fewest, most) = (used[0].min(used[1]), used[0].max(used[1]));
        Some(match op {
            Add | Sub | Or | Xor | Shl | LShr | AShr if right.is(0) => left,
            Mul | UDiv if right.is(1) => left,
            Mul | And if right.is(0) => right,
            Shl | LShr | AShr if left.is(0) => left,
            And if right.is(ones) => left,
            Or if right.is(ones) => right,
            And | Or if left == right => left,
            Sub | Xor if left == right => left.like(0),
            And if self.are_opposite(left, right) => left.like(0),
            Or if self.are_opposite(left, right) => left.like(ones),
            Sub if right.is_concrete() => self.with(Add, left, right.bits.wrapping_neg()),
            AShr if used[0] < width => self.binary(LShr, left, right),
            SDiv if most < width && right.is_concrete() && !right.is(0) => {
                self.binary(UDiv, left, right)
            }
            SRem if most < width => self.binary(URem, left, right),
            URem if right.is_concrete() && right.bits.is_power_of_two() => {
                self.with(And, left, right.bits - 1)
            }
            LShr if right.is_concrete() => self.extract(left, right.bits.min(128) as u8, width),
            And if fewest < width => self.narrowly(op, left, right, fewest),
            Or | Xor | URem if most < width => self.narrowly(op, left, right, most),
            Add | Mul | And | Or | Xor if right.is_concrete() => {
                let (inner, earlier) =
                    self.sides(left, op).filter(|sides| sides.1.is_concrete())?;
                self.with(op, inner, op.apply(left.sort, earlier.bits, right.bits))
            }
            Or => return self.common_factor(left, right),
            _ => return None,
        })
    }

    fn narrowly(&mut self, op: Binary, left: Term, right: Term, width: u8) -> Term {
        let [narrow_left, narrow_right] = [left, right].map(|side| self.resize(side, width));
        let result = self.binary(op, narrow_left, narrow_right);
        self.resize(result, left.width())
    }

    /// `a`, for `a & b` and `a & !b`: the guard where the two arms of a branch meet again.
    fn common_factor(&self, left: Term, right: Term) -> Option<Term> {
        let ((a, b), (c, d)) = (self.sides(left, And)?, self.sides(right, And)?);
        let orders = [[a, b, c, d], [a, b, d, c], [b, a, c, d], [b, a, d, c]];
        orders.into_iter().find(|&[a, b, c, d]| a == c && self.are_opposite(b, d)).map(|all| all[0])
    }

    pub fn compare(&mut self, relation: Relation, left: Term, right: Term) -> Term {
        let holds = relation.holds(left.sort, left.bits, right.bits);
        if left.is_concrete() && right.is_concrete() || left.sort != right.sort {
            return Term::truth(holds);
        }
        let (left, right) =
            if relation == Relation::Equal { ordered(left, right) } else { (left, right) };
        let simpler = match left.is_float() {
            true => self.narrower_floats(left, right).map(|[a, b]| self.compare(relation, a, b)),
            false => self.simpler_comparison(relation, left, right),
        };
        simpler.unwrap_or_else(|| {
            let op = Op::Compare(relation, self.id(left), self.id(right));
            self.add(op, TRUTH, holds.into())
        })
    }

    /// Whether an integer has these bits.
    pub fn equals(&mut self, term: Term, bits: u128) -> Term {
        self.compare(Relation::Equal, term, term.like(bits))
    }

    /// Whether an integer is below a bound, which may be too large for its sort.
    pub fn below(&mut self, term: Term, bound: u128) -> Term {
        if bound > term.sort.mask() {
            return Term::truth(true);
        }
        self.compare(Relation::ULess, term, term.like(bound))
    }

    fn simpler_comparison(&mut self, relation: Relation, left: Term, right: Term) -> Option<Term> {
        use Relation::*;
        let used = self.used_width(left).max(self.used_width(right));
        Some(match relation {
            _ if left == right => Term::truth(relation == Equal),
            Equal | ULess if right.is_concrete() && self.most(left) < right.bits => {
                Term::truth(relation == ULess)
            }
            ULess if right.is(0) || left.is_concrete() && self.most(right) <= left.bits => {
                Term::truth(false)
            }
            _ if used < left.width() => {
                let [left, right] = [left, right].map(|side| self.resize(side, used));
                self.compare(if relation == Equal { Equal } else { ULess }, left, right)
            }
            Equal if left.sort == TRUTH && right.is_concrete() => self.with(Xor, left, !right.bits),
            Equal if right.is_concrete() => {
                let narrow = self.inside(left, Unary::SignExtend)?;
                let fits = narrow.sort.signed(right.bits) == right.sort.signed(right.bits);
                if fits { self.equals(narrow, right.bits) } else { Term::truth(false) }
            }
            _ => return None,
        })
    }

    /// The same two floats in a narrower format, if one was widened from that and both fit.
    fn narrower_floats(&mut self, left: Term, right: Term) -> Option<[Term; 2]> {
        let source = |terms: &Self, side: Term| {
            terms.inside(side, Unary::FloatToFloat).filter(|from| from.width() < side.width())
        };
        let sort = source(self, left).or(source(self, right))?.sort;
        let mut narrow = |side: Term| {
            if !side.is_concrete() {
                return source(self, side).filter(|from| from.sort == sort);
            }
            let rounded = self.unary(Unary::FloatToFloat, sort, side);
            (self.unary(Unary::FloatToFloat, side.sort, rounded) == side).then_some(rounded)
        };
        Some([narrow(left)?, narrow(right)?])
    }

    pub fn select(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        let chosen = if condition.bits == 1 { then } else { otherwise };
        if condition.is_concrete() || condition.sort != TRUTH || then.sort != otherwise.sort {
            return chosen;
        }
        if let Some(opposite) = self.complement(condition) {
            return self.select(opposite, otherwise, then);
        }
        let then = self.assuming(condition, true, then);
        let otherwise = self.assuming(condition, false, otherwise);
        let used = self.used_width(then).max(self.used_width(otherwise));
        if then == otherwise {
            then
        } else if used < then.width() && !then.is_float() {
            let [first, second] = [then, otherwise].map(|arm| self.resize(arm, used));
            let narrow = self.select(condition, first, second);
            self.resize(narrow, then.width())
        } else if then.sort == TRUTH && (then.is_concrete() || otherwise.is_concrete()) {
            let (known, other) =
                if then.is_concrete() { (then, otherwise) } else { (otherwise, then) };
            let is_negated = then.is_concrete() == known.is(0);
            let condition = self.with(Xor, condition, is_negated.into());
            self.binary(if known.is(0) { And } else { Or }, condition, other)
        } else {
            let op = Op::Select(condition.node, self.id(then), self.id(otherwise));
            self.add(op, then.sort, chosen.bits)
        }
    }

    /// A term that is the same as `term` whenever `guard` has this truth.
    pub fn assuming(&mut self, guard: Term, truth: bool, term: Term) -> Term {
        let inner = self.inside(term, Unary::ZeroExtend).unwrap_or(term);
        let Op::Select(condition, then, otherwise) = self.op(inner) else { return term };
        match self.settles(guard, truth, self.get(condition), GUARD_DEPTH) {
            Some(holds) => self.cast(self.get(if holds { then } else { otherwise }), term.sort),
            None => term,
        }
    }

    /// The truth of `condition`, if it plainly follows from that of `guard`.
    fn settles(&self, guard: Term, truth: bool, condition: Term, depth: u8) -> Option<bool> {
        if guard == condition {
            return Some(truth);
        }
        if let Some(opposite) = self.complement(guard) {
            return self.settles(opposite, !truth, condition, depth);
        }
        let (left, right) = self.sides(guard, if truth { And } else { Or })?;
        let depth = depth.checked_sub(1)?;
        [left, right].into_iter().find_map(|side| self.settles(side, truth, condition, depth))
    }
}
