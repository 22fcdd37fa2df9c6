//! Input-to-state replacement: flips a comparison by writing, in the bytes that it depends on, what its other side asks for.

use std::ops::{ControlFlow, Range};

use rustc_hash::FxHashSet;
use slalom_model::search::Stop;
use slalom_model::{Batch, Event, Outcome, Predicate, Program, SiteKind};

use super::keywords::{sequels, sides, text};
use super::parent::{Parent, run_batch, run_with_checksums};
use super::taint::{Change, Taint, filler, operand_bits};
use super::wide;
use crate::metadata::Checksum;
use crate::numbers::{Form, Stored, filled, low, replace, signed, word_around};
use crate::runner::Runner;

/// An operand that more bytes than this have a part in is computed, not stored.
const STORED_BYTES: usize = 32;
/// The longest keyword that is followed, and the most that are followed at once.
const ROUNDS: usize = 64;
const FOLLOWED: usize = 48;
/// How many events from its old place a comparison is looked for after a change.
const NEAR: usize = 600;

/// Other bytes for a span, and what they are meant to match.
#[derive(Clone)]
struct Attempt {
    content: Vec<u8>,
    /// The index of the event, not counting reads that the attempt adds or removes.
    index: usize,
    /// The side that the input is on, and the text that should match now, if it is text.
    word: Option<(bool, Range<usize>)>,
    /// The same for text that was written as wide characters: the side, how much of the other matches
    /// now, and where the next character goes.
    wide: Option<(bool, u32, usize)>,
    /// What the comparison is, if the attempt makes its sides agree.
    checksum: Option<Checksum>,
}

/// The attempts on one span of a parent.
pub(crate) struct Replacements<'a> {
    program: &'a Program,
    parent: &'a Parent,
    span: usize,
    content: &'a [u8],
    taint: &'a Taint,
    attempts: Vec<Attempt>,
    known: FxHashSet<(Range<usize>, Vec<u8>)>,
    keywords: Vec<Vec<u8>>,
}

impl<'a> Replacements<'a> {
    pub fn new(program: &'a Program, parent: &'a Parent, span: usize, taint: &'a Taint) -> Self {
        let (attempts, known, keywords) = Default::default();
        let content = parent.input.content(span);
        Self { program, parent, span, content, taint, attempts, known, keywords }
    }

    pub fn count(&self) -> usize {
        self.attempts.len()
    }

    /// Adds the attempts at the event that has these changes.
    pub fn aim_at(&mut self, changes: &[Change]) {
        let Some(event) = changes.first().map(|change| &self.parent.events[change.index]) else {
            return;
        };
        let is_library = self.program.site(event.outcome).kind == SiteKind::Library;
        for is_left in [true, false] {
            let moves = |change: &&Change| sides(&change.now, is_left).0 != sides(event, is_left).0;
            let own: Vec<_> = changes.iter().filter(moves).copied().collect();
            let others = changes.iter().filter(|change| !moves(change)).count();
            if is_library && !event.outcome.direction() {
                self.match_text(changes, is_left, others);
                self.match_wide(&own, is_left);
            } else if let Some(bits) = operand_bits(self.program, event) {
                let stored = own.iter().filter(|_| own.len() <= STORED_BYTES);
                stored.for_each(|change| self.meet(change, &own, (is_left, bits), others));
            }
        }
    }

    /// Moves the byte of one change, and the number that ends there, by as much as its slope asks.
    fn meet(
        &mut self,
        change: &Change,
        own: &[Change],
        (is_left, bits): (bool, u32),
        others: usize,
    ) {
        let (event, content) = (&self.parent.events[change.index], self.content);
        let SiteKind::Compare(comparison) = self.program.site(event.outcome).kind else { return };
        let is_equation = matches!(comparison.predicate, Predicate::Equal | Predicate::NotEqual);
        let (slope, gap) = (change.slope(event, bits), event.right.wrapping_sub(event.left));
        let Some(steps) = signed(gap, bits).checked_div(slope) else { return };
        let is_exact = steps.wrapping_mul(slope) == signed(gap, bits);
        let around: &[i64] = if !is_equation { &[0, 1, -1] } else { &[0] };
        if is_equation && (gap == 0 || !is_exact) {
            return;
        }
        if change.position == content.len() {
            let room = self.parent.input.spans[self.span].room();
            for steps in around.iter().map(|&by| steps.saturating_add(by) as isize) {
                let Some(length) = content.len().checked_add_signed(steps) else { continue };
                let added = vec![filler(content); length.min(room).saturating_sub(content.len())];
                self.add(change.index, length.min(content.len())..content.len(), &added);
            }
            return;
        }
        let number = self.taint.number_at(change.position);
        let parts = number.map_or(1, |number| {
            own.iter().filter(|change| number.range.contains(&change.position)).count()
        });
        let (seen, other) = sides(event, is_left);
        let is_character = parts == 1 && seen as u8 == content[change.position];
        let byte = (parts == 1).then(|| Stored::byte(change.position));
        let number = number.filter(|number| number.lowest() == change.position && !is_character);
        for stored in byte.iter().chain(number) {
            let (value, width) = (stored.read(content), stored.range.len());
            let is_text = matches!(stored.form, Form::Digits(_));
            if !is_text && width < 8 && steps.unsigned_abs() >> (8 * width) > 0 {
                continue;
            }
            let steps = if is_text && (value as i64) < 0 { steps.wrapping_neg() } else { steps };
            let mut values: Vec<_> = around
                .iter()
                .map(|&by| value.wrapping_add_signed(steps.wrapping_add(by)))
                .collect();
            if is_equation && slope.unsigned_abs() == 1 {
                values.push(if is_text { low(values[0], bits) } else { value ^ seen ^ other });
            }
            let is_checksum = is_equation && low(value, bits) == seen && others + width.min(2) > 2;
            let checksum =
                is_checksum.then(|| self.checksum(event.outcome, is_left, stored.clone()));
            for value in values {
                if let Some(attempt) =
                    self.add(change.index, stored.range.clone(), &stored.spell(content, value))
                {
                    attempt.checksum.clone_from(&checksum);
                    let is_text = is_character && is_equation && comparison.constant.is_none();
                    attempt.word = is_text.then(|| (is_left, stored.range.clone()));
                }
            }
        }
    }

    /// Writes the next bytes of a library comparison's other side where this side stops matching.
    fn match_text(&mut self, changes: &[Change], is_left: bool, others: usize) {
        let (index, content) = (changes[0].index, self.content);
        let event = &self.parent.events[index];
        let (matched, (seen, other)) = (event.context as usize, sides(event, is_left));
        let place =
            changes.iter().filter(|change| change.position < content.len()).find_map(|at| {
                let (now, before) = (sides(&at.now, is_left).0 as u8, content[at.position]);
                let is_ours = now.eq_ignore_ascii_case(&before.wrapping_add_signed(at.step as i8));
                let offset = matched.checked_sub(at.now.context as usize);
                let is_first = offset != Some(0) || before.eq_ignore_ascii_case(&(seen as u8));
                (is_ours && is_first).then_some(at.position + offset?)
            });
        // A side that is empty has no byte to show where it is.
        let place = place.or((seen == 0).then_some(content.len()));
        let Some(at) = place.filter(|at| (matched..=content.len()).contains(at)) else { return };
        let (other, ours) = (other.to_le_bytes(), text(&seen.to_le_bytes()).len());
        let (wanted, until) = (text(&other), |count: usize| at..content.len().min(at + count));
        self.keywords.push([&content[at - matched..at], wanted].concat());
        let filled = filled(event);
        let own = changes.len() - others;
        let is_checksum = others > matched + 1 && own > 1;
        let stored = Stored { range: at - matched..at + own, form: Form::Little };
        let checksum = (is_checksum && stored.range.end <= content.len())
            .then(|| self.checksum(event.outcome, is_left, stored));
        let ways = [
            (until(filled), &other[..filled]),
            (until(wanted.len()), wanted),
            (until(ours), wanted),
            (at..word_around(content, at).end, wanted),
        ];
        // A call that is given the length of our word shows no more of theirs than that.
        let longer = [wanted, b"aaaaaaaa"].concat();
        let longer = (ours == wanted.len() && ours < 8).then_some((until(ours), longer.as_slice()));
        for (range, with) in ways.into_iter().chain(longer) {
            if let Some(attempt) = self.add(index, range, with) {
                attempt.word = Some((is_left, at - matched..at + wanted.len()));
                attempt.checksum.clone_from(&checksum);
            }
        }
    }

    /// The same where the bytes hold wide characters. `own` are the changes that move this side.
    fn match_wide(&mut self, own: &[Change], is_left: bool) -> Option<()> {
        let index = own.first()?.index;
        let (event, content) = (&self.parent.events[index], self.content);
        let (seen, other) = sides(event, is_left);
        let at = own.iter().find(|change| change.now.context >= event.context)?.position;
        let with = wide::starts_with(&content[at..], seen).then(|| wide::characters(other))?;
        let attempt = self.add(index, at..content.len().min(at + with.len()), &with)?;
        attempt.wide = Some((is_left, event.context.saturating_add(shown(other)), at + with.len()));
        Some(())
    }

    /// Adds the attempt at the next wide characters, if the last ones have matched.
    fn follow_wide(&mut self, attempt: &Attempt, events: &[Event]) -> Option<()> {
        let (is_left, matched, at) = attempt.wide?;
        let outcome = self.parent.events[attempt.index].outcome;
        let event = events.iter().find(|it| it.outcome == outcome && it.context == matched)?;
        let other = sides(event, is_left).1;
        let (mut content, with) = (attempt.content.clone(), wide::characters(other));
        replace(&mut content, at..attempt.content.len().min(at + with.len()), &with);
        let wide = (other != 0).then_some((
            is_left,
            matched.saturating_add(shown(other)),
            at + with.len(),
        ));
        self.attempts.push(Attempt { content, wide, ..attempt.clone() });
        Some(())
    }

    fn checksum(&self, broken: Outcome, is_left: bool, stored: Stored) -> Checksum {
        let after = self.content.len() - stored.range.end;
        Checksum { broken, is_left, span: self.span, stored, after }
    }

    fn add(&mut self, index: usize, range: Range<usize>, with: &[u8]) -> Option<&mut Attempt> {
        if self.content[range.clone()] == *with
            || !self.known.insert((range.clone(), with.to_vec()))
        {
            return None;
        }
        let mut content = self.content.to_vec();
        replace(&mut content, range, with);
        self.attempts.push(Attempt { content, index, word: None, wide: None, checksum: None });
        self.attempts.last_mut()
    }

    /// Runs the attempts, and goes on with those that have matched the start of a keyword.
    pub fn run(mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let (original, mut checksums) = (&self.parent.input, Vec::new());
        let needs_events =
            |it: &Attempt| it.word.is_some() || it.wide.is_some() || it.checksum.is_some();
        let plain: Vec<_> = self.attempts.extract_if(.., |it| !needs_events(it)).collect();
        run_batch(runner, self.parent, &self.batch(runner, &plain))?;
        for _ in 0..ROUNDS {
            let attempts = std::mem::take(&mut self.attempts);
            if attempts.is_empty() {
                break;
            }
            let batch = self.batch(runner, &attempts);
            run_with_checksums(runner, &batch, &self.parent.checksums, |input, bytes, run| {
                let attempt = &attempts[input];
                let index = (attempt.index + bytes.len()).saturating_sub(original.bytes.len());
                let outcome = run.events.get(index).map(|event| event.outcome);
                checksums.extend(
                    attempt
                        .checksum
                        .clone()
                        .filter(|checksum| outcome == Some(checksum.broken.opposite())),
                );
                let near = index.saturating_sub(NEAR)..run.events.len().min(index + NEAR);
                let near = run.events.get(near).unwrap_or_default();
                self.follow(attempt, near);
                self.follow_wide(attempt, near);
                ControlFlow::Continue(())
            })?;
        }
        checksums.into_iter().for_each(|checksum| runner.checksums_mut().learn(checksum));
        let rng = &mut runner.rng();
        self.keywords.iter().for_each(|word| runner.dictionary_mut().learn_keyword(word, rng));
        Ok(())
    }

    fn batch(&self, runner: &Runner<'_>, attempts: &[Attempt]) -> Batch {
        let longest = attempts.iter().map(|attempt| attempt.content.len()).max().unwrap_or(0);
        let mut batch = self.parent.batch(runner, longest.saturating_sub(self.content.len()));
        for Attempt { content, .. } in attempts {
            batch.push_with(runner.fill(), |to| self.parent.input.write(self.span, content, to));
        }
        batch
    }

    /// Adds the attempts at the rest of each keyword whose start an attempt has matched.
    fn follow(&mut self, attempt: &Attempt, events: &[Event]) {
        let Some((is_left, word)) = attempt.word.clone() else { return };
        let site = self.parent.events[attempt.index].outcome.site();
        let Some(ours) = attempt.content.get(word.start..) else { return };
        for (matched, wanted) in sequels(self.program, events, site, is_left, ours) {
            let at = word.start + matched;
            if at < word.end {
                continue;
            }
            let (mut content, end) = (attempt.content.clone(), at + wanted.len());
            if wanted.is_empty() {
                self.keywords.push(ours[..matched].to_vec());
                content.drain(at..word_around(&attempt.content, at).end);
            } else {
                // A byte more keeps a loop going that looks out for the end of the input.
                content.resize(content.len().max(end + 1), b' ');
                content[at..end].copy_from_slice(&wanted);
            }
            let key = (word.start..end, content[word.start..end].to_vec());
            if self.attempts.len() < FOLLOWED && (self.known.insert(key) || wanted.is_empty()) {
                let word = (!wanted.is_empty()).then_some((is_left, word.start..end));
                self.attempts.push(Attempt { content, word, ..attempt.clone() });
            }
        }
    }
}

/// How many bytes an operand of a library comparison has, without the zeros at its end.
fn shown(operand: u64) -> u32 {
    8 - operand.leading_zeros() / 8
}
