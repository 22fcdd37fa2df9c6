//! Evaluates the arguments of a call from right to left, as gcc does.
//!
//! Tests are replayed on gcc builds, so `f(read(), read())` must take its values in gcc's order.
//! In real code only the reads are put in that order, which gives a test one meaning under both.

use rustc_hash::FxHashSet;
use slalom_model::Kind;

use super::reads;
use crate::ir::{Builder, Opcode, Value};

/// Reorders every call that has such calls in several of its arguments, where that is safe.
pub fn reorder(builder: &Builder, kind: Kind) {
    let inputs = reads::input_functions(builder.module);
    let counts = |one: Value| match kind {
        Kind::Task => is_real_call(one),
        _ => one.callee().is_some_and(|callee| inputs.contains(&callee)),
    };
    if kind != Kind::Task && inputs.is_empty() {
        return;
    }
    for function in builder.module.definitions() {
        let calls: Vec<_> = function.instructions().filter(|&one| is_real_call(one)).collect();
        for call in calls {
            let Some(runs) = argument_runs(call) else { continue };
            if runs.iter().filter(|run| run.iter().any(|&one| counts(one))).count() > 1 {
                builder.before(call);
                runs.iter().flatten().for_each(|&instruction| builder.take(instruction));
            }
        }
    }
}

fn is_real_call(instruction: Value) -> bool {
    instruction.callee().is_some_and(|callee| !callee.is_intrinsic())
}

fn is_computed(value: &Value) -> bool {
    value.opcode().is_some_and(|opcode| opcode != Opcode::LLVMAlloca)
}

/// The instructions of each computed argument, last argument first. There are none unless the
/// runs follow each other without a gap, end at the call, and use nothing of one another.
fn argument_runs(call: Value) -> Option<Vec<Vec<Value>>> {
    let arguments: Vec<_> = call.arguments().filter(is_computed).collect();
    if arguments.len() < 2 {
        return None;
    }
    let mut runs = Vec::new();
    let mut place = call;
    for &argument in arguments.iter().rev() {
        if place.previous() != Some(argument) {
            return None;
        }
        let mut needed = FxHashSet::from_iter([argument]);
        let mut run = Vec::new();
        while !needed.is_empty() {
            place = place.previous().filter(|one| !one.is(Opcode::LLVMPHI) && is_computed(one))?;
            needed.remove(&place);
            needed.extend(place.operands().filter(is_computed));
            run.push(place);
        }
        run.reverse();
        runs.push(run);
    }
    Some(runs)
}
