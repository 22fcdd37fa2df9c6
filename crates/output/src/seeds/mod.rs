//! Finds tests and raw inputs in files, folders and zips.

mod layout;
mod longest;
mod read;
mod source;

pub use layout::Purpose;
pub use longest::longest_input;
pub use read::{check_seeds, read_seeds};
pub use source::Source;
