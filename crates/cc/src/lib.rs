//! Keeps the sources of a project in the binaries that it builds, and takes them out again.
//!
//! [`compile`] is `slalom-cc`. It lets clang make an ordinary object, and adds a `record` of the
//! source in a section that is not loaded. A linker joins the sections of just the objects that it
//! uses. [`Project`] reads them, and gives the C files and linker flags that build the same program.

mod arguments;
mod binary;
mod clang;
pub mod database;
mod driver;
mod error;
mod flags;
mod ignorelist;
mod libraries;
mod os_str;
mod project;
mod record;
mod response;

pub use crate::arguments::CXX_MODE;
pub use crate::binary::is_binary;
pub use crate::clang::symbols_of;
pub use crate::driver::compile;
pub use crate::error::Error;
pub use crate::ignorelist::ignorelist_flags;
pub use crate::project::{Extracted, Project};
pub use crate::record::Symbols;
