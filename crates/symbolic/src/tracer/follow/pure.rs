//! The functions of LLVM and of the C library that only compute, as terms.

use slalom_model::formula::Binary::{self, *};
use slalom_model::formula::{Relation, Sort, Unary};

use super::floats;
use crate::tracer::terms::{Term, Terms};

/// For each class of `<ctype.h>` in the C locale: its bit in glibc's table, and its ranges.
const CLASSES: &[(&str, u16, &[[u8; 2]])] = &[
    ("isupper", 0x100, &[*b"AZ"]),
    ("islower", 0x200, &[*b"az"]),
    ("isalpha", 0x400, &[*b"AZ", *b"az"]),
    ("isdigit", 0x800, &[*b"09"]),
    ("isxdigit", 0x1000, &[*b"09", *b"AF", *b"af"]),
    ("isspace", 0x2000, &[*b"\t\r", *b"  "]),
    ("isprint", 0x4000, &[*b" ~"]),
    ("isgraph", 0x8000, &[*b"!~"]),
    ("isblank", 1, &[*b"\t\t", *b"  "]),
    ("iscntrl", 2, &[*b"\0\x1f", *b"\x7f\x7f"]),
    ("ispunct", 4, &[*b"!/", *b":@", *b"[`", *b"{~"]),
    ("isalnum", 8, &[*b"09", *b"AZ", *b"az"]),
];

/// A function of integers.
#[derive(Clone, Copy)]
enum Function {
    First,
    Absolute,
    /// Reverses the order of the pieces with this many bits.
    Reverse(u8),
    CountOnes,
    /// Counts the zeroes at the high end, or else the low one.
    CountZeroes(bool),
    /// Shifts two values as one, to the left or else to the right.
    Funnel(bool),
    /// The lesser operand, or else the greater one.
    Extreme(Relation, bool),
    /// An operation, and whether it overflowed when its operands are extended in this way.
    Checked(Binary, Unary),
    ToLower,
    ToUpper,
    Class(u16, &'static [[u8; 2]]),
}

fn function(name: &str) -> Option<Function> {
    use Function::*;
    Some(match name {
        "llvm.expect" => First,
        "llvm.abs" | "abs" | "labs" | "llabs" | "imaxabs" => Absolute,
        "llvm.bswap" | "htonl" | "htons" | "ntohl" | "ntohs" => Reverse(8),
        "llvm.bitreverse" => Reverse(1),
        "llvm.ctpop" => CountOnes,
        "llvm.ctlz" => CountZeroes(true),
        "llvm.cttz" => CountZeroes(false),
        "llvm.fshl" => Funnel(true),
        "llvm.fshr" => Funnel(false),
        "llvm.smin" => Extreme(Relation::SLess, true),
        "llvm.smax" => Extreme(Relation::SLess, false),
        "llvm.umin" => Extreme(Relation::ULess, true),
        "llvm.umax" => Extreme(Relation::ULess, false),
        "llvm.sadd.with.overflow" => Checked(Add, Unary::SignExtend),
        "llvm.ssub.with.overflow" => Checked(Sub, Unary::SignExtend),
        "llvm.smul.with.overflow" => Checked(Mul, Unary::SignExtend),
        "llvm.uadd.with.overflow" => Checked(Add, Unary::ZeroExtend),
        "llvm.usub.with.overflow" => Checked(Sub, Unary::ZeroExtend),
        "llvm.umul.with.overflow" => Checked(Mul, Unary::ZeroExtend),
        "tolower" => ToLower,
        "toupper" => ToUpper,
        _ => CLASSES.iter().find(|class| class.0 == name).map(|class| Class(class.1, class.2))?,
    })
}

/// Whether a function's result is computed here.
pub fn is_known(name: &str) -> bool {
    function(name).is_some() || floats::function(name).is_some()
}

/// A function's result, which is to have this sort. There is none if it is called with the wrong
/// types.
pub fn result(terms: &mut Terms, name: &str, arguments: &[Term], sort: Sort) -> Option<Term> {
    use Function::*;
    let Some(function) = function(name) else {
        return floats::result(terms, floats::function(name)?, arguments);
    };
    let (&value, rest) = arguments.split_first().filter(|(value, _)| !value.is_float())?;
    let width = value.width();
    Some(match (function, rest) {
        (First, _) => value,
        (Absolute, _) => {
            let is_negative = terms.compare(Relation::SLess, value, value.like(0));
            let negated = terms.binary(Sub, value.like(0), value);
            terms.select(is_negative, negated, value)
        }
        (Reverse(piece), _) if width.is_multiple_of(piece) => {
            let lowest = terms.resize(value, piece);
            (1..width / piece).fold(lowest, |high, index| {
                let low = terms.extract(value, index * piece, piece);
                terms.concat(high, low)
            })
        }
        (CountOnes, _) => (0..width).fold(Term::constant(Sort::Bits(8), 0), |count, index| {
            let bit = terms.extract(value, index, 1);
            let bit = terms.resize(bit, 8);
            terms.binary(Add, count, bit)
        }),
        (CountZeroes(is_high), _) => {
            (0..width).rev().fold(value.like(width.into()), |more, count| {
                let bit = terms.extract(value, if is_high { width - 1 - count } else { count }, 1);
                terms.select(bit, value.like(count.into()), more)
            })
        }
        (Funnel(is_left), &[low, amount]) => {
            let amount = terms.with(URem, amount, width.into());
            let other = terms.binary(Sub, value.like(width.into()), amount);
            let (up, down) = if is_left { (amount, other) } else { (other, amount) };
            let (high, low) = (terms.binary(Shl, value, up), terms.binary(LShr, low, down));
            terms.binary(Or, high, low)
        }
        (Extreme(relation, is_least), &[other]) => {
            let is_less = terms.compare(relation, value, other);
            let (then, otherwise) = if is_least { (value, other) } else { (other, value) };
            terms.select(is_less, then, otherwise)
        }
        (Checked(op, extend), &[other]) if width <= 64 => {
            let (result, wide) = (terms.binary(op, value, other), Sort::Bits(2 * width));
            let [left, right, kept] =
                [value, other, result].map(|one| terms.unary(extend, wide, one));
            let exact = terms.binary(op, left, right);
            let fits = terms.compare(Relation::Equal, exact, kept);
            let (overflows, pair) = (terms.not(fits), terms.resize(result, sort.width()));
            terms.insert(pair, overflows, width.next_power_of_two().max(8))
        }
        (ToLower | ToUpper, _) if width == 32 => {
            // glibc's tables take a negative `char`, other than EOF, to its unsigned twin.
            let byte = terms.with(And, value, 0xff);
            let above = terms.with(Add, value, 128);
            let is_negative_char = terms.below(above, 127);
            let value = terms.select(is_negative_char, byte, value);
            if let ToLower = function {
                to_lower(terms, value)
            } else {
                other_case(terms, value, *b"az")
            }
        }
        (Class(bit, ranges), _) if width == 32 => {
            let is_member = ranges.iter().fold(Term::truth(false), |any, &range| {
                let is_inside = is_within(terms, value, range);
                terms.binary(Or, any, is_inside)
            });
            terms.select(is_member, value.like(bit.into()), value.like(0))
        }
        _ => return None,
    })
}

pub fn to_lower(terms: &mut Terms, letter: Term) -> Term {
    other_case(terms, letter, *b"AZ")
}

fn other_case(terms: &mut Terms, letter: Term, range: [u8; 2]) -> Term {
    let (is_inside, other) = (is_within(terms, letter, range), terms.with(Xor, letter, 0x20));
    terms.select(is_inside, other, letter)
}

fn is_within(terms: &mut Terms, value: Term, [first, last]: [u8; 2]) -> Term {
    let offset = terms.with(Sub, value, first.into());
    terms.below(offset, u128::from(last - first) + 1)
}
