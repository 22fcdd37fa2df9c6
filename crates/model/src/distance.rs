//! How far apart a comparison's operands are: the report's branching function (§2, §4.1).

use crate::{Event, Operands, Site, SiteKind};

/// The left operand less the right one.
///
/// It is the sum of two doubles, so that differences of 64-bit integers keep their low bits.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Distance {
    rounded: f64,
    remainder: f64,
}

impl Distance {
    /// The distance of a comparison that was not reached, or whose operands are not numbers.
    pub const UNKNOWN: Self = Self { rounded: f64::INFINITY, remainder: 0.0 };

    /// An exact difference of integers.
    pub fn from_integer(exact: i128) -> Self {
        if let Ok(small) = i32::try_from(exact) {
            return Self { rounded: small.into(), remainder: 0.0 };
        }
        let rounded = exact as f64;
        Self { rounded, remainder: (exact - rounded as i128) as f64 }
    }

    /// A difference of floats. It is unknown unless it is finite.
    pub fn from_float(value: f64) -> Self {
        if value.is_finite() { Self { rounded: value, remainder: 0.0 } } else { Self::UNKNOWN }
    }

    /// The nearest double.
    pub fn value(self) -> f64 {
        self.rounded
    }

    /// An integer distance, modulo 2^64.
    pub fn wrapped(self) -> u64 {
        (self.rounded as i128).wrapping_add(self.remainder as i128) as u64
    }

    /// Whether it is a number.
    pub fn is_known(self) -> bool {
        self.rounded.is_finite()
    }

    /// Its size.
    pub fn abs(self) -> Self {
        if self.rounded < 0.0 {
            Self { rounded: -self.rounded, remainder: -self.remainder }
        } else {
            self
        }
    }

    /// `self - other`, exact whenever the result fits in a double.
    pub fn minus(self, other: Self) -> f64 {
        (self.rounded - other.rounded) + (self.remainder - other.remainder)
    }
}

/// How one site's events are measured: the part of the site table that hot loops need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// Not a Boolean instruction.
    None,
    /// A truncation or a Boolean call, whose distance is always 1.
    Constant,
    /// Unsigned integers, and addresses.
    Unsigned,
    /// Signed integers with this sign bit.
    Signed(u8),
    /// Floating-point numbers.
    Float,
}

impl Metric {
    /// The metric of a site.
    pub fn of(site: &Site) -> Self {
        match site.kind {
            SiteKind::Compare(comparison) => match comparison.operands {
                Operands::Integer { bits: bits @ 2..=64, signed: true } => Self::Signed(bits - 1),
                Operands::Integer { .. } | Operands::Pointer => Self::Unsigned,
                Operands::Float => Self::Float,
            },
            SiteKind::Truncation | SiteKind::BooleanCall => Self::Constant,
            _ => Self::None,
        }
    }

    /// The two operands as unsigned numbers in the same order and the same distance apart.
    #[inline]
    fn ordered(self, event: &Event) -> (u64, u64) {
        let sign = if let Self::Signed(bit) = self { 1 << bit } else { 0 };
        (event.left ^ sign, event.right ^ sign)
    }

    /// An event's distance.
    #[inline]
    pub fn distance(self, event: &Event) -> Distance {
        match self {
            Self::None | Self::Constant => Distance::from_integer(1),
            Self::Float => {
                Distance::from_float(f64::from_bits(event.left) - f64::from_bits(event.right))
            }
            Self::Unsigned | Self::Signed(_) => {
                let (left, right) = self.ordered(event);
                Distance::from_integer(i128::from(left) - i128::from(right))
            }
        }
    }

    /// The size of the distance on a coarse scale: exact up to 32, then in steps of about 6%.
    /// Counting only a lower rank as progress bounds how often one site can make progress.
    #[inline]
    pub fn rank(self, event: &Event) -> u16 {
        let size = match self {
            Self::None | Self::Constant => 1.0,
            Self::Float => (f64::from_bits(event.left) - f64::from_bits(event.right)).abs() as f32,
            Self::Unsigned | Self::Signed(_) => {
                let (left, right) = self.ordered(event);
                left.abs_diff(right).min(i64::MAX as u64) as i64 as f32
            }
        };
        (size.to_bits() >> 19) as u16
    }

    /// The smallest integer distance that has this rank or a higher one.
    pub fn least_of_rank(rank: u16) -> u64 {
        f32::from_bits(u32::from(rank) << 19).ceil() as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(left: u64, right: u64) -> Event {
        Event { left, right, ..Event::default() }
    }

    #[test]
    fn a_unit_step_shows_in_a_64_bit_distance() {
        let at = |left| Metric::Unsigned.distance(&event(left, u64::MAX - 5));
        assert_eq!(at(1).minus(at(0)), 1.0);
        assert!(at(1).abs() < at(0).abs());
    }

    #[test]
    fn signedness_decides_the_distance() {
        let minus_one_and_two = event(0xffff_ffff, 2);
        assert_eq!(Metric::Signed(31).distance(&minus_one_and_two).value(), -3.0);
        assert_eq!(Metric::Unsigned.distance(&minus_one_and_two).value(), 4_294_967_293.0);
    }

    #[test]
    fn ranks_follow_distances_and_put_nan_last() {
        let rank = |left| Metric::Unsigned.rank(&event(left, 0));
        assert!((0..32).all(|left| rank(left) < rank(left + 1)));
        let nan = event(f64::NAN.to_bits(), 0);
        assert!(Metric::Float.rank(&nan) > rank(u64::MAX));
        assert!(!Metric::Float.distance(&nan).is_known());
    }
}
