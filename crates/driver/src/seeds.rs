//! The inputs and the dictionary tokens that a user gives a search to start from.

use std::collections::HashSet;
use std::path::PathBuf;

use slalom_model::{Entry, Literal};
use slalom_output::text::counted;
use slalom_output::{Purpose, Seed};

use crate::subject::MAX_LENGTH;
use crate::{Error, Session};

/// The distinct tokens of some dictionaries.
pub fn read_tokens(dictionaries: &[PathBuf], session: &Session) -> Result<Vec<Vec<u8>>, Error> {
    let (mut tokens, mut seen) = (Vec::new(), HashSet::new());
    for path in dictionaries {
        let dictionary = slalom_output::read_dictionary(path)?;
        session.warn(&dictionary.warnings);
        tokens.extend(dictionary.words);
    }
    tokens.retain(|token| seen.insert(token.clone()));
    Ok(tokens)
}

/// The seeds for a program whose streams hold at most `max_length` bytes.
pub fn read(paths: &[PathBuf], entry: &Entry, max_length: u32) -> Result<Vec<Seed>, Error> {
    let mut seeds = Vec::new();
    for path in paths {
        seeds.extend(slalom_output::read_seeds(path, entry, max_length, Purpose::Search)?);
    }
    // Of the seeds that reach the same, the search keeps the first.
    seeds.sort_by_key(Seed::bytes);
    Ok(seeds)
}

/// A test's values as a target reads them.
pub fn encode(values: &[Literal]) -> Vec<u8> {
    let mut bytes = Vec::new();
    values.iter().for_each(|literal| literal.encode(&mut bytes));
    bytes
}

/// The one warning about all the seeds that were too long.
pub fn cut_warning(seeds: &[Seed], max_length: u32) -> Option<String> {
    let lengths = || seeds.iter().filter_map(|seed| seed.cut_from);
    let longest = lengths().max()?;
    // Only a flag that was given sets a limit below an input's length and the most there can be.
    let advice = match longest.min(MAX_LENGTH.into()) {
        _ if max_length == MAX_LENGTH => "that is the most that Slalom takes".into(),
        most if most < longest => format!("raise --max-length to {most}, its most, to keep more"),
        _ => format!("raise --max-length to {longest} to keep every byte"),
    };
    Some(format!(
        "{} had to be cut to {}: {advice}",
        counted(lengths().count(), "input"),
        counted(max_length as usize, "byte")
    ))
}
