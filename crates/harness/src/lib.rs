//! Writes a harness for a C function, and holds `slalom.h`.
//!
//! `find` and `read` get the function's types from libclang; `layout` decides which parameters go
//! together; and `slots` and `values` write the C.

mod error;
mod files;
mod find;
mod layout;
mod names;
mod outline;
mod read;
mod slots;
mod types;
mod uses;
mod values;

use std::ffi::OsString;
use std::path::PathBuf;

pub use crate::error::Error;
pub use crate::outline::{Outline, outline};
use crate::values::{Writer, block_of};

/// The text of `slalom.h`.
pub const HEADER: &str = include_str!("../include/slalom.h");

/// The functions by which a program is entered. A harness takes their place.
pub const ENTRIES: [&str; 3] = ["main", "LLVMFuzzerTestOneInput", "LLVMFuzzerInitialize"];

/// A C file, and all the flags with which clang reads it.
#[derive(Clone, Debug)]
pub struct Unit {
    /// The file.
    pub path: PathBuf,
    /// Its flags, the data model's included.
    pub flags: Vec<OsString>,
}

/// A harness for one function.
#[derive(Clone, Debug)]
pub struct Harness {
    /// Which of the units defines the function.
    pub unit: usize,
    /// Those of [`ENTRIES`] that the unit declares.
    pub entries: Vec<&'static str>,
    /// The C that follows the `#include` of that unit.
    pub code: String,
    /// Whether it needs the file of `--input file`.
    pub has_file: bool,
    /// The guesses that the user should check.
    pub warnings: Vec<String>,
    /// What could not be made, and why. The code has an `#error` for each.
    pub gaps: Vec<String>,
}

/// Writes a harness for the function `name`, with buffers of up to `max_length` bytes.
pub fn generate(units: &[Unit], name: &str, max_length: u32) -> Result<Harness, Error> {
    let find::Found { unit, function, entries, warning } = find::definition(units, name)?;
    let mut writer = Writer::new(&function, max_length.into(), slots::members);
    let slots::Arguments { mut lines, passed, mut gaps } = slots::parameters(&mut writer);
    if function.is_variadic {
        let why = "nothing tells how many arguments must follow, or of which types";
        gaps.push(format!("the variable arguments (...): {why}"));
        lines.push(
            "#error \"TODO: add the variable arguments to the call and remove this line\"".into(),
        );
    }
    lines.push(format!("{name}({});", passed.join(", ")));
    lines.push("return 0;".into());

    let mut parts = Vec::new();
    if function.is_inline_only {
        parts.push(format!("extern __typeof__({name}) {name};"));
    }
    let prototypes: Vec<_> =
        writer.prototypes.iter().map(|head| format!("static {head};")).collect();
    parts.extend((!prototypes.is_empty()).then(|| prototypes.join("\n")));
    for (head, body) in writer.definitions {
        parts.push(block_of(&format!("static {head} "), body).join("\n"));
    }
    parts.push(block_of("int main(void) ", lines).join("\n").replace("  #error", "#error"));
    let (code, has_file) = (parts.join("\n\n") + "\n", writer.has_file);
    let warnings = warning.into_iter().chain(writer.warnings).collect();
    Ok(Harness { unit, entries, code, has_file, warnings, gaps })
}
