//! Tells whether undefined behaviour in a macro is the mistake of the macro or of its user.
//!
//! It is the macro's if the operator is spelled in its body, and the body also decides each operand
//! that can be at fault. Then one edit there fixes every use, as with `1 << (n & 31)` or
//! `(p)[0] << 24`. An operand that is an argument, or plain arithmetic on one, is the user's choice.
//! So each use of `ADD(a, b)` or `TWICE(x)` stays a finding of its own.
//!
//! A report gives the place of the outermost macro's name, whichever operator in it has failed. If
//! several fit the report, they must all be one macro's own.

use super::tree::{CAST, Operand, Operation, Position, Spelling};

/// What a report says about the operation that has failed.
#[derive(Clone, Copy, Debug)]
pub struct Undefined<'a> {
    pub kind: &'a str,
    pub text: &'a str,
}

impl Undefined<'_> {
    /// Where the mistake is spelled, if it is that of a macro which is used at `position`.
    pub fn spelling(self, operations: &[Operation], position: Position) -> Option<&Spelling> {
        let here = operations.iter().filter(|one| one.position == position);
        let mut suspects = here.filter_map(|one| {
            let is_own = self.is_macros_own(one)?;
            Some(one.spelling.as_ref().filter(|_| is_own))
        });
        let first = suspects.next()??;
        let is_same = |other: &Spelling| (&other.file, other.start) == (&first.file, first.start);
        suspects.all(|other| other.is_some_and(is_same)).then_some(first)
    }

    /// There is no answer for an operation that cannot be the one that has failed.
    fn is_macros_own(self, operation: &Operation) -> Option<bool> {
        let words = || self.text.split(' ');
        let numbers: Vec<i64> = words().filter_map(|word| word.parse().ok()).collect();
        let fits = |operand: &Operand, at: usize| {
            operand.constant.zip(numbers.get(at)).is_none_or(|(constant, &seen)| constant == seen)
        };
        match (self.kind, operation.operator.as_str(), &operation.operands[..]) {
            // What is shifted needs another type. No user can pass a byte that is too large.
            ("invalid-shift-base", "<<", [left, right]) if fits(left, 0) && fits(right, 1) => {
                Some(!left.is_passed || left.is_narrow)
            }
            ("invalid-shift-exponent", "<<" | ">>", [_, right]) if fits(right, 0) => {
                Some(!right.is_passed)
            }
            ("integer-divide-by-zero" | "SIGFPE", "/" | "%", [_, right])
                if right.constant.is_none_or(|divisor| divisor == 0) =>
            {
                Some(!right.is_passed)
            }
            ("signed-integer-overflow", operator, [left, right])
                if words().any(|word| word == operator) && fits(left, 0) && fits(right, 1) =>
            {
                Some(!left.is_passed && !right.is_passed)
            }
            ("signed-integer-overflow", "-", [only]) if self.text.contains("egation") => {
                Some(!only.is_passed)
            }
            // To take bytes for a wider type is wrong wherever they come from.
            ("misaligned-pointer-use", CAST, _) => Some(true),
            _ => None,
        }
    }
}
