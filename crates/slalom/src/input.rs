//! The flags that give a program streams of bytes, and arguments.

use std::ffi::OsString;
use std::path::Path;

use clap::{Args, ValueEnum};
use slalom_compile::Streams;
use slalom_model::Stream;
use slalom_output::Purpose;

use crate::units::Scale;

/// The most that `--max-length` can be.
pub const LONGEST: u32 = 1 << 20;

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Way {
    Stdin,
    File,
    Argv,
}

#[derive(Debug, Args)]
pub struct InputArgs {
    /// Search what `main` reads: its standard input, a file that its last argument names, or its
    /// arguments (repeatable, or with commas)
    #[arg(long, value_name = "WAY", value_delimiter = ',')]
    input: Vec<Way>,
    /// Give the program this argument in every run; @@ stands for the file's name (repeatable)
    #[arg(long, value_name = "WORD", allow_hyphen_values = true)]
    arg: Vec<OsString>,
    /// The most bytes in the fuzzer entry's buffer, and in each --input [default: 4K, or the
    /// longest input that is given, up to 1M]
    #[arg(long, value_name = "BYTES", value_parser = Scale::Bytes.parser(1..=LONGEST.into()))]
    max_length: Option<u64>,
}

impl InputArgs {
    /// What the build is to provide. An argument that names the file asks for one.
    pub fn streams(&self) -> Streams {
        let stream = |way: &Way| match way {
            Way::Stdin => Stream::Stdin,
            Way::File => Stream::File,
            Way::Argv => Stream::Argv,
        };
        let names_file = self.arg.iter().any(|word| word.to_string_lossy().contains("@@"));
        let mut wanted: Vec<_> = self.input.iter().map(stream).collect();
        wanted.extend(names_file.then_some(Stream::File));
        wanted.sort();
        wanted.dedup();
        Streams { wanted, max_length: self.max_length(&[]), arguments: self.arg.clone() }
    }

    /// The limit that was given, or else one that keeps the inputs at these paths whole.
    pub fn max_length(&self, inputs: &[(&Path, Purpose)]) -> u32 {
        let length = self.max_length.unwrap_or_else(|| {
            inputs.iter().fold(Streams::default().max_length.into(), |least, &(path, purpose)| {
                slalom_output::longest_input(path, purpose, least)
            })
        });
        length.min(LONGEST.into()) as u32
    }

    /// The flags again, for a command that repeats them.
    pub fn words(&self) -> Vec<OsString> {
        let mut words = Vec::new();
        let ways = self.input.iter().filter_map(Way::to_possible_value);
        let ways: Vec<_> = ways.map(|way| way.get_name().to_owned()).collect();
        if !ways.is_empty() {
            words.extend(["--input".into(), ways.join(",").into()]);
        }
        // Joined to its flag, a word cannot be taken for another flag.
        words.extend(self.arg.iter().map(|word| OsString::from_iter(["--arg=".as_ref(), &**word])));
        if let Some(length) = self.max_length {
            words.extend(["--max-length".into(), length.to_string().into()]);
        }
        words
    }
}
