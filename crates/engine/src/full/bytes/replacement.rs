//! Turns a comparison by writing, in the bytes that it depends on, what its other side asks for.

use std::ops::{ControlFlow, Range};

use rustc_hash::FxHashSet;
use slalom_model::{Event, Outcome, Predicate, Program, SiteKind};

use super::form::{Form, Stored, low, signed, word_around};
use super::influence::{Change, Influence, filler, operand_bits};
use super::sample::replace;
use super::seals::Seal;
use super::specimen::{Specimen, run_sealed};
use crate::probe::{Probe, Stop};

/// An operand that more bytes than this have a part in is computed, not stored.
const STORED_BYTES: usize = 32;
/// The longest keyword that is followed, and the most events between two of its characters.
const ROUNDS: usize = 64;
const GAP: usize = 12;

/// One operand, or side of a library comparison, and then the other.
fn sides(event: &Event, is_left: bool) -> (u64, u64) {
    if is_left { (event.left, event.right) } else { (event.right, event.left) }
}

/// Other bytes for a span, and what they are meant to match.
#[derive(Clone)]
struct Attempt {
    content: Vec<u8>,
    /// The index of the event, not counting reads that the attempt adds or removes.
    index: usize,
    /// The side that the input is on, and the text that should match now, if it is text.
    word: Option<(bool, Range<usize>)>,
    /// What the comparison is, if the attempt makes its sides agree.
    seal: Option<Seal>,
}

/// The attempts on one span of a specimen.
pub(crate) struct Replacements<'a> {
    program: &'a Program,
    specimen: &'a Specimen,
    span: usize,
    content: &'a [u8],
    influence: &'a Influence,
    attempts: Vec<Attempt>,
    known: FxHashSet<(Range<usize>, Vec<u8>)>,
    keywords: Vec<Vec<u8>>,
}

impl<'a> Replacements<'a> {
    pub fn new(
        program: &'a Program,
        specimen: &'a Specimen,
        span: usize,
        influence: &'a Influence,
    ) -> Self {
        let (attempts, known, keywords) = Default::default();
        let content = specimen.sample.content(span);
        Self { program, specimen, span, content, influence, attempts, known, keywords }
    }

    pub fn count(&self) -> usize {
        self.attempts.len()
    }

    /// Adds the attempts at the event that has these changes.
    pub fn aim_at(&mut self, changes: &[Change]) {
        let Some(event) = changes.first().map(|change| &self.specimen.events[change.index]) else {
            return;
        };
        let is_library = self.program.site(event.outcome).kind == SiteKind::Library;
        for is_left in [true, false] {
            let moves = |change: &&Change| sides(&change.now, is_left).0 != sides(event, is_left).0;
            let own: Vec<_> = changes.iter().filter(moves).copied().collect();
            let others = changes.iter().filter(|change| !moves(change)).count();
            if is_library && !event.outcome.direction() {
                self.match_text(changes, is_left, others);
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
        let (event, content) = (&self.specimen.events[change.index], self.content);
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
            let room = self.specimen.sample.spans[self.span].room();
            for steps in around.iter().map(|&by| steps.saturating_add(by) as isize) {
                let Some(length) = content.len().checked_add_signed(steps) else { continue };
                let added = vec![filler(content); length.min(room).saturating_sub(content.len())];
                self.add(change.index, length.min(content.len())..content.len(), &added);
            }
            return;
        }
        let number = self.influence.number_at(change.position);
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
            let is_seal = is_equation && low(value, bits) == seen && others + width.min(2) > 2;
            let seal = is_seal.then(|| self.seal(event.outcome, is_left, stored.clone()));
            for value in values {
                if let Some(attempt) =
                    self.add(change.index, stored.range.clone(), &stored.spell(content, value))
                {
                    attempt.seal.clone_from(&seal);
                    let is_text = is_character && is_equation && comparison.constant.is_none();
                    attempt.word = is_text.then(|| (is_left, stored.range.clone()));
                }
            }
        }
    }

    /// Writes the next bytes of a library comparison's other side where this side stops matching.
    fn match_text(&mut self, changes: &[Change], is_left: bool, others: usize) {
        let (index, content) = (changes[0].index, self.content);
        let event = &self.specimen.events[index];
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
        let filled = 8 - (event.left | event.right).leading_zeros() as usize / 8;
        let own = changes.len() - others;
        let is_seal = others > matched + 1 && own > 1;
        let stored = Stored { range: at - matched..at + own, form: Form::Little };
        let seal = (is_seal && stored.range.end <= content.len())
            .then(|| self.seal(event.outcome, is_left, stored));
        let ways = [
            (until(filled), &other[..filled]),
            (until(wanted.len()), wanted),
            (until(ours), wanted),
            (at..word_around(content, at).end, wanted),
        ];
        for (range, with) in ways {
            if let Some(attempt) = self.add(index, range, with) {
                attempt.word = Some((is_left, at - matched..at + with.len()));
                attempt.seal.clone_from(&seal);
            }
        }
    }

    fn seal(&self, broken: Outcome, is_left: bool, stored: Stored) -> Seal {
        let after = self.content.len() - stored.range.end;
        Seal { broken, is_left, span: self.span, stored, after }
    }

    fn add(&mut self, index: usize, range: Range<usize>, with: &[u8]) -> Option<&mut Attempt> {
        if self.content[range.clone()] == *with
            || !self.known.insert((range.clone(), with.to_vec()))
        {
            return None;
        }
        let mut content = self.content.to_vec();
        replace(&mut content, range, with);
        self.attempts.push(Attempt { content, index, word: None, seal: None });
        self.attempts.last_mut()
    }

    /// Runs the attempts, and goes on with those that have matched the start of a keyword.
    pub fn run(mut self, probe: &mut Probe<'_>) -> Result<(), Stop> {
        let (sample, mut seals) = (&self.specimen.sample, Vec::new());
        for _ in 0..ROUNDS {
            let attempts = std::mem::take(&mut self.attempts);
            let Some(longest) = attempts.iter().map(|attempt| attempt.content.len()).max() else {
                break;
            };
            let mut batch = self.specimen.batch(probe, longest.saturating_sub(self.content.len()));
            for attempt in &attempts {
                batch.push_with(probe.fill(), |to| sample.write(self.span, &attempt.content, to));
            }
            run_sealed(probe, &batch, &self.specimen.seals, |input, bytes, run| {
                let attempt = &attempts[input];
                let index = (attempt.index + bytes.len()).saturating_sub(sample.bytes.len());
                let site = self.specimen.events[attempt.index].outcome.site();
                if let Some(events @ [event, ..]) = run.events.get(index..)
                    && event.outcome.site() == site
                {
                    seals.extend(attempt.seal.clone().filter(|seal| seal.broken != event.outcome));
                    self.follow(attempt, events);
                }
                ControlFlow::Continue(())
            })?;
        }
        let known = &mut probe.known.corpus.bytes;
        seals.into_iter().for_each(|seal| known.seals.learn(seal));
        self.keywords.iter().for_each(|word| known.tokens.learn_keyword(word, &mut probe.rng));
        Ok(())
    }

    /// Adds the attempt at the rest of a keyword. `events` start with the one that was aimed at.
    fn follow(&mut self, attempt: &Attempt, events: &[Event]) {
        let Some((is_left, word)) = attempt.word.clone() else { return };
        let (site, mut next) = (events[0].outcome.site(), attempt.clone());
        let (at, wanted) = if self.program.site(events[0].outcome).kind == SiteKind::Library {
            let at = word.start + events[0].context as usize;
            let wanted = sides(&events[0], is_left).1.to_le_bytes();
            let count = if events[0].outcome.direction() { 0 } else { text(&wanted).len().max(1) };
            (at, wanted[..count].to_vec())
        } else {
            // Each character is a visit of the site, and the next few may match by chance.
            let (mut at, mut idle, mut wanted) = (word.start, 0, Vec::new());
            for event in events.iter().take(ROUNDS * GAP) {
                idle = if event.outcome.site() == site { 0 } else { idle + 1 };
                if idle == 0 && event.left != event.right {
                    wanted.push(sides(event, is_left).1 as u8);
                }
                if idle > GAP || !wanted.is_empty() {
                    break;
                }
                at += usize::from(idle == 0);
            }
            (at, wanted)
        };
        let Some(matched) = attempt.content.get(word.start..at).filter(|_| at >= word.end) else {
            return;
        };
        if wanted.is_empty() {
            self.keywords.push(matched.to_vec());
        } else if wanted == [0] {
            self.keywords.push(matched.to_vec());
            next.word = None;
            replace(&mut next.content, at..word_around(&attempt.content, at).end, &[]);
            self.attempts.push(next);
        } else {
            let end = at + wanted.len();
            // A byte more keeps a loop going that looks out for the end of the input.
            next.content.resize(next.content.len().max(end + 1), b' ');
            next.content[at..end].copy_from_slice(&wanted);
            next.word = Some((is_left, word.start..end));
            self.attempts.push(next);
        }
    }
}

/// The bytes before the first zero.
pub(super) fn text(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)
}
