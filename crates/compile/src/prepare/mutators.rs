//! The harness's custom mutator and crossover, which the runtime calls and no test runs.

use rustc_hash::FxHashSet;

use super::entry::{ROOTS, call, is_promised};
use crate::ir::{Builder, Module, Value};

/// Calls `LLVMFuzzerCustomMutator`.
pub const MUTATE: &str = "__slalom_mutate";
/// Calls `LLVMFuzzerCustomCrossOver`.
pub const CROSS_OVER: &str = "__slalom_cross_over";

/// The functions of these two that a module has, each with the name of its adapter.
pub fn find(module: &Module) -> Vec<(&'static str, Value)> {
    let names = [(MUTATE, "LLVMFuzzerCustomMutator"), (CROSS_OVER, "LLVMFuzzerCustomCrossOver")];
    let found =
        |(adapter, name)| Some((adapter, module.function(name).filter(|&it| is_promised(it))?));
    names.into_iter().filter_map(found).collect()
}

/// Defines the adapter of this `name`, as the runtime's `abi.h` declares it.
pub fn add_adapter(builder: &Builder, name: &str, function: Value) {
    let module = builder.module;
    let (pointer, word) = (module.pointer(), module.word());
    let buffers = [pointer, word].repeat(if name == MUTATE { 1 } else { 3 });
    let rest = if name == MUTATE { vec![word, module.int(32)] } else { vec![module.int(32)] };
    let adapter = module.declare(name, word.function(&[buffers, rest].concat()));
    builder.define(adapter);
    let size = call(builder, function, &adapter.parameters().collect::<Vec<_>>());
    builder.ret(builder.convert(size, word, false));
}

/// The functions that only the adapters lead to.
pub fn own_functions(module: &Module) -> FxHashSet<Value> {
    let mut own = reached(module, &[MUTATE, CROSS_OVER]);
    if !own.is_empty() {
        let shared = reached(module, &ROOTS);
        own.retain(|value| value.is_function() && !shared.contains(value));
    }
    own
}

/// All functions, variables and constants that these functions mention, directly or not.
fn reached(module: &Module, roots: &[&str]) -> FxHashSet<Value> {
    let mut pending: Vec<_> = roots.iter().filter_map(|name| module.function(name)).collect();
    let mut seen: FxHashSet<_> = pending.iter().copied().collect();
    while let Some(value) = pending.pop() {
        let parts: Vec<_> = match value.is_function() {
            true => value.instructions().flat_map(Value::operands).collect(),
            false => value.operands().collect(),
        };
        pending.extend(parts.into_iter().filter(|&part| part.is_constant() && seen.insert(part)));
    }
    seen
}
