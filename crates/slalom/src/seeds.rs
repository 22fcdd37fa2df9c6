//! The inputs and the words that a user gives a search to start from.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::Args;
use slalom_model::Entry;
use slalom_output::{Purpose, Seed};

use crate::console;
use crate::failure::Failure;
use crate::input::LONGEST;
use crate::text::counted;

#[derive(Debug, Args)]
pub struct SeedArgs {
    /// Start from these Test-Comp tests, or this libFuzzer or AFL++ corpus: a folder, a zip or
    /// one file (repeatable)
    #[arg(long, value_name = "PATH")]
    pub seeds: Vec<PathBuf>,
    /// Try the words of this libFuzzer or AFL++ dictionary (repeatable)
    #[arg(long, value_name = "FILE")]
    pub dict: Vec<PathBuf>,
}

impl SeedArgs {
    /// Checks the seeds' paths and reads the dictionaries' words. This comes before the build, so
    /// that a mistake shows at once.
    pub fn prepare(&self) -> Result<Vec<Vec<u8>>, Failure> {
        self.seeds.iter().try_for_each(|path| slalom_output::check_seeds(path))?;
        let (mut words, mut seen) = (Vec::new(), HashSet::new());
        for path in &self.dict {
            let dictionary = slalom_output::read_dictionary(path)?;
            console::warn(&dictionary.warnings);
            words.extend(dictionary.words);
        }
        words.retain(|word| seen.insert(word.clone()));
        Ok(words)
    }

    /// The seeds for a program, whose streams hold at most `max_length` bytes.
    pub fn read(&self, entry: &Entry, max_length: u32) -> Result<Vec<Seed>, Failure> {
        let mut seeds = Vec::new();
        for path in &self.seeds {
            seeds.extend(slalom_output::read_seeds(path, entry, max_length, Purpose::Search)?);
        }
        // Of the seeds that reach the same, the search keeps the first.
        seeds.sort_by_key(Seed::bytes);
        Ok(seeds)
    }
}

/// The one warning about all the seeds that were too long.
pub fn cut_warning(seeds: &[Seed], max_length: u32) -> Option<String> {
    let lengths = || seeds.iter().filter_map(|seed| seed.cut_from);
    let longest = lengths().max()?;
    // Only a flag that was given sets a limit below an input's length and the most there can be.
    let advice = match longest.min(LONGEST.into()) {
        _ if max_length == LONGEST => "that is the most that Slalom takes".into(),
        most if most < longest => format!("raise --max-length to {most}, its most, to keep more"),
        _ => format!("raise --max-length to {longest} to keep every byte"),
    };
    Some(format!(
        "{} had to be cut to {}: {advice}",
        counted(lengths().count(), "input"),
        counted(max_length as usize, "byte")
    ))
}

/// The inputs at `path`, for `replay` and `trace`: raw files too, if the program has a stream.
pub fn read_inputs(path: &Path, entry: &Entry, max_length: u32) -> Result<Vec<Seed>, Failure> {
    let seeds = slalom_output::read_seeds(path, entry, max_length, Purpose::Replay)?;
    console::warn(cut_warning(&seeds, max_length).as_slice());
    Ok(seeds)
}
