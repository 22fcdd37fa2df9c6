//! Floating-point operations on bits, with an x86's results where IEEE 754 leaves a choice.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{Double, Single, X87DoubleExtended as Extended};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::{Binary, Format, Sort, Unary};

/// Evaluates an expression with `$float` as the type of a sort.
macro_rules! in_format {
    ($sort:expr, $float:ident => $body:expr) => {
        match $sort {
            Sort::Float(Format::Single) => {
                type $float = Single;
                $body
            }
            Sort::Float(Format::Double) => {
                type $float = Double;
                $body
            }
            _ => {
                type $float = Extended;
                $body
            }
        }
    };
}

pub fn unary(op: Unary, from: Sort, to: Sort, bits: u128) -> u128 {
    let whole =
        |round| in_format!(from, F => F::from_bits(bits).round_to_integral(round).value.to_bits());
    match op {
        Unary::SignedToFloat => {
            in_format!(to, F => F::from_i128(from.signed(bits)).value.to_bits())
        }
        Unary::UnsignedToFloat => in_format!(to, F => F::from_u128(bits).value.to_bits()),
        Unary::FloatToSigned | Unary::FloatToUnsigned => {
            let is_signed = op == Unary::FloatToSigned;
            in_format!(from, F => truncate(F::from_bits(bits), to.width().into(), is_signed))
        }
        Unary::FloatToFloat => in_format!(from, F => in_format!(to, T => {
            FloatConvert::<T>::convert(F::from_bits(bits), &mut false).value.to_bits()
        })),
        Unary::FSqrt => match from {
            Sort::Float(Format::Single) => f32::from_bits(bits as u32).sqrt().to_bits().into(),
            Sort::Float(Format::Double) => f64::from_bits(bits as u64).sqrt().to_bits().into(),
            _ => extended_root(Extended::from_bits(bits)).to_bits(),
        },
        Unary::FFloor => whole(Round::TowardNegative),
        Unary::FCeil => whole(Round::TowardPositive),
        _ => whole(Round::TowardZero),
    }
}

pub fn binary(op: Binary, sort: Sort, left: u128, right: u128) -> u128 {
    in_format!(sort, F => {
        let (left, right) = (F::from_bits(left), F::from_bits(right));
        let result = match op {
            Binary::FAdd => left + right,
            Binary::FSub => left - right,
            Binary::FMul => left * right,
            _ => left / right,
        };
        let is_new_nan = result.value.is_nan() && !left.is_nan() && !right.is_nan();
        if is_new_nan { -F::NAN } else { result.value }.to_bits()
    })
}

pub fn order(sort: Sort, left: u128, right: u128) -> Option<Ordering> {
    in_format!(sort, F => F::from_bits(left).partial_cmp(&F::from_bits(right)))
}

/// The hardware converts to a signed integer of one of a few widths, and gives the lowest one for
/// what is out of range.
fn truncate<F: Float>(float: F, width: usize, is_signed: bool) -> u128 {
    if !is_signed && width >= 64 && !float.is_negative() && !float.is_nan() {
        let result = float.to_u128(width);
        return if result.status.contains(Status::INVALID_OP) { 0 } else { result.value };
    }
    let least = if F::BITS == Extended::BITS { 16 } else { 32 };
    let needed = if is_signed || width >= 64 { width } else { width + 1 };
    let width = needed.next_power_of_two().max(least);
    let result = float.to_i128(width);
    if result.status.contains(Status::INVALID_OP) { 1 << (width - 1) } else { result.value as u128 }
}

fn extended_root(float: Extended) -> Extended {
    if float.is_nan() || float.is_zero() || float.is_pos_infinity() {
        return float;
    }
    if float.is_negative() {
        return -Extended::NAN;
    }
    // An even power of two, times a whole number whose root has all 64 bits.
    let exponent = (float.ilogb() - 126) & !1;
    let square = float.scalbn(-exponent).to_u128(128).value;
    let root = square.isqrt();
    let nearest = root + u128::from(square - root * root > root);
    Extended::from_u128(nearest).value.scalbn(exponent / 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    const DOUBLE: Sort = Sort::Float(Format::Double);
    const EXTENDED: Sort = Sort::Float(Format::Extended);

    #[test]
    fn extended_roots_are_rounded_to_the_nearest() {
        let root = |double: f64| {
            let wide = Unary::FloatToFloat.apply(DOUBLE, EXTENDED, double.to_bits().into());
            Unary::FSqrt.apply(EXTENDED, EXTENDED, wide)
        };
        assert_eq!(root(2.0), 0x3fff_b504_f333_f9de_6484);
        assert_eq!(root(9.0), 0x4000_c000_0000_0000_0000);
        assert_eq!(root(0.25), 0x3ffe_8000_0000_0000_0000);
    }

    #[test]
    fn a_float_out_of_range_becomes_the_lowest_integer() {
        let int = |double: f64| {
            Unary::FloatToSigned.apply(DOUBLE, Sort::Bits(32), double.to_bits().into())
        };
        assert_eq!([int(-2.9), int(3e9), int(f64::NAN)], [0xffff_fffe, 1 << 31, 1 << 31]);
    }
}
