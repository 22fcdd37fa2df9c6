//! Undoes what clang's instrumentation does to a function's branches, so that the program has
//! those of a plain build.

use super::VECTOR;
use crate::ir::{Block, Builder, Opcode, Value};

/// The calls that count must be gone.
pub fn restore(builder: &Builder, function: Value) {
    let ends = || function.blocks().map(Block::terminator).collect::<Vec<_>>();
    let blocks = function.blocks().filter(|block| is_named(*block, &["land.rhscnt", "lor.rhscnt"]));
    blocks.collect::<Vec<_>>().into_iter().for_each(|block| remove_counting(builder, block));
    for end in ends() {
        let is_if =
            end.condition().is_some() && end.successors().any(|it| is_named(it, &["if.then"]));
        if is_if {
            short_circuit(builder, end);
        }
    }
    for end in ends() {
        if let Some(edge) = constant_edge(end) {
            builder.keep_edge(end, edge);
        }
    }
}

fn is_named(block: Block, names: &[&str]) -> bool {
    names.contains(&block.name().trim_end_matches(|letter: char| letter.is_ascii_digit()))
}

/// The last operand of a value such as `a && b` has a branch only so that `block` can count it.
fn remove_counting(builder: &Builder, block: Block) {
    let (Some(next), [branch]) = (block.terminator().successors().next(), &block.entries()[..])
    else {
        return;
    };
    if let Some(edge) = branch.successors().position(|other| other == next) {
        builder.keep_edge(*branch, edge);
        builder.forget_edge(block, next);
        block.delete();
    }
}

/// For an `if`, clang computes the value of `a && b` and then branches on that. This has each
/// condition branch to the statement that it chooses, through a copy of the load of the vector.
fn short_circuit(builder: &Builder, branch: Value) {
    let (join, Some(mut value)) = (branch.block(), branch.condition()) else { return };
    let (mut own, mut targets) = (vec![branch], Vec::from_iter(branch.successors()));
    while value.is(Opcode::LLVMXor) && value.operand(1).integer() == Some(1) {
        own.push(value);
        targets.reverse();
        value = value.operand(0);
    }
    if !value.is(Opcode::LLVMPHI) || value.block() != join {
        return;
    }
    own.push(value);
    let others: Vec<_> = join.instructions().filter(|one| !own.contains(one)).collect();
    let incoming: Vec<_> = value.incoming().collect();
    let can_branch = |&(from, value): &(Block, Value)| {
        value.integer().is_some() || from.terminator().successors().eq([join])
    };
    if !others.iter().all(|&one| builder.module.tag(one, VECTOR).is_some())
        || !own.iter().flat_map(|one| one.users()).all(|user| user.block() == join)
        || !incoming.iter().all(can_branch)
    {
        return;
    }
    let [on_true, on_false] = [targets[0], targets[1]].map(|target| {
        let block = builder.block_after(join);
        others.iter().for_each(|&load| builder.at_end(block).copy(load));
        builder.at_end(block).with_position_of(branch).jump(target);
        block
    });
    let mut inner = Vec::new();
    for (from, value) in incoming {
        let end = from.terminator();
        match value.integer() {
            Some(truth) => end.redirect(join, if truth == 0 { on_false } else { on_true }),
            None => {
                let placed = if end.position().0 == 0 { branch } else { end };
                inner.push(
                    builder.before(end).with_position_of(placed).branch(value, on_true, on_false),
                );
                end.erase();
            }
        }
    }
    join.delete();
    // The last operand may be such a value itself, as in `a && (b || c)`.
    inner.into_iter().for_each(|branch| short_circuit(builder, branch));
}

/// The edge that a branch or a switch on a constant takes. With MC/DC, clang leaves these in.
fn constant_edge(end: Value) -> Option<usize> {
    if !end.is(Opcode::LLVMSwitch) {
        return Some(usize::from(end.condition()?.integer()? == 0));
    }
    let value = Some(end.operand(0)).filter(|value| value.integer().is_some())?;
    let mut cases = end.operands().step_by(2).skip(1);
    Some(cases.position(|case| case == value).map_or(0, |case| case + 1))
}
