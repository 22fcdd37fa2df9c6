//! The numbers that a `FuzzedDataProvider` has taken from the end of an input.

use std::ops::Range;

use slalom_model::{Event, Program};

/// The place of each in an input of this `length`, from the last to the first. The provider takes
/// the most significant byte first, so they are little-endian.
pub(crate) fn provided_numbers(
    program: &Program,
    events: &[Event],
    length: usize,
) -> Vec<Range<usize>> {
    let mut numbers: Vec<Range<usize>> = Vec::new();
    if program.providers.is_empty() {
        return numbers;
    }
    for site in events.iter().map(|event| event.outcome.site()) {
        let end = numbers.last().map_or(length, |number| number.start);
        if program.providers.iter().any(|&(start, _)| start == site) {
            numbers.push(end..end);
        } else if let Some(number) = numbers.last_mut().filter(|number| number.len() < 8)
            && program.providers.iter().any(|&(_, byte)| byte == site)
        {
            number.start = number.start.saturating_sub(1);
        }
    }
    numbers.retain(|number| !number.is_empty());
    numbers
}
