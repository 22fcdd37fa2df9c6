//! Asks gcc in which order it makes some calls.
//!
//! The calls of a macro all have one position, so the sources are expanded and compiled again. Each
//! call there gets a callee with a name of its own, and gcc's GIMPLE lists those in order.

use std::fs;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{is_call, keep_calls, tags};
use crate::ir::{Module, Value};
use crate::prepare::symbols::{empty_dead_blocks, original_name};
use crate::{Error, Options, Replay, Source, clang, gcc};

/// Of two calls in one function, gcc lists the one with the lower rank first.
pub type Ranks = FxHashMap<Value, usize>;

/// glibc's headers define these for clang, and gcc has them built in.
const KEYWORDS: [&str; 5] = ["_Float32", "_Float32x", "_Float64", "_Float64x", "_Float128"];

/// What gcc has told.
#[derive(Default)]
pub struct Answer {
    pub ranks: Ranks,
    /// Whether it has failed on some source.
    pub has_failed: bool,
}

/// The ranks of as many of the `calls` as gcc can tell.
pub fn ranks(
    module: &Module,
    calls: &FxHashSet<Value>,
    options: &Options,
    dir: &Path,
) -> Result<Answer, Error> {
    let mut answer = Answer::default();
    if gcc::find().is_none() || options.has_cxx() {
        return Ok(answer);
    }
    let functions = by_shape(module);
    for source in &options.sources {
        match ask(source, &functions, calls, options, dir) {
            Ok(more) => answer.ranks.extend(more),
            Err(Error::Compile(_)) => answer.has_failed = true,
            Err(error) => return Err(error),
        }
    }
    Ok(answer)
}

/// The calls of each function, by its name and those of its callees. Two builds agree on those.
/// Functions that have them in common have no calls here.
type Shapes = FxHashMap<Vec<String>, Vec<Value>>;

fn by_shape(module: &Module) -> Shapes {
    let mut shapes = Shapes::default();
    for function in module.definitions() {
        // gcc lists an inlined call with the function that it is written in.
        let calls = function.instructions().filter(|&one| is_call(one) && !one.is_inlined());
        let calls = Vec::from_iter(calls);
        let callees = calls.iter().filter_map(|call| call.callee());
        let shape = [function].into_iter().chain(callees).map(original_name).collect();
        shapes.entry(shape).and_modify(Vec::clear).or_insert(calls);
    }
    shapes
}

fn ask(
    source: &Source,
    functions: &Shapes,
    wanted: &FxHashSet<Value>,
    options: &Options,
    dir: &Path,
) -> Result<Ranks, Error> {
    let [expanded, bitcode, tagged, listing] =
        ["order.i", "order.bc", "order.c", "order.txt"].map(|name| dir.join(name));
    let text = clang::expand(options, source, &expanded)?;
    let copy = Source { path: expanded, flags: source.flags.clone() };
    let mut module = Module::new();
    module.add_bitcodes(&[clang::compile(options, &copy, Replay::default(), &bitcode, None)?])?;
    keep_calls(&module)?;
    module.definitions().into_iter().for_each(empty_dead_blocks);

    let (mut calls, mut positions) = (Vec::new(), Vec::new());
    for (shape, copies) in by_shape(&module) {
        let pairs = functions.get(&shape).into_iter().flatten().zip(copies);
        for (&call, copy) in pairs.filter(|(call, _)| wanted.contains(call)) {
            calls.push(call);
            positions.push(copy.position());
        }
    }
    if calls.is_empty() {
        return Ok(Ranks::default());
    }
    fs::write(&tagged, tags::add(&text, &positions))?;
    let mut command = gcc::command(options);
    command.arg("-undef").args(KEYWORDS.map(|word| format!("-D{word}={word}_")));
    command.args(["-S", "-o", "/dev/null", "-fdump-tree-gimple=order.txt", "order.c"]);
    command.current_dir(dir);
    gcc::run(command, options)?;
    let listed = tags::list(&fs::read(listing)?);
    Ok(listed.into_iter().filter_map(|tag| calls.get(tag).copied()).zip(0..).collect())
}
