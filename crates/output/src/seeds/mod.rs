//! Finds tests and raw inputs in files, folders and zips.

mod layout;
mod longest;
mod read;
mod source;
mod suite;

pub use layout::Purpose;
pub use longest::longest_input;
pub use read::{check_seeds, read_seeds};
pub use suite::{read_tests, read_zip};
