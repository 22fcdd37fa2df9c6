//! The words and numbers that are worth putting among bytes.

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use slalom_model::{Operands, Program, SiteKind};

use super::form::signed;
use crate::{Config, Part};

/// The most tokens that are learned of each kind, and their lengths.
const KEPT: usize = 512;
const LENGTHS: std::ops::RangeInclusive<usize> = 2..=64;

/// What the user gave, what the program's text shows and what its runs have shown.
#[derive(Default)]
pub(crate) struct Tokens {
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

impl Tokens {
    pub fn new(program: &Program, config: &Config) -> Self {
        if config.disabled.contains(&Part::Tokens) {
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
            remember(&mut self.keywords, token, rng);
        }
    }

    pub fn learn_phrase(&mut self, token: &[u8], rng: &mut SmallRng) {
        if self.learns {
            remember(&mut self.phrases, token, rng);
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
        match (rng.random_range(0..8), self.characters.choose(rng)) {
            (0..4, Some(&character)) => character,
            (0..6, _) => rng.random_range(b' '..=b'~'),
            _ => rng.random(),
        }
    }

    /// A number that the program compares with or its neighbour, or one at which types overflow.
    pub fn number(&self, rng: &mut SmallRng) -> u64 {
        let number = match (rng.random_range(0..8), self.numbers.choose(rng)) {
            (0..3, Some(&number)) => number,
            (0..4, _) => rng.random_range(0..40),
            (4, _) => 1 << rng.random_range(0..64),
            (5, _) => 10u64.pow(rng.random_range(0..20)),
            _ => [0, 1 << 7, 1 << 8, 1 << 15, 1 << 16, 1 << 31, 1 << 32, 1 << 63]
                [rng.random_range(0..8)],
        };
        number.wrapping_add_signed([0, 0, -1, 1][rng.random_range(0..4)])
    }
}

fn remember(tokens: &mut Vec<Vec<u8>>, token: &[u8], rng: &mut SmallRng) {
    if !LENGTHS.contains(&token.len()) || tokens.iter().any(|known| known == token) {
        return;
    }
    if tokens.len() == KEPT {
        tokens.swap_remove(rng.random_range(0..KEPT));
    }
    tokens.push(token.to_vec());
}
