//! The functions of `<math.h>` that a formula can express.

use slalom_model::formula::Binary::*;
use slalom_model::formula::Relation::{FEqual, FLess, FLessOrEqual, Unordered};
use slalom_model::formula::{Format, Sort, Unary};

use crate::tracer::terms::{Term, Terms};

// The bits of the mask that `llvm.is.fpclass` takes: a negative class, and its positive twin.
const NAN: u128 = 0b11;
const INFINITE: [u128; 2] = [1 << 2, 1 << 9];
const NORMAL: [u128; 2] = [1 << 3, 1 << 8];
const SUBNORMAL: [u128; 2] = [1 << 4, 1 << 7];
const ZERO: [u128; 2] = [1 << 5, 1 << 6];

/// A function whose first argument is a float.
#[derive(Clone, Copy)]
pub enum Function {
    Plain(Unary),
    Round,
    MultiplyAdd,
    CopySign,
    /// The lesser operand, or else the greater one.
    Extreme(bool),
    IsInClasses,
    IsNan,
    IsInfinite,
    IsFinite,
    Classify,
}

/// The function with this name, in any of its three formats.
pub fn function(name: &str) -> Option<Function> {
    use Function::*;
    let name = name.trim_start_matches("llvm.").trim_start_matches("__");
    let exact = |name| {
        Some(match name {
            "fabs" => Plain(Unary::FAbs),
            "sqrt" => Plain(Unary::FSqrt),
            "floor" => Plain(Unary::FFloor),
            "ceil" => Plain(Unary::FCeil),
            "trunc" => Plain(Unary::FTrunc),
            "round" => Round,
            "fmuladd" => MultiplyAdd,
            "copysign" => CopySign,
            "fmin" | "minnum" => Extreme(true),
            "fmax" | "maxnum" => Extreme(false),
            "is.fpclass" => IsInClasses,
            "isnan" => IsNan,
            "isinf" => IsInfinite,
            "finite" => IsFinite,
            "fpclassify" => Classify,
            _ => return None,
        })
    };
    exact(name).or_else(|| exact(name.strip_suffix(['f', 'l'])?))
}

pub fn result(terms: &mut Terms, function: Function, arguments: &[Term]) -> Option<Term> {
    use Function::*;
    let (&value, rest) = arguments.split_first().filter(|(value, _)| value.is_float())?;
    let int = |number: i32| Term::constant(Sort::Bits(32), number as u128);
    Some(match (function, rest) {
        (Plain(op), _) => terms.unary(op, value.sort, value),
        (Round, _) => {
            let whole = terms.unary(Unary::FTrunc, value.sort, value);
            let (rest, one) = (terms.binary(FSub, value, whole), number(value, 1.0));
            let (size, step) = (size(terms, rest), copy_sign(terms, one, value));
            let is_far = terms.compare(FLessOrEqual, number(value, 0.5), size);
            let further = terms.binary(FAdd, whole, step);
            terms.select(is_far, further, whole)
        }
        (MultiplyAdd, &[factor, addend]) => {
            let product = terms.binary(FMul, value, factor);
            terms.binary(FAdd, product, addend)
        }
        (CopySign, &[sign]) => copy_sign(terms, value, sign),
        (Extreme(is_least), &[other]) => {
            let (low, high) = if is_least { (other, value) } else { (value, other) };
            let (is_beaten, is_nan) = (terms.compare(FLess, low, high), is_nan(terms, value));
            let takes_other = terms.binary(Or, is_beaten, is_nan);
            terms.select(takes_other, other, value)
        }
        (IsInClasses, &[mask]) => is_in_classes(terms, value, mask.bits),
        (IsNan, _) => is_nan(terms, value),
        (IsInfinite, _) => {
            let [low, high] = INFINITE.map(|class| is_in_classes(terms, value, class));
            let otherwise = terms.resize(high, 32);
            terms.select(low, int(-1), otherwise)
        }
        (IsFinite, _) => {
            let size = size(terms, value);
            terms.compare(FLess, size, number(value, f64::INFINITY))
        }
        // glibc numbers the classes in this order, after NaN.
        (Classify, _) => [INFINITE, ZERO, SUBNORMAL, NORMAL].into_iter().zip(1..).fold(
            int(0),
            |rest, (class, code)| {
                let is_member = is_in_classes(terms, value, class[0] | class[1]);
                terms.select(is_member, int(code), rest)
            },
        ),
        _ => return None,
    })
}

/// A constant in the format of `like`.
fn number(like: Term, number: f64) -> Term {
    let double = Sort::Float(Format::Double);
    like.like(Unary::FloatToFloat.apply(double, like.sort, number.to_bits().into()))
}

fn size(terms: &mut Terms, value: Term) -> Term {
    terms.unary(Unary::FAbs, value.sort, value)
}

fn is_nan(terms: &mut Terms, value: Term) -> Term {
    terms.compare(Unordered, value, value)
}

fn is_negative(terms: &mut Terms, value: Term) -> Term {
    terms.extract(value, value.width() - 1, 1)
}

fn copy_sign(terms: &mut Terms, value: Term, sign: Term) -> Term {
    let (positive, is_negative) = (size(terms, value), is_negative(terms, sign));
    let negative = terms.unary(Unary::FNeg, value.sort, positive);
    terms.select(is_negative, negative, positive)
}

fn is_in_classes(terms: &mut Terms, value: Term, mask: u128) -> Term {
    let least_normal = value.like(match value.sort {
        Sort::Float(Format::Single) => 1 << 23,
        Sort::Float(Format::Double) => 1 << 52,
        _ => 3 << 63,
    });
    let (size, zero, infinity) = (size(terms, value), value.like(0), number(value, f64::INFINITY));
    let mut between = |relation, low, high| {
        let (is_above, is_below) =
            (terms.compare(relation, low, size), terms.compare(FLess, size, high));
        terms.binary(And, is_above, is_below)
    };
    let classes = [
        (NORMAL, between(FLessOrEqual, least_normal, infinity)),
        (SUBNORMAL, between(FLess, zero, least_normal)),
        (ZERO, terms.compare(FEqual, size, zero)),
        (INFINITE, terms.compare(FEqual, size, infinity)),
    ];
    let first = if mask & NAN != 0 { is_nan(terms, value) } else { Term::truth(false) };
    classes.into_iter().fold(first, |any, (bits, is_member)| {
        let [negative, positive] = bits.map(|bit| Term::truth(mask & bit != 0));
        let is_negative = is_negative(terms, value);
        let has_sign = terms.select(is_negative, negative, positive);
        let is_match = terms.binary(And, is_member, has_sign);
        terms.binary(Or, any, is_match)
    })
}
