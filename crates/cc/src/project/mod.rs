//! Takes a program out of the binaries that `slalom-cc` built.

mod extract;
mod gather;
mod members;

pub use self::extract::Extracted;
pub use self::gather::Project;
