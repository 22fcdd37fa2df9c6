//! Puts a test of the high halves for equality before each comparison of 128-bit integers.
//!
//! The comparison's own event shows the half that decides. So its distance jumps once the high halves
//! agree, and nothing else would tell the search that such an input is a step forward.

use crate::ir::{Builder, IntPredicate, Opcode, Value};

/// Adds the tests, whose results are not used.
pub fn compare_high(builder: &Builder) {
    let is_wide = |one: &Value| one.is(Opcode::LLVMICmp) && one.operand(0).ty().bits() > Some(64);
    let instructions = builder.module.definitions().into_iter().flat_map(Value::instructions);
    for comparison in instructions.filter(is_wide).collect::<Vec<_>>() {
        builder.before(comparison);
        let [left, right] = [0, 1].map(|side| {
            let high = builder.with(Opcode::LLVMLShr, comparison.operand(side), 64);
            builder.convert(high, builder.module.int(64), false)
        });
        builder.compare(IntPredicate::LLVMIntEQ, left, right);
    }
}
