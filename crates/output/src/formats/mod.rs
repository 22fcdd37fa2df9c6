//! The readers of the files that users give to Slalom.

mod dictionary;
mod error;
pub mod fuzzing;
mod limits;
mod literal;
mod property;
mod seeds;
mod suite;
mod task;
mod testcase;
mod text;
mod tree;
mod yaml;

pub use dictionary::{Dictionary, read_dictionary};
pub use error::ReadError;
pub use property::{Property, read_property};
pub use seeds::{Purpose, Seed, check_seeds, longest_input, read_seeds};
pub use suite::{TestFile, read_tests};
pub(crate) use suite::{is_xml, read_test};
pub use task::{Task, read_task};
pub(crate) use {limits::TEST_BYTES, text::open_file};
pub use {text::decode, text::read_bytes, tree::files as files_below};
