//! The text of one test value: a C constant, `nan` or `inf`.

use slalom_model::Literal;

const NOT_A_VALUE: &str =
    "expected a decimal, hex or octal number, a character such as 'a', `nan` or `inf`";
const TOO_WIDE: &str = "it does not fit in 128 bits";

/// Reads a value, or says why it is none.
pub fn parse(text: &str) -> Result<Literal, &'static str> {
    let (negative, text) = split_sign(text);
    let Literal { integer, double, single } = magnitude(text.trim_start())?;
    if !negative {
        return Ok(Literal { integer, double, single });
    }
    Ok(Literal { integer: integer.wrapping_neg(), double: -double, single: -single })
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

fn magnitude(text: &str) -> Result<Literal, &'static str> {
    match text.as_bytes() {
        [b'\'', inner @ .., b'\''] => {
            // `char` is signed on both data models.
            let code = character(inner).ok_or("expected one ASCII character or C escape")? as i8;
            Ok(Literal { integer: code.into(), double: code.into(), single: code.into() })
        }
        [b'0', b'x' | b'X', ..] if text.contains(['.', 'p', 'P']) => {
            hex_float(&text[2..]).ok_or(NOT_A_VALUE)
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

/// Reads what follows the `0x` of a hex float.
fn hex_float(text: &str) -> Option<Literal> {
    let (digits, mut exponent) = match text.split_once(['p', 'P']) {
        Some((digits, exponent)) => (digits, binary_exponent(without_float_suffix(exponent))?),
        None => (text, 0),
    };
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    exponent -= 4 * fraction.len() as i64;
    let mut mantissa = 0u128;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = digit.to_digit(16)?;
        if mantissa >> 100 == 0 {
            mantissa = mantissa << 4 | u128::from(digit);
        } else {
            // So far down, a digit can only break a tie.
            mantissa |= u128::from(digit != 0);
            exponent += 4;
        }
    }
    let double = f64::from_bits(nearest(mantissa, exponent, 52, 1023));
    Some(float(double, f32::from_bits(nearest(mantissa, exponent, 23, 127) as u32)))
}

fn binary_exponent(text: &str) -> Option<i64> {
    let (negative, digits) = split_sign(text);
    let step = |sum: i64, c: char| Some((sum * 10 + i64::from(c.to_digit(10)?)).min(1 << 40));
    let size = digits.chars().try_fold(0, step).filter(|_| !digits.is_empty())?;
    Some(if negative { -size } else { size })
}

/// The bits of the float nearest to `mantissa * 2^exponent`, with ties to even, in the format
/// that has `fraction` bits and the exponent `bias`.
fn nearest(mantissa: u128, exponent: i64, fraction: i64, bias: i64) -> u64 {
    let Some(top) = mantissa.checked_ilog2() else { return 0 };
    let scale = (i64::from(top) + exponent).max(1 - bias);
    if scale > bias {
        return ((2 * bias + 1) << fraction) as u64;
    }
    let rounded = match scale - fraction - exponent {
        dropped @ ..=0 => mantissa << -dropped,
        dropped @ 1..128 => {
            let odd = mantissa >> dropped & 1;
            (mantissa + (1 << (dropped - 1)) - 1 + odd) >> dropped
        }
        _ => 0,
    };
    // The leading bit, and a carry from rounding, add to the exponent field.
    (((scale + bias - 1) << fraction) as u64) + rounded as u64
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
