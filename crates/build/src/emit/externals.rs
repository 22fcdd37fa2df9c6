//! Sends each call of an external function to its hook, or past the call that marks a run dirty.

use std::fmt::Write;

use crate::ir::{Linkage, Module};
use crate::{Variant, runtime};

/// Redirects the functions that the program declares.
pub fn redirect(module: &Module, variant: Variant) {
    let mut thunks = String::new();
    // What aligns the stack for a call.
    let padding = if module.is_64_bit() { "$8, %rsp" } else { "$12, %esp" };
    for (index, function) in module.declarations().into_iter().enumerate() {
        let name = function.name();
        let keeps_allocator = variant != Variant::Fast && runtime::is_allocator(&name);
        if !function.is_used() || name.starts_with("__slalom_") || keeps_allocator {
            continue;
        }
        let target = if runtime::is_hooked(&name) {
            format!("{}{name}", runtime::HOOK)
        } else if runtime::is_pure(&name) {
            continue;
        } else {
            // A jump leaves the stack as it is, which `setjmp`, `vfork` and `printf` all need.
            let thunk = format!("__slalom_dirty_{index}");
            let _ = writeln!(thunks, "{thunk}: cmpb $0, __slalom_dirty\njne 1f");
            let _ = writeln!(thunks, "sub {padding}\ncall __slalom_make_dirty\nadd {padding}");
            let _ = writeln!(thunks, "1: jmp \"{name}\"");
            thunk
        };
        function.set_name(&target);
        function.set_linkage(Linkage::LLVMExternalLinkage);
    }
    if variant != Variant::Fast {
        thunks.push_str(".globl __slalom_keeps_allocator\n__slalom_keeps_allocator: .byte 0\n");
    }
    if !thunks.is_empty() {
        module.append_assembly(&format!(".pushsection .text\n{thunks}.popsection\n"));
    }
}
