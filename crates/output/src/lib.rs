//! The files that Slalom reads and writes: their formats, the output folder, the report and
//! exported tests.
//!
//! The `read_*` functions take files as people save them, and name the file, the line and the
//! cause of what they refuse. [`Output`] is the one type that writes to the output folder.

#![forbid(unsafe_code)]

pub mod export;
mod folder;
mod formats;
pub mod report;
pub mod text;

pub use folder::{
    ASIDE, AsideCounts, DAMAGED, Extras, FINDINGS, FORMAT_VERSION, MAX_ASIDE_BYTES,
    MAX_ASIDE_TESTS, Metadata, Opening, Output, OutputError, Showing, TestEnding, is_damaged,
};
#[doc(hidden)]
pub use formats::fuzzing;
pub use formats::{
    Dictionary, Property, Purpose, ReadError, Seed, Task, TestFile, check_seeds, decode,
    files_below, longest_input, read_bytes, read_dictionary, read_property, read_seeds, read_task,
    read_tests,
};
