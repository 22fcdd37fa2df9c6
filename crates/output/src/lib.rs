//! The files that Slalom reads and writes: their formats, the output folder, the report and
//! exported tests.
//!
//! The `read_*` functions take files as people save them, and name the file, the line and the
//! cause of what they refuse. [`Output`] is the one type that writes to the output folder.

#![forbid(unsafe_code)]

pub mod export;
mod folder;
mod formats;
#[doc(hidden)]
pub mod fuzzing;
pub mod redact;
pub mod report;
mod seeds;
pub mod text;

pub use folder::{
    ASIDE, AsideCounts, DAMAGED, Extras, FINDINGS, FORMAT, FORMAT_VERSION, MAX_ASIDE_BYTES,
    MAX_ASIDE_TESTS, Metadata, Opening, Output, OutputError, SUITE, SUMMARY, Showing, TestEnding,
    digest, is_damaged, lock, remove, stream_name, test_xml, write_whole,
};
pub use formats::dictionary::{Dictionary, read_dictionary};
pub use formats::property::read_property;
pub use formats::task::{Task, is_task_file, read_task, read_task_properties};
pub use formats::tree::{files as files_below, matching};
pub use formats::{Property, ReadError, Seed, TestFile, decode, read_bytes};
pub use seeds::{Purpose, check_seeds, longest_input, read_seeds};
