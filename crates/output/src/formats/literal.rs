//! The text of one test value: a C constant, `nan` or `inf`.

use std::num::IntErrorKind;

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Double, Single};
use slalom_model::Literal;

const NOT_A_VALUE: &str =
    "expected a decimal, hex or octal number, a character such as 'a', `nan` or `inf`";
const TOO_WIDE: &str = "it does not fit in 128 bits";

/// Reads a value, or says why it is none.
pub fn parse(text: &str) -> Result<Literal, &'static str> {
    let (negative, text) = (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text));
    let Literal { integer, double, single } = magnitude(text.trim_start())?;
    if !negative {
        return Ok(Literal { integer, double, single });
    }
    Ok(Literal { integer: integer.wrapping_neg(), double: -double, single: -single })
}

fn magnitude(text: &str) -> Result<Literal, &'static str> {
    match text.as_bytes() {
        [b'\'', inner @ .., b'\''] => {
            // `char` is signed on both data models.
            let code = character(inner).ok_or("expected one ASCII character or C escape")? as i8;
            Ok(Literal { integer: code.into(), double: code.into(), single: code.into() })
        }
        [b'0', b'x' | b'X', ..] if text.contains(['.', 'p', 'P']) => {
            hex_float(text).ok_or(NOT_A_VALUE)
        }
        [b'0', b'x' | b'X', ..] => integer(&text[2..], 16),
        [b'0'..=b'9' | b'.', ..] if text.contains(['.', 'e', 'E', 'f', 'F']) => {
            decimal_float(without_float_suffix(text))
        }
        [b'0', b'0'..=b'9', ..] => integer(text, 8),
        [b'0'..=b'9', ..] => integer(text, 10),
        [b'i' | b'I', ..] => decimal_float(text),
        _ if is_nan(text) => Ok(float(f64::NAN, f32::NAN)),
        _ => Err(NOT_A_VALUE),
    }
}

/// Whether `text` is `nan` or, as `printf` may write it, `nan(PAYLOAD)`.
fn is_nan(text: &str) -> bool {
    let with_payload = text.strip_suffix(')').and_then(|text| text.split_once('('));
    with_payload.map_or(text, |(name, _)| name).eq_ignore_ascii_case("nan")
}

fn integer(text: &str, radix: u32) -> Result<Literal, &'static str> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let suffixes = ["", "u", "l", "ul", "lu", "ll", "ull", "llu"];
    let suffix = &text[digits.len()..];
    if digits.is_empty() || !suffixes.iter().any(|known| suffix.eq_ignore_ascii_case(known)) {
        return Err(NOT_A_VALUE);
    }
    let mut number = 0u128;
    for digit in digits.chars() {
        let digit = digit.to_digit(radix).ok_or(match digit {
            '8' | '9' => "a leading 0 makes it octal, which has no digits 8 and 9",
            _ => NOT_A_VALUE,
        })?;
        let shifted = number.checked_mul(radix.into());
        number = shifted.and_then(|number| number.checked_add(digit.into())).ok_or(TOO_WIDE)?;
    }
    Ok(Literal { integer: number as i128, double: number as f64, single: number as f32 })
}

/// A non-negative float. Integer reads truncate it; where C leaves that undefined, they saturate.
fn float(double: f64, single: f32) -> Literal {
    Literal { integer: double as u128 as i128, double, single }
}

fn without_float_suffix(text: &str) -> &str {
    text.strip_suffix(['f', 'F', 'l', 'L']).unwrap_or(text)
}

fn decimal_float(text: &str) -> Result<Literal, &'static str> {
    Ok(float(text.parse().or(Err(NOT_A_VALUE))?, text.parse().or(Err(NOT_A_VALUE))?))
}

/// Reads a hex float, whose exponent may be left out.
fn hex_float(text: &str) -> Option<Literal> {
    let (digits, exponent) = text.split_once(['p', 'P']).unwrap_or((text, "0"));
    // An exponent past an `i16` makes any number zero or infinite.
    let exponent = match without_float_suffix(exponent).parse::<i16>() {
        Ok(exponent) => exponent,
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => i16::MAX,
        Err(error) if *error.kind() == IntErrorKind::NegOverflow => -i16::MAX,
        Err(_) => return None,
    };
    let text = format!("{digits}p{exponent}");
    let (double, single) = (text.parse::<Double>().ok()?, text.parse::<Single>().ok()?);
    Some(float(f64::from_bits(double.to_bits() as u64), f32::from_bits(single.to_bits() as u32)))
}

/// Reads what is between the quotes of a character constant.
fn character(text: &[u8]) -> Option<u8> {
    let number = |digits: &[u8], radix| {
        let digits = str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('+'))?;
        u8::from_str_radix(digits, radix).ok()
    };
    match *text {
        [b'\\'] => None,
        [plain] | [b'\\', plain @ (b'\\' | b'\'' | b'"' | b'?')] => Some(plain),
        [b'\\', b'a'] => Some(7),
        [b'\\', b'b'] => Some(8),
        [b'\\', b't'] => Some(9),
        [b'\\', b'n'] => Some(10),
        [b'\\', b'v'] => Some(11),
        [b'\\', b'f'] => Some(12),
        [b'\\', b'r'] => Some(13),
        [b'\\', b'e'] => Some(27),
        [b'\\', b'x', ref digits @ ..] => number(digits, 16),
        [b'\\', ref digits @ ..] if digits.len() <= 3 => number(digits, 8),
        _ => None,
    }
}
