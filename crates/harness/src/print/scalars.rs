//! Numbers as C constants that have exactly their values.

use slalom_model::Quoted;

use crate::transcript::{extended, word};
use crate::types::{Kind, Type};

/// An integer or an enumerator in the low `bits` of a word.
pub fn integer(ty: &Type, word: u64, bits: u32) -> String {
    let is_signed = match &ty.kind {
        Kind::Enum(enumerators) => enumerators.iter().any(|it| it.1 < 0),
        _ => ty.integer().is_some_and(|integer| integer.is_signed),
    };
    let value = extended(word, bits, is_signed);
    if let Kind::Enum(enumerators) = &ty.kind {
        let named = enumerators.iter().find(|it| i128::from(it.1) == value);
        let flags =
            enumerators.iter().filter(|it| it.1.count_ones() == 1 && i128::from(it.1) & value != 0);
        let is_whole =
            value != 0 && flags.clone().fold(0, |all, it| all | i128::from(it.1)) == value;
        match named {
            Some((name, _)) => return name.clone(),
            None if is_whole => return Vec::from_iter(flags.map(|it| &*it.0)).join(" | "),
            None => {}
        }
    }
    match u8::try_from(value) {
        Ok(letter) if ty.is_character() && letter.is_ascii_alphanumeric() => {
            format!("'{}'", char::from(letter))
        }
        _ if value == i64::MIN.into() => format!("({} - 1)", i64::MIN + 1),
        _ if value > i64::MAX.into() => format!("{value}u"),
        _ => value.to_string(),
    }
}

/// A `_Bool`, a floating value or anything wider.
pub fn other(ty: &Type, bytes: &[u8]) -> String {
    let bits = word(bytes, 0, 8);
    let (value, is_single) = match (&ty.kind, ty.size) {
        (Kind::Scalar("slalom_bool()"), _) => return (bits & 1).to_string(),
        (Kind::Scalar("slalom_float()"), _) => (f64::from(f32::from_bits(bits as u32)), true),
        (Kind::Scalar("slalom_double()"), 8) => (f64::from_bits(bits), false),
        _ => {
            return format!(
                "(union {{ char bytes[{}]; {} value; }}){{{}}}.value",
                ty.size,
                ty.name,
                Quoted(bytes)
            );
        }
    };
    real(value, is_single)
}

/// A `double`, or a `float` if it `is_single`.
pub fn real(real: f64, is_single: bool) -> String {
    let sign = if real.is_sign_negative() { "-" } else { "" };
    match real.abs() {
        size if size.is_nan() => format!("{sign}__builtin_nan(\"\")"),
        f64::INFINITY => format!("{sign}__builtin_inf()"),
        0.0 => format!("{sign}0.0"),
        size if is_single => format!("{sign}{:?}f", size as f32),
        size => format!("{sign}{size:?}"),
    }
}
