//! Generalisation: finds the tokens of an input that some of its outcomes need.

use std::ops::Range;

use rustc_hash::FxHashSet;
use slalom_model::Outcome;
use slalom_model::search::Stop;

use super::encoding::Encoding;
use super::templates::{GAP, Template};
use crate::bytes::{HitCounter, Hits, Learning, Parent, tokens};
use crate::runner::Runner;

/// The events for one input, and the least and the most runs that it gets whatever they take.
const EVENTS: usize = 1_000_000;
const RUNS: [usize; 2] = [24, 96];
/// The most bytes that a template may have for each of its distinct tokens.
const BYTES_PER_TOKEN: usize = 32;
/// So many bytes show whether an input is text.
const TELLING_BYTES: usize = 8;
/// Only so many tokens are tried as brackets and as names.
const FIRST_TOKENS: usize = 512;
/// What may stand between two statements or items.
const SEPARATORS: [&[u8]; 3] = [b"\n", b";", b","];
/// What every name and number becomes that can be another. Templates then refer to each other.
pub(super) const NAME: &[u8] = b"a";
pub(super) const NUMBER: &[u8] = b"1";

/// The template of one of a parent's spans that keeps the `needed` outcomes, if it is text.
/// `learning` is told whether it is text.
pub(super) fn generalise(
    runner: &mut Runner<'_>,
    parent: &Parent,
    span: usize,
    needed: &[Outcome],
    learning: &mut Learning,
) -> Result<Option<Template>, Stop> {
    let encoding = Encoding::of(parent.input.content(span));
    let text = encoding.decode(parent.input.content(span));
    // Bytes that no outcome needs may be anything, so this test is a mild one.
    if text.len() >= TELLING_BYTES && 2 * printable(&text) < text.len() {
        learning.note(false);
        return Ok(None);
    }
    let tokens = tokens::split(&text);
    let runs = (EVENTS / (parent.events.len() + 1)).clamp(RUNS[0], RUNS[1]);
    let (counter, hits) = HitCounter::new(runner, parent)?;
    let counted: Vec<_> = needed.iter().copied().filter(|&it| hits.count(it) > 0).collect();
    if counted.is_empty() {
        return Ok(None);
    }
    let mut work = Generalisation { counter, span, encoding, needed: &counted, tokens, runs };
    work.remove_stretches(runner)?;
    work.rename(runner)?;
    work.tokens.dedup_by(|a, b| *a == GAP && *b == GAP);
    let bytes = work.tokens.concat();
    let is_text = 4 * printable(&bytes) > 3 * bytes.len();
    if bytes.len() > 1 {
        learning.note(is_text);
    }
    // What is long only by repeating itself would slow down mutants, and teach nothing.
    let distinct = work.tokens.iter().collect::<FxHashSet<_>>().len();
    if !is_text || bytes.len() > BYTES_PER_TOKEN * distinct {
        return Ok(None);
    }
    for encoding in Encoding::ALL.into_iter().filter(|&other| other != encoding) {
        Generalisation { encoding, tokens: Vec::new(), ..work }.run(runner, &work.tokens)?;
    }
    Ok(Some(Template {
        separator: work.separator(runner)?,
        tokens: work.tokens.iter().map(|&token| token.into()).collect(),
        input: work.input(&work.tokens),
        span,
        length: parent.events.len(),
        outcome: needed[0],
        turns: 0,
    }))
}

fn printable(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()).count()
}

struct Generalisation<'a> {
    counter: HitCounter<'a>,
    span: usize,
    encoding: Encoding,
    needed: &'a [Outcome],
    tokens: Vec<&'a [u8]>,
    /// How many more changes may be tried.
    runs: usize,
}

impl<'a> Generalisation<'a> {
    /// Tries to do without what is in brackets, and then without ever shorter stretches.
    fn remove_stretches(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let count = self.tokens.len();
        for open in 0..count.min(FIRST_TOKENS) {
            if let Some(close) = tokens::closer(&self.tokens, open) {
                self.remove(runner, open + 1..close)?;
            }
        }
        for size in (0..count.max(2).ilog2()).rev().map(|power| 1 << power) {
            for end in (1..=count).rev().step_by(size) {
                self.remove(runner, end.saturating_sub(size)..end)?;
            }
        }
        Ok(())
    }

    fn remove(&mut self, runner: &mut Runner<'_>, range: Range<usize>) -> Result<(), Stop> {
        if self.tokens[range.clone()].iter().all(|token| *token == GAP) {
            return Ok(());
        }
        self.attempt(runner, |tokens| tokens[range].fill(GAP))
    }

    /// Tries to put the usual name or number in every place of each word. Keywords stay.
    fn rename(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        self.runs += RUNS[0];
        for at in 0..self.tokens.len().min(FIRST_TOKENS) {
            let word = self.tokens[at];
            if tokens::is_word(word) && !self.tokens[..at].contains(&word) {
                let usual = if word[0].is_ascii_digit() { NUMBER } else { NAME };
                self.attempt(runner, |tokens| {
                    tokens.iter_mut().filter(|token| **token == word).for_each(|it| *it = usual)
                })?;
            }
        }
        Ok(())
    }

    /// Makes a change if the needed outcomes survive it.
    fn attempt(
        &mut self,
        runner: &mut Runner<'_>,
        change: impl FnOnce(&mut [&'a [u8]]),
    ) -> Result<(), Stop> {
        if self.runs == 0 {
            return Ok(());
        }
        let mut changed = self.tokens.clone();
        change(&mut changed);
        if changed != self.tokens {
            self.runs -= 1;
            let hits = self.run(runner, &changed)?;
            if self.needed.iter().all(|&outcome| hits.count(outcome) > 0) {
                self.tokens = changed;
            }
        }
        Ok(())
    }

    /// The separator with which a second copy makes the program do most of its work again, if that
    /// is a good part of it. A program that refuses the first copy does not look at the second.
    fn separator(&self, runner: &mut Runner<'_>) -> Result<Option<&'static [u8]>, Stop> {
        let mut hits = |tokens: &[&[u8]]| self.run(runner, tokens);
        let (empty, once) = (hits(&[])?, hits(&self.tokens)?);
        let own = once.beyond(&empty, 1);
        let (mut best, mut most) = (None, own.len() / 2);
        for separator in SEPARATORS {
            let twice = hits(&[&self.tokens[..], &[separator], &self.tokens].concat())?;
            let repeated = own.iter().filter(|&&it| twice.count(it) > once.count(it)).count();
            if repeated > most {
                (best, most) = (Some(separator), repeated + repeated / 8);
            }
        }
        Ok(best)
    }

    fn input(&self, tokens: &[&[u8]]) -> Vec<u8> {
        let (mut text, mut input) = (Vec::new(), Vec::new());
        tokens::join(tokens, &mut text);
        self.counter.parent.input.write(self.span, &self.encoding.encode(&text), &mut input);
        input
    }

    fn run(&self, runner: &mut Runner<'_>, tokens: &[&[u8]]) -> Result<Hits, Stop> {
        self.counter.of_input(runner, &self.input(tokens))
    }
}
