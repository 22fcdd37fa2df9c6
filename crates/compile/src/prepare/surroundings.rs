//! Joins the code under test to the surroundings that a generated harness gives it.

use rustc_hash::FxHashSet;

use crate::ir::{Block, Builder, Module, Opcode, Value};

/// What a volatile read counts for if a loop can come back to it with nothing changed.
const SPIN_WEIGHT: u32 = 64;

/// Whether the program has a generated harness that takes notes of its calls.
pub fn has_harness(module: &Module) -> bool {
    module.function("__slalom_begin_call").is_some()
}

/// Sends allocations through the harness, if it has functions that let them fail.
pub fn redirect_allocations(module: &Module) {
    for name in ["malloc", "calloc", "realloc"] {
        let real = module.function(name).filter(|it| it.is_declaration());
        let Some((real, own)) = real.zip(module.function(&format!("slalom_{name}"))) else {
            continue;
        };
        let inner: Vec<_> = own.instructions().filter(|it| it.callee() == Some(real)).collect();
        real.replace_with(own);
        inner.into_iter().for_each(|call| call.set_operand(call.arguments().count() as u32, real));
    }
}

/// Counts volatile reads, so that waiting for hardware ends a run and is no hang.
pub fn count_polls(builder: &Builder) {
    let is_poll = |it: &Value| it.is_volatile_load() && !it.operand(0).is(Opcode::LLVMAlloca);
    for function in builder.module.definitions() {
        let polls = function.instructions().filter(is_poll);
        let polls: Vec<_> = polls.map(|load| (load, can_spin(load.block()))).collect();
        for (load, spins) in polls {
            let weight = builder.u32(if spins { SPIN_WEIGHT } else { 1 });
            builder.before(load).run("__slalom_poll", &[weight]);
        }
    }
}

/// Whether a block is on a cycle that stores nothing and calls nothing.
fn can_spin(start: Block) -> bool {
    let acts = |it: Value| {
        it.is(Opcode::LLVMStore) || it.callee().is_some_and(|it| it.assembly().is_none())
    };
    let (mut pending, mut seen) = (vec![start], FxHashSet::default());
    while let Some(block) = pending.pop() {
        if !block.instructions().any(acts) {
            pending.extend(block.terminator().successors().filter(|&next| seen.insert(next)));
        }
    }
    seen.contains(&start)
}
