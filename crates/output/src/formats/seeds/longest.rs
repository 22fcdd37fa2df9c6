//! How long inputs are. This is needed for the build, so the program's streams are not yet known.

use std::path::Path;

use slalom_model::Literal;

use super::layout::{Layout, Role};
use super::source::Source;
use super::{Purpose, delivered, starts_as_test};
use crate::folder::FORMAT;
use crate::formats::limits::TEST_BYTES;
use crate::formats::suite::is_xml;
use crate::formats::testcase::{self, Document};

/// The least that a value takes in a test: `<input>0</input>`.
const VALUE_BYTES: u64 = 16;

/// The most bytes in a stream or a buffer of the inputs at `path`, or `least` if that is more.
/// What cannot be read is passed over, since reading the inputs themselves will report it.
pub fn longest_input(path: &Path, purpose: Purpose, least: u64) -> u64 {
    if purpose == Purpose::Resume && !path.join(FORMAT).exists() {
        return least;
    }
    let Ok((mut source, members)) = Source::open(path) else { return least };
    if let Some(zip) = delivered(path, &members) {
        return longest_input(&zip, purpose, least);
    }
    let Ok(layout) = Layout::of(&mut source, &members) else { return least };
    let mut longest = least;
    for member in &members {
        let role = layout.role(&member.name, &source.path(member), purpose);
        if role == Role::Skipped || member.size <= longest {
            continue;
        }
        let is_test = role == Role::Test
            || is_xml(&member.name)
                && source.read(member, 4096).is_ok_and(|it| starts_as_test(&it));
        if !is_test {
            longest = member.size;
        } else if (longest.saturating_mul(VALUE_BYTES)..=TEST_BYTES).contains(&member.size)
            && let Ok(bytes) = source.read(member, TEST_BYTES)
            && let Ok(Document::Test(values)) = testcase::parse(&bytes)
        {
            longest = longest.max(longest_buffer(&values));
        }
    }
    longest
}

/// The largest value that is followed by at least that many bytes.
fn longest_buffer(values: &[Literal]) -> u64 {
    let (mut longest, mut bytes) = (0, 0);
    for &Literal { integer, .. } in values.iter().rev() {
        if integer <= bytes {
            longest = longest.max(integer);
        }
        bytes = if (-128..=255).contains(&integer) { bytes + 1 } else { 0 };
    }
    longest as u64
}
