//! Turns each ifunc into a pointer that the set-up fills in.
//!
//! The loader would call its resolver before the runtime has started, when no instrumented code can
//! run.

use crate::ir::{Builder, Value};

/// Rewrites the uses of every ifunc. Returns each pointer with the resolver that gives its value.
pub fn lower(builder: &Builder) -> Vec<(Value, Value)> {
    let (module, pointer) = (builder.module, builder.module.pointer());
    let lower_one = |(index, (ifunc, resolver)): (usize, (Value, Value))| {
        let (name, slot_name) =
            (format!("__slalom_ifunc_{index}"), format!("__slalom_picked_{index}"));
        let slot = module.add_variable(&slot_name, pointer);
        slot.set_initializer(pointer.zero());
        for call in ifunc.calls() {
            let callee = call.operands().count() as u32 - 1;
            call.set_operand(callee, builder.before(call).load(pointer, slot));
        }
        // Its address may stand in a table, where only a constant can.
        module.append_assembly(&format!(
            ".pushsection .text\n{name}: jmp *{slot_name}\n.popsection\n"
        ));
        ifunc.replace_with(module.declare(&name, ifunc.content_type()));
        ifunc.delete_ifunc();
        (slot, resolver)
    };
    module.ifuncs().into_iter().enumerate().map(lower_one).collect()
}
