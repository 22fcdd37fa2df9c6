//! The groups of flags that several commands share.

pub mod libfuzzer;
pub mod limits;
pub mod program;
pub mod secret;
pub mod units;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use slalom_output::Opening;

/// A parser of the values in `all`, by their names.
pub fn one_of<T: Copy + Send + Sync, N: ToString + 'static>(
    all: &'static [T],
    name: fn(T) -> N,
) -> impl TypedValueParser<Value = T> {
    let name = move |value| name(value).to_string();
    PossibleValuesParser::new(all.iter().copied().map(name)).try_map(move |text| {
        all.iter().copied().find(|&value| name(value) == text).ok_or("unknown name")
    })
}

/// What `--resume` and `--force` say to do with an output folder's results.
pub fn opening(resume: bool, force: bool) -> Opening {
    match (resume, force) {
        (true, _) => Opening::Resume,
        (_, true) => Opening::Force,
        _ => Opening::New,
    }
}
