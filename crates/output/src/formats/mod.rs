//! The readers of single files that users give to Slalom.

pub mod dictionary;
mod error;
pub mod limits;
mod literal;
pub mod property;
mod seed;
pub mod task;
pub mod testcase;
mod text;
pub mod tree;

pub use error::ReadError;
pub use property::Property;
pub use seed::Seed;
pub use testcase::{TestFile, read_test};
pub use text::{decode, open_file, read_bytes};
