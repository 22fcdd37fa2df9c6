//! The rewrites that every build shares, made before the sites are numbered.

mod arguments;
mod entry;
mod hint;
mod missing;
mod precision;
mod reads;
mod switches;
mod symbols;

pub use entry::{DESTRUCTORS, MAIN, Streams};
pub use reads::{Reads, length_bound};
pub use switches::Cases;
pub use symbols::original_name;

use slalom_model::{Entry, StandIn};

use self::entry::Start;
use crate::ir::{Builder, Module};
use crate::link::Linker;
use crate::{Error, Options};

/// What the rewrites leave for the numbering of sites.
pub struct Prepared {
    pub entry: Entry,
    pub reads: Reads,
    pub cases: Cases,
    pub warnings: Vec<String>,
    pub stand_ins: Vec<StandIn>,
}

/// Prepares a program for instrumentation.
pub fn for_target(module: &Module, linker: &Linker, options: &Options) -> Result<Prepared, Error> {
    let builder = Builder::new(module);
    let start = Start::find(module, &options.streams)?;
    symbols::rename(module);
    start.add_main(&builder);
    entry::add_destructors(&builder);
    symbols::drop_unreachable(module, &[MAIN, DESTRUCTORS])?;
    let hint = start.hint(module);
    symbols::drop_thread_locals(module);
    arguments::reorder(&builder);
    precision::keep_excess(&builder);
    let mut stand_ins = reads::unusual(module);
    let reads = reads::lower(&builder);
    let cases = switches::lower(&builder);
    let (mut warnings, missing) = missing::define(&builder, linker)?;
    warnings.extend(hint);
    stand_ins.extend(missing);
    Ok(Prepared { entry: start.entry, reads, cases, warnings, stand_ins })
}

/// Prepares a program for a debugger: it keeps its names, and reads values as a target does.
///
/// If it has streams or arguments, its own `main` becomes internal, and the one in
/// `harness/plain.c` calls [`MAIN`].
pub fn for_debugger(module: &Module, linker: &Linker, options: &Options) -> Result<(), Error> {
    let builder = Builder::new(module);
    let start = Start::find(module, &options.streams)?;
    if !start.is_bare() {
        start.add_main(&builder);
    }
    symbols::drop_unreachable(module, &[if start.is_bare() { "main" } else { MAIN }])?;
    arguments::reorder(&builder);
    precision::keep_excess(&builder);
    reads::lower(&builder);
    missing::define(&builder, linker).map(drop)
}
