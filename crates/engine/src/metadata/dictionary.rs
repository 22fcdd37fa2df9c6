//! The words and numbers that are worth putting among bytes.

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use slalom_model::search::{Config, Part};
use slalom_model::{Operands, Program, SiteKind};

use crate::knobs::{Character, KnownNumber, NUMBER_OFFSET};
use crate::numbers::signed;
use crate::values::{one_of, remember};

/// The most tokens that are learned of each kind, and their lengths.
const KEPT: usize = 512;
const LENGTHS: std::ops::RangeInclusive<usize> = 2..=64;

/// What the user gave, what the program's text shows and what its runs have shown.
#[derive(Default)]
pub(crate) struct Dictionary {
    given: Vec<Vec<u8>>,
    /// The program's string constants.
    strings: Vec<Vec<u8>>,
    /// What the program was seen to look for.
    keywords: Vec<Vec<u8>>,
    /// Stretches of inputs in which each byte had to be what it was.
    phrases: Vec<Vec<u8>>,
    /// The constants of comparisons that fit a byte, and the others.
    characters: Vec<u8>,
    numbers: Vec<u64>,
    learns: bool,
}

impl Dictionary {
    pub fn new(program: &Program, config: &Config) -> Self {
        if !config.has(Part::Tokens) {
            return Self::default();
        }
        let constants = program.sites.iter().filter_map(|site| match site.kind {
            SiteKind::Compare(comparison) => match comparison.operands {
                Operands::Integer { bits, .. } => Some(signed(comparison.constant?, bits.into())),
                _ => None,
            },
            _ => None,
        });
        let mut constants: Vec<_> = constants.collect();
        constants.sort_unstable();
        constants.dedup();
        let (small, large): (Vec<_>, Vec<_>) =
            constants.into_iter().partition(|constant| (-128..256).contains(constant));
        Self {
            given: config.tokens.iter().filter(|token| !token.is_empty()).cloned().collect(),
            strings: program.words.clone(),
            characters: small.into_iter().map(|constant| constant as u8).collect(),
            numbers: large.into_iter().map(|constant| constant as u64).collect(),
            learns: true,
            ..Self::default()
        }
    }

    pub fn learn_keyword(&mut self, token: &[u8], rng: &mut SmallRng) {
        if self.learns {
            learn(&mut self.keywords, token, rng);
        }
    }

    pub fn learn_phrase(&mut self, token: &[u8], rng: &mut SmallRng) {
        if self.learns {
            learn(&mut self.phrases, token, rng);
        }
    }

    /// Some token, if there is any.
    pub fn word(&self, rng: &mut SmallRng) -> Option<&[u8]> {
        let kinds = [&self.given, &self.strings, &self.given, &self.keywords, &self.phrases];
        let kinds = kinds.into_iter().cycle().skip(rng.random_range(0..kinds.len()));
        kinds.take(5).find_map(|kind| kind.choose(rng)).map(Vec::as_slice)
    }

    /// A byte that the program compares with, a printable one, or any.
    #[inline]
    pub fn character(&self, rng: &mut SmallRng) -> u8 {
        match (Character::pick(rng), self.characters.choose(rng)) {
            (Character::Constant, Some(&character)) => character,
            (Character::Constant | Character::Printable, _) => rng.random_range(b' '..=b'~'),
            (Character::Any, _) => rng.random(),
        }
    }

    /// A number that the program compares with or its neighbour, or one at which types overflow.
    pub fn number(&self, rng: &mut SmallRng) -> u64 {
        let number = match (KnownNumber::pick(rng), self.numbers.choose(rng)) {
            (KnownNumber::Constant, Some(&number)) => number,
            (KnownNumber::Constant | KnownNumber::Small, _) => rng.random_range(0..40),
            (KnownNumber::PowerOfTwo, _) => 1 << rng.random_range(0..64),
            (KnownNumber::PowerOfTen, _) => 10u64.pow(rng.random_range(0..20)),
            (KnownNumber::Boundary, _) => {
                one_of([0, 1 << 7, 1 << 8, 1 << 15, 1 << 16, 1 << 31, 1 << 32, 1 << 63], rng)
            }
        };
        number.wrapping_add_signed(NUMBER_OFFSET.pick(rng))
    }
}

fn learn(tokens: &mut Vec<Vec<u8>>, token: &[u8], rng: &mut SmallRng) {
    if LENGTHS.contains(&token.len()) && !tokens.iter().any(|known| known == token) {
        remember(tokens, KEPT, token.to_vec(), rng);
    }
}
