//! What each source defines and needs. The bitcode that this takes is cached for the build.

use std::collections::BTreeSet;
use std::path::{self, Path};

use crate::codegen::{scratch_in, with_large_stack, with_module};
use crate::ir::{Linkage, Module};
use crate::{Error, Options, units};

/// The names of one source, as a linker sees them.
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    /// The definitions that no other source may repeat.
    pub strong: BTreeSet<String>,
    /// Those that others may: weak, common and inline ones.
    pub weak: BTreeSet<String>,
    /// The `static` ones.
    pub local: BTreeSet<String>,
    /// Without the weak references.
    pub undefined: BTreeSet<String>,
}

/// The symbols of each of the sources, or why it does not compile. Temporary files go into `dir`.
pub fn symbols(options: &Options, dir: &Path) -> Result<Vec<Result<Symbols, Error>>, Error> {
    let bitcodes = units::bitcodes(options, scratch_in(&path::absolute(dir)?)?.path());
    let read = |bitcode| with_module(options, &[bitcode], |module| Ok(of_module(module)));
    let all = with_large_stack(|| Ok(bitcodes.into_iter().map(|it| it.and_then(read)).collect()))?;
    options.check_stop().map(|()| all)
}

fn of_module(module: &Module) -> Symbols {
    let mut symbols = Symbols::default();
    for value in [module.functions(), module.variables(), module.aliases()].concat() {
        let set = match value.linkage() {
            _ if value.name().starts_with("llvm.") => continue,
            Linkage::LLVMExternalWeakLinkage | Linkage::LLVMPrivateLinkage => continue,
            Linkage::LLVMAvailableExternallyLinkage => &mut symbols.undefined,
            _ if value.is_declaration() => &mut symbols.undefined,
            Linkage::LLVMExternalLinkage => &mut symbols.strong,
            Linkage::LLVMInternalLinkage => &mut symbols.local,
            _ => &mut symbols.weak,
        };
        set.insert(value.name());
    }
    symbols
}
