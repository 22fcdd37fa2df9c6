//! The length of a block, in terms of other parameters.

use std::fmt;
use std::str::FromStr;

/// The largest constant in a formula.
const MAX_FACTOR: u64 = 1 << 20;

/// A sum of products, such as `offset + len` or `w * h * 4`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Formula(Vec<Term>);

/// Some parameters, and a constant factor.
type Term = (Vec<String>, u64);

impl Formula {
    /// The product of some parameters and a constant.
    pub fn product(names: &[&str], factor: u64) -> Self {
        Self(vec![(names.iter().map(|&name| name.to_owned()).collect(), factor)])
    }

    /// The sum of some parameters.
    pub fn sum(names: &[&str]) -> Self {
        Self(names.iter().map(|&name| (vec![name.to_owned()], 1)).collect())
    }

    /// Its value, if `value` knows every parameter and nothing overflows.
    pub fn evaluate(&self, value: impl Fn(&str) -> Option<u64>) -> Option<u64> {
        let product = |(names, factor): &Term| {
            names.iter().try_fold(*factor, |product, name| product.checked_mul(value(name)?))
        };
        self.0.iter().try_fold(0u64, |sum, term| sum.checked_add(product(term)?))
    }

    /// Each parameter, and whether it is multiplied by another.
    pub(crate) fn names(&self) -> impl Iterator<Item = (&str, bool)> {
        self.0.iter().flat_map(|(names, _)| names.iter().map(|name| (&**name, names.len() > 1)))
    }

    /// The parameter that is all of it, if one is.
    pub(crate) fn single(&self) -> Option<&str> {
        match &self.0[..] {
            [(names, 1)] if names.len() == 1 => Some(&names[0]),
            _ => None,
        }
    }

    pub(crate) fn is_sum(&self) -> bool {
        self.0.len() > 1
    }

    /// As C, with this `variable` for each parameter.
    pub(crate) fn text(&self, variable: impl Fn(&str) -> String) -> String {
        let term = |(names, factor): &Term| {
            let constant = (*factor != 1 || names.is_empty()).then(|| factor.to_string());
            Vec::from_iter(names.iter().map(|name| variable(name)).chain(constant)).join(" * ")
        };
        Vec::from_iter(self.0.iter().map(term)).join(" + ")
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(str::to_owned))
    }
}

impl FromStr for Formula {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let factor = |(mut names, factor): Term, word: &str| match word.trim().parse::<u64>() {
            Ok(number) if factor.saturating_mul(number) <= MAX_FACTOR => {
                Ok((names, factor * number))
            }
            Ok(_) => Err(format!("a constant in a size is at most {MAX_FACTOR}")),
            Err(_) if is_name(word.trim()) && names.len() < 3 => {
                names.push(word.trim().to_owned());
                Ok((names, factor))
            }
            Err(_) => {
                Err("a size is a sum of products of numbers and up to three parameters".into())
            }
        };
        let terms = text.split('+').map(|term| term.split('*').try_fold((Vec::new(), 1), factor));
        terms.collect::<Result<_, _>>().map(Self)
    }
}

/// Whether a word is an identifier of C.
pub fn is_name(word: &str) -> bool {
    let is_letter = |letter: char| letter.is_alphanumeric() || "_$".contains(letter);
    word.starts_with(|first: char| !first.is_numeric()) && word.chars().all(is_letter)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_reads_back_and_is_computed_without_overflow() {
        let formula: Formula = "w*h * 4+ pad + 1".parse().unwrap();
        assert_eq!(formula.to_string(), "w * h * 4 + pad + 1");
        assert_eq!(formula.evaluate(|name| Some(name.len() as u64 + 1)), Some(21));
        assert_eq!(formula.evaluate(|_| Some(1 << 40)), None);
        for bad in ["", "a +", "a - b", "2a", "a * 99999999"] {
            assert!(bad.parse::<Formula>().is_err(), "{bad}");
        }
    }
}
