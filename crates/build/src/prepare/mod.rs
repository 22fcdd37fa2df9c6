//! The rewrites that every build shares, made before the sites are numbered.

mod arguments;
mod entry;
mod missing;
mod precision;
mod reads;
mod switches;
mod symbols;

pub use entry::{DESTRUCTORS, MAIN, Streams};
pub use reads::Reads;
pub use switches::Cases;
pub use symbols::original_name;

use crate::ir::{Builder, Module};
use crate::link::Linker;
use crate::{Error, Options};

/// What the rewrites leave for the numbering of sites.
pub struct Prepared {
    pub reads: Reads,
    pub cases: Cases,
    pub warnings: Vec<String>,
}

/// Prepares a program for instrumentation.
pub fn for_target(module: &Module, linker: &Linker, _options: &Options) -> Result<Prepared, Error> {
    let builder = Builder::new(module);
    let main = entry::find_main(module)?;
    symbols::rename(module);
    entry::add(&builder, main);
    symbols::drop_unreachable(module, &[MAIN, DESTRUCTORS])?;
    symbols::drop_thread_locals(module);
    arguments::reorder(&builder);
    precision::keep_excess(&builder);
    let reads = reads::lower(&builder);
    let cases = switches::lower(&builder);
    let warnings = missing::define(&builder, linker)?;
    Ok(Prepared { reads, cases, warnings })
}

/// Prepares a program for a debugger: it keeps its names, and reads values as a target does.
pub fn for_debugger(module: &Module, linker: &Linker, _options: &Options) -> Result<(), Error> {
    let builder = Builder::new(module);
    entry::find_main(module)?;
    symbols::drop_unreachable(module, &["main"])?;
    arguments::reorder(&builder);
    precision::keep_excess(&builder);
    reads::lower(&builder);
    missing::define(&builder, linker).map(drop)
}
