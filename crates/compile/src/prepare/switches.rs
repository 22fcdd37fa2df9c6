//! Lowers each switch to a chain of `==`, one for each case value.

use rustc_hash::FxHashMap;

use crate::ir::{Builder, IntPredicate, Opcode, Value};

/// The comparisons that stand for cases, each with whether its false edge is the default.
pub type Cases = FxHashMap<Value, bool>;

/// Lowers every switch. Unoptimised code has no phi in a block that a switch goes to.
pub fn lower(builder: &Builder) -> Cases {
    let blocks = builder.module.definitions().into_iter().flat_map(Value::blocks);
    let ends = blocks.map(|block| block.terminator());
    let switches: Vec<_> = ends.filter(|end| end.is(Opcode::LLVMSwitch)).collect();

    let mut cases = Cases::default();
    for switch in switches {
        let targets: Vec<_> = switch.successors().collect();
        let (value, default, mut block) = (switch.operand(0), targets[0], switch.block());
        builder.before(switch);
        if targets.len() == 1 {
            builder.jump(default);
        }
        for (index, &target) in targets.iter().enumerate().skip(1) {
            let is_last = index + 1 == targets.len();
            let label = switch.operand(2 * index as u32);
            let matches = builder.compare(IntPredicate::LLVMIntEQ, value, label);
            block = if is_last { default } else { builder.block_after(block) };
            builder.branch(matches, target, block);
            builder.at_end(block);
            cases.insert(matches, is_last);
        }
        switch.erase();
    }
    cases
}
