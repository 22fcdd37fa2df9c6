//! Makes the calls in one expression in gcc's order, where C leaves that open.
//!
//! Tests are replayed on gcc builds, so `f(read(), read())` must take its values as it does there.
//! gcc's order also follows from how it simplifies: `-a() + b()` becomes `b() - a()`. So for a task
//! gcc is asked. Real code, and a task that gcc cannot compile, follow its two general rules.

mod gcc;
mod layout;
mod rules;
mod schedule;
mod stretch;
mod tags;

use std::cell::LazyCell;
use std::path::Path;

use rustc_hash::FxHashSet;
use slalom_model::Kind;

use super::reads;
use crate::ir::{Builder, Linkage, Module, Value};
use crate::{Error, Options};

/// Asking costs about as much as a second build. Above this many bytes of source, only the order of
/// reads is worth that.
const SMALL_SOURCE: u64 = 32 << 10;

/// Makes an ordinary function of each `always_inline` one that makes calls, so that its own call can
/// be put in order. Inlines the others, and those that only stand for a library's.
pub fn keep_calls(module: &Module) -> Result<(), Error> {
    let mut inline = module.definitions();
    inline.retain(|function| function.has_attribute("alwaysinline"));
    for function in &inline {
        let is_own = function.linkage() != Linkage::LLVMAvailableExternallyLinkage;
        if is_own && function.instructions().any(is_call) {
            function.remove_attributes(&["alwaysinline"], &[]);
        }
    }
    if inline.is_empty() { Ok(()) } else { module.run_passes("always-inline") }
}

/// Reorders a task's calls, and those of real code where that changes the order of its reads.
/// Temporary files go into `dir`. Returns a warning if the order of reads is in doubt.
pub fn follow_gcc(
    builder: &Builder,
    options: &Options,
    dir: &Path,
) -> Result<Option<String>, Error> {
    let module = builder.module;
    let is_task = options.kind == Kind::Task;
    let inputs = FxHashSet::from_iter(reads::input_functions(module));
    if !is_task && inputs.is_empty() {
        return Ok(None);
    }
    let mut open = Vec::new();
    for function in module.definitions() {
        let mut calls = Vec::new();
        stretch::each(function, |stretch| {
            calls.extend(stretch.is_open().then(|| Vec::from_iter(stretch.calls())));
        });
        open.extend((!calls.is_empty()).then_some((function, calls)));
    }
    let stretches = || open.iter().flat_map(|(_, calls)| calls);
    let has_two_reads = LazyCell::new(|| {
        let readers = readers(module, &inputs);
        let may_read = |call: &&Value| {
            call.callee().is_some_and(|callee| !callee.is_function() || readers.contains(&callee))
        };
        stretches().any(|calls| calls.iter().filter(may_read).count() > 1)
    });
    let gcc::Answer { ranks, has_failed } =
        match is_task && !open.is_empty() && (is_small(options) || *has_two_reads) {
            true => gcc::ranks(module, &stretches().flatten().copied().collect(), options, dir)?,
            false => Default::default(),
        };
    let warning = (has_failed && *has_two_reads).then(|| {
        "gcc cannot be asked in which order it makes two reads in one expression, so such a test may \
         take another path under gcc"
            .to_owned()
    });

    let counts = |call: Value| is_task || call.callee().is_some_and(|it| inputs.contains(&it));
    for &(function, _) in &open {
        stretch::each(function, |stretch| {
            let calls = stretch.ranked(&ranks).unwrap_or_else(|| rules::order(stretch));
            if let Some(order) = schedule::arrange(&stretch.items, &calls, counts) {
                stretch.rebuild(builder, &order);
            }
        });
    }
    Ok(warning)
}

/// Whether an instruction is a call that the source makes.
fn is_call(instruction: Value) -> bool {
    let is_added = |callee: Value| callee.is_intrinsic() || callee.name().starts_with("__ubsan_");
    instruction.callee().is_some_and(|callee| !is_added(callee) && callee.assembly().is_none())
}

fn is_small(options: &Options) -> bool {
    let sizes = options.sources.iter().filter_map(|source| source.path.metadata().ok());
    sizes.map(|file| file.len()).sum::<u64>() <= SMALL_SOURCE
}

/// The functions that call an input function, however indirectly, or call through a pointer.
fn readers(module: &Module, inputs: &FxHashSet<Value>) -> FxHashSet<Value> {
    let is_indirect = |one: Value| is_call(one) && !one.callee().is_some_and(Value::is_function);
    let mut pending = module.definitions();
    pending.retain(|function| function.instructions().any(is_indirect));
    pending.extend(inputs);
    let mut readers = FxHashSet::default();
    while let Some(function) = pending.pop() {
        if readers.insert(function) {
            pending.extend(function.calls().into_iter().map(|call| call.block().function()));
        }
    }
    readers
}
