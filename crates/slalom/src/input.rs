//! The flags that give a program streams of bytes, and arguments.

use std::ffi::OsString;

use clap::{Args, ValueEnum};
use slalom_build::Streams;
use slalom_model::Stream;

/// The most that `--max-length` can be.
const LONGEST: i64 = 1 << 20;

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
    /// The most bytes in the fuzzer entry's buffer, and in each --input
    #[arg(long, value_name = "BYTES", default_value_t = Streams::default().max_length)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=LONGEST))]
    max_length: u32,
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
        Streams { wanted, max_length: self.max_length, arguments: self.arg.clone() }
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
        if self.max_length != Streams::default().max_length {
            words.extend(["--max-length".into(), self.max_length.to_string().into()]);
        }
        words
    }
}
