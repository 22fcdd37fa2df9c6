//! Refuses the functions and variables that nothing defines, or stands in for them.

use rustc_hash::FxHashSet;
use slalom_model::{Kind, StandIn, StandInKind};
use slalom_tools::names::signature;

use super::symbols::words;
use crate::Error;
use crate::ir::{Builder, Linkage, Value};
use crate::link::Linker;

/// The least storage for a missing variable, since an array may be declared without its length.
const LEAST_BYTES: u64 = 4096;
/// How the names in the sanitizers' interfaces start.
const SANITIZER_PREFIXES: [&str; 5] = ["__asan_", "__lsan_", "__msan_", "__ubsan_", "__sanitizer_"];
/// How many names a warning lists.
const LISTED: usize = 12;

/// Defines what is missing, and returns the warnings that say so, and what was defined.
pub fn define(
    builder: &Builder,
    linker: &Linker,
    kind: Kind,
) -> Result<(Vec<String>, Vec<StandIn>), Error> {
    let module = builder.module;
    let is_goal = |function: &Value| kind == Kind::Task && function.is_declaration();
    if let Some(function) = module.function("reach_error").filter(is_goal) {
        function.set_linkage(Linkage::LLVMInternalLinkage);
        builder.define(function);
        builder.run("abort", &[]);
        builder.ret_zero(function.content_type().result());
    }

    let assembly = module.assembly();
    let in_assembly: FxHashSet<_> = words(&assembly).collect();
    let comes_later = |name: &str| {
        let is_made = ["__slalom_", "__start_", "__stop_"].iter().any(|one| name.starts_with(one));
        is_made
            || in_assembly.contains(name)
            || slalom_runtime::stands_in(slalom_runtime::HOOK, name)
    };
    let variables = module.variables().into_iter().filter(|variable| variable.is_declaration());
    let wanted: Vec<_> = (module.declarations().into_iter().chain(variables))
        .filter(|symbol| symbol.is_used())
        .map(|symbol| (symbol, symbol.name()))
        .filter(|(_, name)| !comes_later(name))
        .collect();
    let undefined = linker.undefined(wanted.iter().map(|(_, name)| name.as_str()))?;

    let (mut functions, mut variables) = (Vec::new(), Vec::new());
    let mut stand_ins = Vec::new();
    for (symbol, name) in wanted.into_iter().filter(|(_, name)| undefined.contains(name)) {
        if symbol.linkage() == Linkage::LLVMExternalWeakLinkage {
            symbol.replace_with(symbol.ty().zero());
        } else if symbol.is_function() {
            symbol.set_linkage(Linkage::LLVMInternalLinkage);
            builder.define(symbol);
            builder.ret_zero(symbol.content_type().result());
            let is_float = symbol.content_type().result().is_float();
            let kind = if is_float { StandInKind::FloatFunction } else { StandInKind::Function };
            stand_ins.push(StandIn { name: name.clone(), kind });
            // Code that speaks to a sanitizer is built without one too.
            if !SANITIZER_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
                functions.push(signature(&name));
            }
        } else {
            let kind = StandInKind::Variable(define_variable(builder, symbol));
            stand_ins.push(StandIn { name: name.clone(), kind });
            variables.push(signature(&name));
        }
    }
    if kind == Kind::Program
        && let Some(names) =
            warning("nothing defines", [functions.clone(), variables.clone()].concat())
    {
        return Err(Error::Compile(format!(
            "error: {names}\nCheck the spelling, or add the files and libraries that define them"
        )));
    }
    let outcome = match super::surroundings::has_harness(builder.module) {
        true => "are 0 unless the harness searches them",
        false => "start as 0",
    };
    let warnings = [
        warning("these functions are never defined, so they do nothing and return 0", functions),
        warning(&format!("these variables are never defined, so they {outcome}"), variables),
    ];
    Ok((warnings.into_iter().flatten().collect(), stand_ins))
}

/// Gives a variable storage, and returns its size.
fn define_variable(builder: &Builder, declared: Value) -> u64 {
    let module = builder.module;
    let bytes = module.size_of(declared.content_type());
    let ty = module.int(128).array(if bytes == 0 { LEAST_BYTES } else { bytes }.div_ceil(16));
    let storage = module.add_variable(&format!("{}.missing", declared.name()), ty);
    storage.set_linkage(Linkage::LLVMInternalLinkage);
    storage.set_initializer(ty.zero());
    // A thread-local one is reached through an intrinsic that takes no other kind.
    for call in declared.users().collect::<Vec<_>>() {
        if call.callee().is_some_and(|one| one.is_intrinsic() && one.name().contains("threadlocal"))
        {
            call.replace_with(storage);
            call.erase();
        }
    }
    declared.replace_with(storage);
    module.size_of(ty)
}

fn warning(text: &str, mut names: Vec<String>) -> Option<String> {
    names.sort();
    let more = names.len().saturating_sub(LISTED);
    names.truncate(LISTED);
    let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
    (!names.is_empty()).then(|| format!("{text}: {}{rest}", names.join(", ")))
}
