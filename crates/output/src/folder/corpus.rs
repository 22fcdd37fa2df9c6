//! The suite's tests as raw files, which libFuzzer and AFL++ read.
//!
//! A raw file is written after its test and removed before it, so a kill leaves none without one.

use slalom_model::{Entry, Stream, Value};

use super::OutputError;
use super::names::{CORPUS, stream_name};
use super::store::Store;

fn name(number: u64, stream: Option<Stream>) -> String {
    match stream {
        None => format!("{CORPUS}/test-{number:06}"),
        Some(stream) => format!("{CORPUS}/{}/test-{number:06}", stream_name(stream)),
    }
}

/// The names that a test's raw files have under `entry`.
pub fn names(entry: &Entry, number: u64) -> impl Iterator<Item = String> {
    entry.0.iter().map(move |&stream| name(number, (entry.0.len() > 1).then_some(stream)))
}

/// Writes the raw files of a test. One that the user has changed stays as it is.
pub fn write(
    store: &mut Store,
    entry: &Entry,
    number: u64,
    values: &[Value],
) -> Result<(), OutputError> {
    for (name, (_, bytes)) in names(entry, number).zip(entry.split(values).0) {
        match store.write(&name, &bytes) {
            Ok(_) | Err(OutputError::Foreign(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Every name that a raw file of a test can have, in the order of the streams.
pub fn all_names(number: u64) -> impl Iterator<Item = String> {
    let streams = [None, Some(Stream::Argv), Some(Stream::File), Some(Stream::Stdin)];
    streams.into_iter().map(move |stream| name(number, stream))
}

/// Removes the raw files of a test, except those that it has under `kept`.
pub fn remove(store: &mut Store, number: u64, kept: &Entry) -> Result<(), OutputError> {
    all_names(number)
        .filter(|name| names(kept, number).all(|kept| kept != *name))
        .try_for_each(|name| store.remove(&name))
}
