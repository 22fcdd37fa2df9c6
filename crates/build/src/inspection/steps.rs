//! Counts a run's steps, so that a hang is known, and its loop found, without a clock.
//!
//! A step is a conditional branch, or a round of a loop that has none. So a run has no more steps
//! here than in the search.

use crate::ir::{Block, Builder, IntPredicate, Opcode, Value};
use crate::plan::Cfg;

/// The rank of a function's entry: that of a loop is its head's number.
const ENTRY_RANK: u32 = u32::MAX;

/// Instruments every function.
pub fn count(builder: &Builder) {
    let module = builder.module;
    let (long, unchecked) = (module.int(64), module.node(&[]));
    let fuel = module.add_variable("__slalom_fuel", long);
    let load = || {
        let left = builder.load(long, fuel);
        module.attach(left, "nosanitize", unchecked);
        left
    };
    for function in module.definitions() {
        let cfg = Cfg::new(function);
        let mut checks = vec![(cfg.blocks[0].start(), ENTRY_RANK, (0, 0))];
        let mut counted = Vec::new();
        for (number, block) in cfg.blocks.iter().enumerate() {
            let end = block.terminator();
            let is_decision = end.successors().count() > 1 && !end.successors().any(is_ubsans);
            if cfg.is_loop_head(number) {
                // The jump into a loop has the position of its `for`, `while` or `do`.
                let from = cfg.predecessors[number].iter().rfind(|&&from| from < number);
                let position = from.map(|&from| cfg.blocks[from].terminator().position());
                checks.push((block.start(), number as u32, position.unwrap_or_default()));
            }
            if is_decision || (cfg.is_loop_head(number) && !decides_soon(*block)) {
                counted.push(end);
            }
        }
        for end in counted {
            builder.before(end);
            let store = builder.store(builder.with(Opcode::LLVMSub, load(), 1), fuel);
            module.attach(store, "nosanitize", unchecked);
        }
        mark_returns(builder, function);
        for (place, rank, (line, column)) in checks {
            // A stack shows the position of the call, and some instructions have none.
            let rest = std::iter::successors(Some(place), |one| one.next());
            let located = rest.take(64).find(|one| one.position().0 != 0).unwrap_or(place);
            builder.before(place);
            let is_spent = builder.compare(IntPredicate::LLVMIntSLT, load(), long.zero());
            builder.rarely(is_spent, place, || {
                let arguments = [rank, line, column].map(|one| builder.u32(one));
                let rare = function.blocks().last().unwrap_or(place.block());
                builder.before(located).at_end(rare).run("__slalom_watch", &arguments);
            });
        }
    }
}

/// Whether a block is where one of UBSan's checks goes when it fails.
fn is_ubsans(block: Block) -> bool {
    let mut callees = block.instructions().filter_map(Value::callee);
    callees.next().is_some_and(|callee| callee.name().starts_with("__ubsan_handle"))
}

/// Whether a block leads to a decision through nothing but UBSan's checks.
fn decides_soon(block: Block) -> bool {
    let mut targets: Vec<_> = block.terminator().successors().collect();
    for _ in 0..32 {
        let Some(check) = targets.iter().position(|&target| is_ubsans(target)) else { break };
        targets.swap_remove(check);
        targets = targets.iter().flat_map(|next| next.terminator().successors()).collect();
    }
    targets.len() > 1 && !targets.into_iter().any(is_ubsans)
}

/// An overrun of a local can send a function's return anywhere. This leaves a trace of where from.
fn mark_returns(builder: &Builder, function: Value) {
    let is_array = |one: Value| one.is(Opcode::LLVMAlloca) && !one.allocated_type().is_scalar();
    if function.instructions().any(is_array) {
        for end in function.blocks().map(Block::terminator).filter(|end| end.is(Opcode::LLVMRet)) {
            builder.before(end).run("__slalom_returning", &[]);
        }
    }
}
