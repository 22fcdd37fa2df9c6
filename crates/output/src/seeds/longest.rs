//! How long inputs are. This is needed for the build, so the program's streams are not yet known.

use std::path::Path;

use slalom_model::Literal;

use super::layout::{Inputs, Purpose, Role};
use crate::folder::FORMAT;

/// The least that a value takes in a test: `<input>0</input>`.
const VALUE_BYTES: u64 = 16;

/// The most bytes in a stream or a buffer of the inputs at `path`, or `least` if that is more.
/// What cannot be read is passed over, since reading the inputs themselves will report it.
pub fn longest_input(path: &Path, purpose: Purpose, least: u64) -> u64 {
    if purpose == Purpose::Resume && !path.join(FORMAT).exists() {
        return least;
    }
    let Ok(Inputs { mut source, files, .. }) = Inputs::find(path, purpose, true) else {
        return least;
    };
    let mut longest = least;
    for (member, role) in &files {
        if *role == Role::Raw {
            longest = longest.max(member.size);
        } else if member.size >= longest.saturating_mul(VALUE_BYTES)
            && let Ok(Some(values)) = source.values(member)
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
