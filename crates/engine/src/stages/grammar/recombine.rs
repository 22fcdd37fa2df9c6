//! Random edits of a list of tokens, with pieces of templates.

use std::ops::Range;

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IteratorRandom;

use super::generalise::{NAME, NUMBER};
use super::templates::{GAP, Template, Templates};
use crate::bytes::tokens::{closer, is_word};
use crate::knobs::{EXTEND_AGAIN, EXTEND_IN_FRONT, GRAMMAR_EDITS, TokenEdit, TokenSource};
use crate::metadata::Dictionary;
use crate::values::log_uniform;

/// The most tokens that a mutant may gain.
const GROWTH: usize = 256;
/// The longest word of the dictionary that is a token. It may be put in many places.
const MAX_WORD: usize = 256;

/// Makes mutants of one list of tokens.
pub(super) struct Recombiner<'a> {
    templates: &'a Templates,
    dictionary: &'a Dictionary,
    rng: &'a mut SmallRng,
    tokens: Vec<&'a [u8]>,
}

impl<'a> Recombiner<'a> {
    pub fn new(
        templates: &'a Templates,
        dictionary: &'a Dictionary,
        rng: &'a mut SmallRng,
    ) -> Self {
        Self { templates, dictionary, rng, tokens: Vec::new() }
    }

    pub fn mutant(&mut self, original: &[&'a [u8]]) -> &[&'a [u8]] {
        self.tokens.clear();
        self.tokens.extend(original);
        let mut left = GRAMMAR_EDITS.pick(self.rng);
        for _ in 0..8 + 2 * left {
            let edit = TokenEdit::pick(self.rng);
            left -= usize::from(self.apply(edit).is_some());
            if left == 0 || self.tokens.len() > original.len() + GROWTH {
                break;
            }
        }
        &self.tokens
    }

    /// Makes an edit, unless it does not apply.
    fn apply(&mut self, edit: TokenEdit) -> Option<()> {
        match edit {
            TokenEdit::Extend => {
                (0..=EXTEND_AGAIN.streak(4, self.rng)).try_for_each(|_| self.extend())
            }
            TokenEdit::FillGap => self.fill_gap(),
            TokenEdit::Nest => self.nest(),
            TokenEdit::Splice => self.splice(),
            TokenEdit::Substitute => self.substitute(),
            TokenEdit::Continue => self.continue_after(),
            TokenEdit::ReplaceWord => self.replace_word(),
            TokenEdit::Replace => {
                let (at, token) = (self.position()?, self.token()?);
                self.put(at..at + 1, [token])
            }
            TokenEdit::Insert => {
                let (at, token) = (self.boundary(), self.token()?);
                self.put(at..at, [token])
            }
            TokenEdit::Remove => {
                let range = self.stretch_of(self.tokens.len())?;
                self.put(range, [])
            }
            TokenEdit::Repeat => {
                let range = self.stretch_of(self.tokens.len())?;
                let copies =
                    self.tokens[range.clone()].repeat(1 + log_uniform(2, self.rng) as usize);
                self.put(range.end..range.end, copies)
            }
        }
    }

    fn put(&mut self, range: Range<usize>, with: impl IntoIterator<Item = &'a [u8]>) -> Option<()> {
        self.tokens.splice(range, with);
        Some(())
    }

    fn put_from(
        &mut self,
        range: Range<usize>,
        donor: &'a Template,
        part: Range<usize>,
    ) -> Option<()> {
        self.put(range, donor.tokens[part].iter().map(|token| &**token))
    }

    /// The index of some token that is as `wanted`.
    fn find(&mut self, wanted: impl Fn(&[u8]) -> bool) -> Option<usize> {
        (0..self.tokens.len()).filter(|&at| wanted(self.tokens[at])).choose(self.rng)
    }

    fn position(&mut self) -> Option<usize> {
        self.find(|token| token != GAP)
    }

    /// A place between two tokens, or at either end. A template ends where the program lost
    /// interest, so the end matters.
    fn boundary(&mut self) -> usize {
        let count = self.tokens.len();
        self.rng.random_range(0..=count + count / 4 + 1).min(count)
    }

    /// The end of a stretch from `start`, among `count` tokens. Short ones are likelier.
    fn end_from(&mut self, start: usize, count: usize) -> usize {
        count.min(start + 1 + log_uniform(3, self.rng) as usize)
    }

    fn stretch_of(&mut self, count: usize) -> Option<Range<usize>> {
        let start = self.rng.random_range(0..=count.checked_sub(1)?);
        Some(start..self.end_from(start, count))
    }

    fn token(&mut self) -> Option<&'a [u8]> {
        match TokenSource::pick(self.rng) {
            TokenSource::Dictionary => {
                self.dictionary.word(self.rng).filter(|word| word.len() <= MAX_WORD)
            }
            TokenSource::Distinct => {
                self.templates.any_use(self.rng).map(|(template, at)| &*template.tokens[at])
            }
            TokenSource::Common => {
                self.templates.any(self.rng)?.tokens.iter().choose(self.rng).map(|token| &**token)
            }
        }
    }

    /// Puts a whole template in front, or any behind.
    fn extend(&mut self) -> Option<()> {
        let whole = self.templates.whole(self.rng);
        let separator = whole.and_then(|whole| whole.separator).unwrap_or(GAP);
        let (donor, at) = match whole.filter(|_| EXTEND_IN_FRONT.hits(self.rng)) {
            Some(whole) => (whole, 0),
            None => (self.templates.any(self.rng)?, self.tokens.len()),
        };
        self.tokens.insert(at, separator);
        let at = if at == 0 { 0 } else { at + 1 };
        self.put_from(at..at, donor, 0..donor.tokens.len())
    }

    /// Puts all or part of a template in a gap. Its own gaps can be filled in turn.
    fn fill_gap(&mut self) -> Option<()> {
        let (at, donor) = (self.find(|token| token == GAP)?, self.templates.any(self.rng)?);
        let count = donor.tokens.len();
        let part = if self.rng.random() { 0..count } else { self.stretch_of(count)? };
        self.put_from(at..at, donor, part)
    }

    /// Replaces a name or a number by a stretch of a template in which brackets are closed.
    fn nest(&mut self) -> Option<()> {
        let at = self.find(|token| token == NAME || token == NUMBER)?;
        let tokens = self.templates.any(self.rng)?.tokens();
        let Range { start, end } = self.stretch_of(tokens.len())?;
        let closers = (start..end).filter_map(|open| closer(&tokens, open));
        let end = closers.fold(end, |end, close| end.max(close + 1));
        self.put(at..at + 1, tokens[start..end].iter().copied())
    }

    /// The index of a token, and a template that has the same one with its index there.
    fn common_token(&mut self) -> Option<(usize, &'a Template, usize)> {
        let at = self.position()?;
        let (donor, theirs) = self.templates.use_of(self.tokens[at], self.rng)?;
        Some((at, donor, theirs))
    }

    /// Takes all that a template has before or after a token that both have.
    fn splice(&mut self) -> Option<()> {
        let (at, donor, theirs) = self.common_token()?;
        match self.rng.random() {
            true => self.put_from(at..self.tokens.len(), donor, theirs..donor.tokens.len()),
            false => self.put_from(0..at, donor, 0..theirs),
        }
    }

    /// Takes what a template has between two tokens that both have.
    fn substitute(&mut self) -> Option<()> {
        let (at, donor, theirs) = self.common_token()?;
        let end = self.end_from(at, self.tokens.len() - 1);
        let ends = (theirs + 1..donor.tokens.len())
            .filter(|&there| donor.tokens[there].eq_ignore_ascii_case(self.tokens[end]));
        let their_end = ends.choose(self.rng).filter(|_| end > at)?;
        self.put_from(at..end, donor, theirs..their_end)
    }

    /// Inserts what a template has after a token that both have.
    fn continue_after(&mut self) -> Option<()> {
        let (at, donor, theirs) = self.common_token()?;
        let part = theirs + 1..self.end_from(theirs + 1, donor.tokens.len());
        (!part.is_empty()).then(|| self.put_from(at + 1..at + 1, donor, part))?
    }

    /// Replaces a word, in one place or in all.
    fn replace_word(&mut self) -> Option<()> {
        let (at, other) = (self.find(is_word)?, self.token()?);
        let (word, is_everywhere) = (self.tokens[at], self.rng.random::<bool>());
        let places = self.tokens.iter_mut().filter(|token| is_everywhere && **token == word);
        places.for_each(|token| *token = other);
        self.put(at..at + 1, [other])
    }
}
