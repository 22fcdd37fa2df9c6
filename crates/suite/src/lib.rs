//! Task files, property files, Test-Comp tests, corpora, dictionaries and the output folder.
//!
//! The `read_*` functions take files as people save them, and name the file, the line and the
//! cause of what they refuse. [`Output`] is the one type that writes to the output folder.

#![forbid(unsafe_code)]

mod output;
mod read;

pub use output::{
    ASIDE, AsideCounts, DAMAGED, Extras, FINDINGS, FORMAT_VERSION, MAX_ASIDE_BYTES,
    MAX_ASIDE_TESTS, Metadata, Opening, Output, OutputError, Showing, TestEnding, is_damaged,
};
#[doc(hidden)]
pub use read::fuzzing;
pub use read::{
    Dictionary, Property, Purpose, ReadError, Seed, Task, TestFile, check_seeds, decode,
    files_below, longest_input, read_bytes, read_dictionary, read_property, read_seeds, read_task,
    read_tests,
};
