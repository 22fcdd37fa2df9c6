//! The `slalom-cc` command: a C compiler whose binaries `slalom run` takes.
//!
//! A build starts it for every file, so it is apart from `slalom`, which loads LLVM. Under a name
//! that ends in `++` it is `slalom-c++`: Cargo cannot give a binary such a name.

use std::env;
use std::io::{self, Write};
use std::process::ExitCode;

fn main() -> ExitCode {
    let mut given = env::args_os();
    let is_cxx = given.next().is_some_and(|name| name.as_encoded_bytes().ends_with(b"++"));
    let words: Vec<_> =
        is_cxx.then(|| slalom_cc::CXX_MODE.into()).into_iter().chain(given).collect();
    ExitCode::from(slalom_cc::compile(&words).unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "slalom-cc: error: {error}");
        1
    }))
}
