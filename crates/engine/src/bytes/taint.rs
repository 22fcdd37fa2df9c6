//! Taint by inference: which comparisons each byte has a part in, and the numbers that this shows among the bytes.

use std::ops::ControlFlow;

use rand::Rng;
use rand::rngs::SmallRng;
use slalom_model::search::Stop;
use slalom_model::{Event, Operands, Program, SiteKind};

use super::parent::{Parent, run_with_checksums};
use crate::numbers::{Form, Stored, low, signed};
use crate::runner::Runner;

/// The most changes that are noted for one byte, beside those of the events that are sought.
const CHANGES: usize = 48;
/// The factors between neighbouring digits, and between neighbouring bytes.
const RADIXES: [u32; 4] = [256, 10, 16, 8];

/// What a step of one in one byte, or in the length, makes of an event.
#[derive(Clone, Copy)]
pub(crate) struct Change {
    /// The index of the event in the parent's run.
    pub index: usize,
    /// The byte's place in its span. The place after the last byte stands for the length.
    pub position: usize,
    /// 1 or -1.
    pub step: i64,
    pub now: Event,
}

impl Change {
    /// By how much the left operand gains on the right one when the byte rises by one.
    pub fn slope(&self, before: &Event, bits: u32) -> i64 {
        let gap = |event: &Event| event.left.wrapping_sub(event.right);
        signed(gap(&self.now).wrapping_sub(gap(before)), bits).wrapping_mul(self.step)
    }
}

/// The width of an event's operands, if they are integers or addresses.
pub(crate) fn operand_bits(program: &Program, event: &Event) -> Option<u32> {
    let SiteKind::Compare(comparison) = program.site(event.outcome).kind else { return None };
    match comparison.operands {
        Operands::Integer { bits, .. } => Some(bits.into()),
        Operands::Pointer => Some(64),
        Operands::Float => None,
    }
}

/// What was measured in one span of a parent.
pub(crate) struct Taint {
    /// By event, and then by position.
    changes: Vec<Change>,
    /// The numbers of several bytes or digits, in order.
    pub numbers: Vec<Stored>,
    /// The positions that an equality holds on to, in order.
    pub matched: Vec<usize>,
}

impl Taint {
    /// Steps the bytes at `positions`, one in each run, and the length.
    pub fn measure(
        runner: &mut Runner<'_>,
        parent: &Parent,
        span: usize,
        positions: &[usize],
    ) -> Result<Self, Stop> {
        let (program, original) = (runner.program(), &parent.input);
        let (content, place) = (original.content(span), &original.spans[span]);
        let (mut batch, mut steps) = (parent.batch(runner, 1), Vec::new());
        for &position in positions {
            // Digits and letters stay what they are.
            let step = if b"79fzFZ~\x7f\xff".contains(&content[position]) { -1 } else { 1 };
            let input = batch.push(&original.bytes, runner.fill());
            input[place.range.start + position] = content[position].wrapping_add_signed(step);
            steps.push((position, i64::from(step)));
        }
        if place.max.is_some_and(|max| max > 0) {
            let step = if content.len() < place.room() { 1 } else { -1 };
            let mut resized = content.to_vec();
            resized.resize(content.len().saturating_add_signed(step), filler(content));
            batch.push_with(runner.fill(), |input| original.write(span, &resized, input));
            steps.push((content.len(), step as i64));
        }
        let reference = &parent.events[place.next_event..];
        let sought: Vec<_> =
            reference.iter().map(|event| !runner.has_seen(event.outcome.opposite())).collect();
        let (mut changes, mut matched) = (Vec::new(), Vec::new());
        run_with_checksums(runner, &batch, &parent.checksums, |input, _, run| {
            let (position, step) = steps[input];
            let shift = if position == content.len() { step as isize } else { 0 };
            let events = run.events.get(place.next_event.saturating_add_signed(shift)..);
            let start = changes.len();
            for (at, (now, before)) in events.unwrap_or_default().iter().zip(reference).enumerate()
            {
                let turned = now.outcome != before.outcome;
                if now != before && now.outcome.site() == before.outcome.site() {
                    let noted = changes.len() - start;
                    if turned || noted < CHANGES || (sought[at] && noted < 4 * CHANGES) {
                        let index = place.next_event + at;
                        changes.push(Change { index, position, step, now: *now });
                    }
                }
                if turned {
                    matched.extend((before.left == before.right).then_some(position));
                    break;
                }
            }
            ControlFlow::Continue(())
        })?;
        changes.sort_unstable_by_key(|change| (change.index, change.position));
        matched.retain(|&position| position < content.len());
        matched.sort_unstable();
        let numbers = numbers(program, &parent.events, content, &changes);
        Ok(Self { changes, numbers, matched })
    }

    /// The changes of each event that has any.
    pub fn by_event(&self) -> impl Iterator<Item = &[Change]> {
        self.changes.chunk_by(|a, b| a.index == b.index)
    }

    /// The number that the byte at `position` is a part of.
    pub fn number_at(&self, position: usize) -> Option<&Stored> {
        let index = self.numbers.partition_point(|number| number.range.end <= position);
        self.numbers.get(index).filter(|number| number.range.contains(&position))
    }
}

/// The byte to lengthen a span with: one that ends no string.
pub(crate) fn filler(content: &[u8]) -> u8 {
    content.last().copied().filter(|&byte| byte != 0).unwrap_or(b'A')
}

/// Up to about `most` positions among `length`: all, or those at both ends and somewhere between.
pub(crate) fn some_positions(length: usize, most: usize, rng: &mut SmallRng) -> Vec<usize> {
    if length <= most {
        return (0..length).collect();
    }
    let (edge, middle) = (most / 4, most / 2);
    let start = rng.random_range(edge..=length - edge - middle);
    (0..edge).chain(start..start + middle).chain(length - edge..length).collect()
}

/// Joins neighbours of which one counts a radix times as much as the other in some comparison.
fn numbers(program: &Program, events: &[Event], content: &[u8], changes: &[Change]) -> Vec<Stored> {
    let mut links = vec![None; content.len()];
    for pair in changes.windows(2) {
        let (first, second, before) = (&pair[0], &pair[1], &events[pair[0].index]);
        if (first.index, first.position + 1) == (second.index, second.position)
            && second.position < content.len()
            && let Some(bits) = operand_bits(program, before)
        {
            let slopes = [first, second].map(|change| change.slope(before, bits));
            let link = link(slopes, bits, &content[first.position..=second.position]);
            links[first.position] = links[first.position].or(link);
        }
    }
    let (mut numbers, mut at) = (Vec::<Stored>::new(), 0);
    while at < content.len() {
        let number = match links[at] {
            Some(form @ (Form::Little | Form::Big)) => {
                let joined = links[at..].iter().take(7).take_while(|&&link| link == Some(form));
                Some(Stored { range: at..at + joined.count() + 1, form })
            }
            Some(Form::Digits(radix)) => Stored::digits_around(content, at, radix),
            None if content[..at].ends_with(b"0x") => Stored::digits_around(content, at, 16),
            None if content[at..].starts_with(b"0x") => None,
            // Digits are decimal, unless later ones show otherwise.
            None => Stored::digits_around(content, at, 10)
                .filter(|digits| links[at..digits.range.end].iter().all(Option::is_none)),
        };
        at += 1;
        if let Some(mut number) = number {
            let taken = numbers.last().map_or(0, |last| last.range.end);
            number.range.start = number.range.start.max(taken);
            at = number.range.end;
            numbers.push(number);
        }
    }
    numbers
}

/// The form in which two neighbouring bytes would have these slopes.
fn link([first, second]: [i64; 2], bits: u32, bytes: &[u8]) -> Option<Form> {
    if first == 0 || second == 0 {
        return None;
    }
    // An xor can turn either slope round.
    let is_times = |high: i64, radix: u32, low_slope: i64| {
        let product = low_slope.wrapping_mul(radix.into());
        [product, product.wrapping_neg()].iter().any(|&p| low((p ^ high) as u64, bits) == 0)
    };
    let are_digits = |radix| bytes.iter().all(|&byte| char::from(byte).is_digit(radix));
    let radix = RADIXES
        .into_iter()
        .find(|&radix| is_times(first, radix, second) && (radix == 256 || are_digits(radix)));
    let ratio = (first as f64 / second as f64).abs();
    match radix {
        Some(256) => Some(Form::Big),
        Some(radix) => Some(Form::Digits(radix)),
        None if is_times(second, 256, first) => Some(Form::Little),
        // What is not linear has about these ratios.
        None if (200.0..330.0).contains(&ratio) => Some(Form::Big),
        None if (200.0..330.0).contains(&ratio.recip()) => Some(Form::Little),
        None => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slopes_show_the_byte_order_and_the_radix() {
        assert_eq!(link([3, 768], 32, b"ab"), Some(Form::Little));
        assert_eq!(link([-256, 1], 32, b"12"), Some(Form::Big));
        assert_eq!(link([signed(0x9e37_79b9 << 8, 32), 0x9e37_79b9], 32, b"ab"), Some(Form::Big));
        assert_eq!(link([30, 3], 32, b"12"), Some(Form::Digits(10)));
        assert_eq!(link([16, 1], 32, b"1f"), Some(Form::Digits(16)));
        assert_eq!(link([10, 1], 32, b"1f"), None);
        assert_eq!(link([1, 1], 32, b"12"), None);
    }
}
