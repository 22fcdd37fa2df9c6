//! Comparisons and their operands, in words.

use serde::Serialize;
use slalom_model::{Operands, Predicate};

use super::data::{Comparison, Type};

/// The operands of a comparison when they were closest to going the other way.
#[derive(Debug, Serialize)]
pub struct Closest {
    left: String,
    /// The relation that was wanted.
    relation: String,
    right: String,
    #[serde(rename = "type")]
    ty: String,
    /// By how much one of them would have to change.
    gap: Option<String>,
}

/// An operand as its type reads it.
pub fn operand(bits: u64, operands: Operands) -> String {
    Type::from(operands).show(bits)
}

impl Comparison {
    /// The operand that is a constant.
    pub fn constant(self) -> Option<String> {
        Some(self.1.spell(self.2?))
    }

    /// What holds when it goes in `direction`.
    pub fn label(self, direction: bool) -> String {
        let relation = self.relation(direction);
        // Which side the constant is on is not known, and matters to the other relations.
        let is_symmetric = matches!(self.0, Predicate::Equal | Predicate::NotEqual);
        match self.constant().filter(|_| is_symmetric) {
            Some(constant) => format!("value {relation} {constant}"),
            None => format!("left {relation} right"),
        }
    }

    fn relation(self, direction: bool) -> String {
        let is_equality = matches!(self.0, Predicate::Equal | Predicate::NotEqual);
        match direction {
            true => self.0.to_string(),
            // A NaN makes both `<` and `>=` false.
            false if self.1 == Type::Float && !is_equality => format!("not {}", self.0),
            false => opposite(self.0).to_string(),
        }
    }

    /// Describes operands that did not make it go in `direction`.
    pub fn closest(self, direction: bool, operands: (u64, u64)) -> Closest {
        let Self(predicate, ty, _) = self;
        let wanted = if direction { predicate } else { opposite(predicate) };
        Closest {
            left: ty.spell(operands.0),
            relation: self.relation(direction),
            right: ty.spell(operands.1),
            ty: ty.name(wanted),
            gap: ty.gap(wanted, operands),
        }
    }
}

impl Type {
    fn integer(self, bits: u64) -> Option<i128> {
        match self {
            Self::Signed(width @ 2..) => {
                Some(((bits << (64 - width)) as i64 >> (64 - width)).into())
            }
            Self::Signed(_) | Self::Unsigned(_) => Some(bits.into()),
            Self::Pointer | Self::Float => None,
        }
    }

    fn show(self, bits: u64) -> String {
        match self.integer(bits) {
            Some(number) => number.to_string(),
            None if self == Self::Float => format!("{:?}", f64::from_bits(bits)),
            None if bits == 0 => "NULL".into(),
            None => format!("{bits:#x}"),
        }
    }

    /// An integer is followed by the character or the hexadecimal that a source may have for it.
    fn spell(self, bits: u64) -> String {
        match self.integer(bits) {
            Some(code @ 0x20..=0x7e) => format!("{code} ({:?})", char::from(code as u8)),
            Some(number @ (..0 | 256..)) => format!("{number} ({bits:#x})"),
            _ => self.show(bits),
        }
    }

    fn name(self, relation: Predicate) -> String {
        match (self, relation) {
            // Equality does not tell whether its operands are signed.
            (Self::Signed(width), Predicate::Equal | Predicate::NotEqual) => {
                format!("{width}-bit integers")
            }
            (Self::Signed(width), _) => format!("signed {width}-bit integers"),
            (Self::Unsigned(width), _) => format!("unsigned {width}-bit integers"),
            (Self::Pointer, _) => "pointers".into(),
            (Self::Float, _) => "floating-point numbers".into(),
        }
    }

    fn gap(self, wanted: Predicate, (left, right): (u64, u64)) -> Option<String> {
        if self == Self::Float {
            let gap = (f64::from_bits(left) - f64::from_bits(right)).abs();
            return (gap.is_finite() && gap > 0.0).then(|| format!("{gap:?}"));
        }
        let apart = self.integer(left)?.abs_diff(self.integer(right)?);
        match wanted {
            Predicate::NotEqual => None,
            Predicate::Less | Predicate::Greater => Some((apart + 1).to_string()),
            _ => (apart > 0).then(|| apart.to_string()),
        }
    }
}

fn opposite(predicate: Predicate) -> Predicate {
    match predicate {
        Predicate::Equal => Predicate::NotEqual,
        Predicate::NotEqual => Predicate::Equal,
        Predicate::Less => Predicate::GreaterOrEqual,
        Predicate::LessOrEqual => Predicate::Greater,
        Predicate::Greater => Predicate::LessOrEqual,
        Predicate::GreaterOrEqual => Predicate::Less,
        Predicate::Unordered => Predicate::Ordered,
        Predicate::Ordered => Predicate::Unordered,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn closest(predicate: Predicate, ty: Type, direction: bool, operands: (u64, u64)) -> String {
        let comparison = Comparison(predicate, ty, Some(operands.1));
        let Closest { left, relation, right, gap, .. } = comparison.closest(direction, operands);
        format!("{left} {relation} {right}: {}", gap.unwrap_or_default())
    }

    #[test]
    fn operands_are_shown_by_type_and_signedness() {
        let integer = |bits, signed| Operands::Integer { bits, signed };
        assert_eq!(operand(0xffff_ffff, integer(32, true)), "-1");
        assert_eq!(operand(0xffff_ffff, integer(32, false)), "4294967295");
        assert_eq!(operand(1 << 63, integer(64, true)), i64::MIN.to_string());
        assert_eq!(operand(1, integer(1, true)), "1");
        assert_eq!([0, 16].map(|value| operand(value, Operands::Pointer)), ["NULL", "0x10"]);
        assert_eq!(operand(2.0f64.to_bits(), Operands::Float), "2.0");
    }

    #[test]
    fn operands_are_decoded_by_their_type() {
        use Predicate::*;
        assert_eq!(closest(Greater, Type::Signed(8), true, (0xfe, 3)), "-2 (0xfe) > 3: 6");
        assert_eq!(closest(Greater, Type::Unsigned(8), false, (0xfe, 3)), "254 <= 3: 251");
        assert_eq!(closest(Equal, Type::Signed(32), true, (98, 97)), "98 ('b') == 97 ('a'): 1");
        assert_eq!(closest(NotEqual, Type::Pointer, false, (4096, 0)), "0x1000 == NULL: ");
        let floats = (0.5f64.to_bits(), 2f64.to_bits());
        assert_eq!(closest(Less, Type::Float, false, floats), "0.5 not < 2.0: 1.5");
        let ends = (i64::MIN as u64, i64::MAX as u64);
        assert!(closest(Greater, Type::Signed(64), true, ends).ends_with(": 18446744073709551616"));
    }
}
