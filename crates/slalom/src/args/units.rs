//! Sizes, counts and times as people type them.

use std::ops::RangeInclusive;
use std::thread::available_parallelism;
use std::time::Duration;

const SUFFIXES: [char; 4] = ['K', 'M', 'G', 'T'];
const TIMES: RangeInclusive<Duration> =
    Duration::from_millis(1)..=Duration::from_secs(365 * 86_400);

/// What a suffix such as `M` is a power of.
#[derive(Clone, Copy)]
pub enum Scale {
    /// 1000.
    Count = 1000,
    /// 1024.
    Bytes = 1024,
}

impl Scale {
    /// A parser of whole numbers within `range`.
    pub fn parser(
        self,
        range: RangeInclusive<u64>,
    ) -> impl Fn(&str) -> Result<u64, String> + Clone + Send + Sync + 'static {
        move |text| match self.parse(text) {
            Some(number) if range.contains(&number) => Ok(number),
            _ => Err(format!(
                "give a whole number from {} to {}; it may end in K, M, G or T",
                self.show(*range.start()),
                self.show(*range.end())
            )),
        }
    }

    fn parse(self, text: &str) -> Option<u64> {
        let text = text.to_ascii_uppercase();
        let text = match self {
            Self::Bytes => text.strip_suffix("IB").or(text.strip_suffix('B')).unwrap_or(&text),
            Self::Count => &text,
        };
        let scaled = SUFFIXES.iter().zip(1..).find_map(|(&suffix, power)| {
            text.strip_suffix(suffix).map(|digits| (digits, (self as u64).pow(power)))
        });
        let (digits, factor) = scaled.unwrap_or((text, 1));
        digits.parse::<u64>().ok()?.checked_mul(factor)
    }

    /// A number with the largest suffix that leaves it whole.
    pub fn show(self, mut number: u64) -> String {
        let mut ending = String::new();
        for suffix in SUFFIXES {
            if number == 0 || !number.is_multiple_of(self as u64) {
                break;
            }
            number /= self as u64;
            ending = suffix.into();
        }
        format!("{number}{ending}")
    }
}

/// The value of `--jobs`: a number, or none for `auto`.
#[derive(Clone, Copy, Debug)]
pub struct Jobs(pub Option<usize>);

impl Jobs {
    /// The most searches that one machine can be asked for.
    pub const MAX_LOCAL: usize = 1024;

    /// A parser of `auto`, and of numbers up to `most`.
    pub fn parser(most: usize) -> impl Fn(&str) -> Result<Self, String> + Clone + Send + Sync {
        move |text| match text.parse() {
            Ok(count) if (1..=most).contains(&count) => Ok(Self(Some(count))),
            _ if text == "auto" => Ok(Self(None)),
            _ => Err(format!("give a number from 1 to {most}, or auto")),
        }
    }

    /// `auto` is the number of cores that the process may use, a container's quota included.
    pub fn count(self) -> usize {
        self.0.unwrap_or_else(|| available_parallelism().map_or(1, usize::from))
    }
}

/// Reads `90`, `1.5`, `500ms` or `1h 30m`. A bare number counts seconds.
pub fn time(text: &str) -> Result<Duration, String> {
    let time = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    time.filter(|time| TIMES.contains(time))
        .ok_or_else(|| "give a time from 1ms to 365d, such as 90, 1.5s or 15m".into())
}

/// Reads a byte in decimal or, after `0x`, in hexadecimal.
pub fn byte(text: &str) -> Result<u8, String> {
    match text.strip_prefix("0x") {
        Some(digits) => u8::from_str_radix(digits, 16),
        None => text.parse(),
    }
    .map_err(|_| "give a byte, from 0 to 255 or from 0x00 to 0xff".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_binary_and_counts_decimal() {
        for text in ["512M", "512m", "512MB", "512MiB", "536870912"] {
            assert_eq!(Scale::Bytes.parse(text), Some(512 << 20), "{text}");
        }
        assert_eq!(Scale::Count.parse("50k"), Some(50_000));
        for text in ["", "M", "-1", "1.5G", "1X", "99999999999T"] {
            assert_eq!(Scale::Bytes.parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_number_reads_back_from_how_it_is_shown() {
        for scale in [Scale::Count, Scale::Bytes] {
            for number in [0, 1, 1000, 1024, 65_536, 50_000_000, 1 << 50, u64::MAX] {
                assert_eq!(scale.parse(&scale.show(number)), Some(number));
            }
        }
    }

    #[test]
    fn times_are_positive_and_finite() {
        for text in ["90", "90.0", "90s", "1m 30s", "1.5m", "90000ms"] {
            assert_eq!(time(text), Ok(Duration::from_secs(90)), "{text}");
        }
        for text in ["0", "0s", "-1", "nan", "inf", "1e30", "999999y", "soon"] {
            assert!(time(text).is_err(), "{text}");
        }
    }
}
