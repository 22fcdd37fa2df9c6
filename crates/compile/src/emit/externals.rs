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

/// Has every `throw` in the process go through the runtime.
pub fn export_throw(module: &Module) {
    module.append_assembly(
        ".pushsection .text\n.globl __cxa_throw\n.type __cxa_throw, @function\n\
         __cxa_throw: jmp __slalom_throw\n.popsection\n",
    );
}

/// Gives calls their edges for exceptions again, once all is instrumented. Of the runtime, only the
/// stand-ins and the set-up can throw.
pub fn restore_exceptions(module: &Module) {
    module.join_invokes();
    for function in module.declarations() {
        let name = function.name();
        let may_throw =
            [slalom_runtime::HOOK, "__slalom_start"].iter().any(|it| name.starts_with(it));
        if name.starts_with("__slalom_") && !may_throw {
            function.add_attribute("nounwind");
        }
    }
}
