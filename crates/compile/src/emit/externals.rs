//! Sends calls of library functions to the runtime's stand-ins.

use std::fmt::Write;

use crate::ir::{Linkage, Module};

/// Redirects the functions that the program declares to those whose names have these prefixes.
pub fn redirect(module: &Module, prefixes: &[&str]) {
    for prefix in prefixes {
        for name in slalom_runtime::replaced(prefix) {
            if let Some(function) = module.function(name).filter(|one| one.is_declaration()) {
                function.set_name(&format!("{prefix}{name}"));
                function.set_linkage(Linkage::LLVMExternalLinkage);
            }
        }
    }
}

/// Makes the runtime's allocator that of the whole process. Unless it `passes_on` to the program's
/// own, it gives way to one in a foreign object.
pub fn export_allocator(module: &Module, passes_on: bool) {
    let binding = if passes_on { ".globl" } else { ".weak" };
    let mut assembly = String::from(".pushsection .text\n");
    for name in slalom_runtime::replaced(slalom_runtime::ALLOCATOR) {
        let target = format!("{}{name}", slalom_runtime::ALLOCATOR);
        let _ =
            writeln!(assembly, "{binding} {name}\n.type {name}, @function\n{name}: jmp {target}");
    }
    module.append_assembly(&(assembly + ".popsection\n"));
}
