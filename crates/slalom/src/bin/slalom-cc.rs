//! The `slalom-cc` command: a C compiler whose binaries `slalom run` takes.
//!
//! A build starts it for every file, so it is apart from `slalom`, which loads LLVM.

use std::env;
use std::io::{self, Write};
use std::process::ExitCode;

fn main() -> ExitCode {
    let words: Vec<_> = env::args_os().skip(1).collect();
    ExitCode::from(slalom_cc::compile(&words).unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "slalom-cc: error: {error}");
        1
    }))
}
