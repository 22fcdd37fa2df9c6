//! Which of a C++ program's branches are counted: those that the user wrote, once each.

use rustc_hash::FxHashMap;
use slalom_model::{Program, SiteId};

use super::{Function, Step};
use crate::ir::{Opcode, Value};
use crate::prepare::original_name;

/// Leaves only those as branches, and links each further instance of one to the first.
pub fn count_once(functions: &[Function], program: &mut Program) {
    let is_system: Vec<_> =
        program.files.iter().map(|file| slalom_tools::is_system_file(file)).collect();
    program.excluded = (0..).zip(&is_system).filter(|it| *it.1).map(|it| it.0).collect();
    let files = same_files(&program.files);
    let mut firsts = FxHashMap::<_, SiteId>::default();
    for function in functions {
        let (mut name, mut counts) = (None, FxHashMap::default());
        for &(instruction, step) in function.blocks.iter().flat_map(|block| &block.body) {
            let Step::Decision(id) = step else { continue };
            let site = &mut program.sites[id as usize];
            let place = site.location;
            if place.line == 0 || is_system[place.file as usize] || is_the_compilers(instruction) {
                site.branches = [false; 2];
            } else if instruction.operands().any(|one| is_call_of(one, "llvm.eh.typeid.for")) {
                // Each `catch` is a branch, and an exception that passes them all is none.
                site.branches[0] = false;
            }
            if site.branches == [false; 2] {
                continue;
            }
            // The cases of a switch have one place, and so has all that a macro holds.
            let place = (files[place.file as usize], place.line, place.column);
            let rank = *counts.entry(place).and_modify(|rank| *rank += 1).or_insert(0_u32);
            let name = name.get_or_insert_with(|| original_name(function.value));
            let first = *firsts.entry((place, rank, name.clone())).or_insert(id);
            if first != id {
                site.branches = [false; 2];
                program.instances.push((id, first));
            }
        }
    }
    program.instances.sort_unstable();
}

/// For each file, the first that is the same. Two sources may name one header in two ways.
fn same_files(files: &[String]) -> Vec<usize> {
    let mut firsts = FxHashMap::default();
    let real = files.iter().map(|file| std::fs::canonicalize(file).unwrap_or_else(|_| file.into()));
    real.enumerate().map(|(index, path)| *firsts.entry(path).or_insert(index)).collect()
}

fn is_call_of(value: Value, prefix: &str) -> bool {
    value.callee().is_some_and(|callee| callee.name().starts_with(prefix))
}

/// Whether a decision is clang's own: which destructors are to run and where to go on after them,
/// or whether a static object has been made.
fn is_the_compilers(decision: Value) -> bool {
    let is_bookkeeping = |operand: Value| {
        let address = operand.is(Opcode::LLVMLoad).then(|| operand.operand(0));
        is_call_of(operand, "__cxa_guard_acquire")
            || address.is_some_and(|address| {
                // A `bool` of the user's is a byte in memory.
                operand.ty().is_bool()
                    || address.is_variable() && address.name().starts_with("_ZGV")
            })
    };
    decision.position().0 == 0 || decision.operands().any(is_bookkeeping)
}
