//! The rewrites that every build shares, made before the sites are numbered.

mod constants;
pub mod decisions;
mod entry;
mod halves;
mod hint;
mod ifuncs;
mod missing;
mod mutators;
mod order;
mod outline;
mod precision;
mod reads;
mod surroundings;
mod switches;
mod symbols;

pub use entry::{DESTRUCTORS, MAIN, ROOTS, SETUP, WARM_UP};
pub use mutators::{CROSS_OVER, MUTATE};
pub use outline::Outline;
pub use reads::{Reads, length_bound};
pub use switches::Cases;
pub use symbols::original_name;

use rustc_hash::FxHashSet;
use slalom_model::{Entry, Kind, StandIn, Stream};

use self::entry::Start;
use crate::ir::{Builder, Module, Value};
use crate::link::Linker;
use crate::{Error, Options, Replay, Streams, clang};

/// The functions of a program's own allocator that the runtime passes calls on to. It has one if it
/// has the first two.
const ALLOCATOR: [&str; 8] = [
    "malloc",
    "free",
    "calloc",
    "realloc",
    "memalign",
    "aligned_alloc",
    "posix_memalign",
    "malloc_usable_size",
];
/// The functions by which a program can turn the search for leaks off.
const LEAK_OPTIONS: [&str; 3] =
    ["__lsan_is_turned_off", "__asan_default_options", "__lsan_default_options"];

/// What the rewrites leave for the numbering of sites and for the runtime.
pub struct Prepared {
    pub kind: Kind,
    pub entry: Entry,
    /// What every run starts with.
    pub streams: Streams,
    pub setup_takes_input: bool,
    pub has_own_allocator: bool,
    /// Whether a generated harness takes notes of its calls.
    pub has_harness: bool,
    /// Whether any source is C++.
    pub has_cxx: bool,
    /// The functions that serve only the custom mutator.
    pub mutator_functions: FxHashSet<Value>,
    pub reads: Reads,
    pub cases: Cases,
    /// The functions that have been dropped.
    pub unreachable: Vec<Outline>,
    /// There are none without MC/DC.
    pub decisions: Vec<decisions::Found>,
    pub warnings: Vec<String>,
    pub stand_ins: Vec<StandIn>,
}

/// Prepares a program that was compiled for the replay build with these options, or for the fast one.
pub fn module(
    module: &Module,
    linker: &Linker,
    options: &Options,
    replay: Replay,
) -> Result<Prepared, Error> {
    let (builder, kind) = (Builder::new(module), options.kind);
    // clang leaves this undone for the builds that it runs no passes for.
    if module.functions().iter().any(|one| one.name().starts_with("llvm.coro.")) {
        module.run_passes("coro-early,cgscc(coro-split),coro-cleanup")?;
    }
    if replay.sanitizers.any() {
        keep_blocks_of_header(&builder);
    }
    if kind == Kind::Task {
        order::keep_calls(module)?;
    } else if replay.sanitizers.any() {
        module.run_passes("always-inline")?;
    }
    let decisions =
        if clang::has_mcdc(options, replay) { decisions::lower(&builder)? } else { Vec::new() };
    module.split_invokes();
    let has_cxx = options.has_cxx();
    if has_cxx {
        constants::fold(&builder);
        if module.definitions().iter().any(|one| symbols::is_replaceable(&one.name())) {
            linker.keep_own_new();
        }
    }
    let start = Start::find(module, &options.streams)?;
    let defines = |name: &&str| module.function(name).is_some_and(|one| !one.is_declaration());
    let has_own_allocator = kind != Kind::Task && ALLOCATOR[..2].iter().all(defines);
    let called_back = (ALLOCATOR.iter().filter(|_| has_own_allocator))
        .chain(LEAK_OPTIONS.iter().filter(|_| replay.sanitizers.leak));
    let mut roots: Vec<_> = called_back.map(|name| format!("{name}{}", symbols::SUFFIX)).collect();
    roots.extend(ROOTS.map(str::to_owned));

    let has_harness = surroundings::has_harness(module);
    if has_harness {
        surroundings::redirect_allocations(module);
        surroundings::count_polls(&builder);
    }
    let ifuncs = ifuncs::lower(&builder);
    let mut mutators = mutators::find(module);
    mutators.retain(|_| start.entry.0 == [Stream::Data]);
    symbols::rename(module);
    let setup_takes_input = start.add_setup(&builder, || {
        for (slot, resolver) in ifuncs {
            builder.store(builder.call(module.pointer(), resolver, &[]), slot);
        }
    });
    start.add_main(&builder);
    entry::add_destructors(&builder);
    if has_cxx && start.entry.0 == [Stream::Data] {
        start.add_warm_up(&builder);
        roots.push(WARM_UP.to_owned());
    }
    for (adapter, function) in mutators {
        mutators::add_adapter(&builder, adapter, function);
        roots.push(adapter.to_owned());
    }
    let is_planned = !replay.sanitizers.any() && !replay.standalone;
    let unreachable = drop_unreachable(module, &roots, is_planned)?;
    let hint = start.hint(module);
    reads::check(module)?;
    let doubt = order::follow_gcc(&builder, options, linker.dir())?;
    if kind == Kind::Task {
        precision::keep_excess(&builder);
    }
    let mut stand_ins = reads::unusual(module);
    let reads = reads::lower(&builder);
    let cases = if is_planned { switches::lower(&builder) } else { Cases::default() };
    if is_planned {
        halves::compare_high(&builder);
    }
    let (mut warnings, missing) = missing::define(&builder, linker, kind)?;
    warnings.extend(hint.into_iter().chain(doubt));
    stand_ins.extend(missing);
    Ok(Prepared {
        kind,
        entry: start.entry,
        streams: options.streams.clone(),
        setup_takes_input,
        has_own_allocator,
        has_harness,
        has_cxx,
        mutator_functions: mutators::own_functions(module),
        reads,
        cases,
        unreachable,
        decisions,
        warnings,
        stand_ins,
    })
}

/// Drops what `roots` do not lead to, and gives the outlines of those functions if they are wanted.
fn drop_unreachable(
    module: &Module,
    roots: &[String],
    outlines: bool,
) -> Result<Vec<Outline>, Error> {
    let functions = module.definitions().into_iter().filter(|_| outlines);
    let before: Vec<_> = functions.filter_map(|one| Some((one, Outline::of(one)?))).collect();
    symbols::drop_unreachable(module, roots)?;
    // The handles of the dropped functions are only compared, and nothing has been made since.
    let kept: FxHashSet<Value> = module.definitions().into_iter().collect();
    Ok(before.into_iter().filter(|(one, _)| !kept.contains(one)).map(|one| one.1).collect())
}

/// A harness need not free the blocks that `slalom.h` gives it, so they are no leaks.
fn keep_blocks_of_header(builder: &Builder) {
    for name in ["malloc", "calloc"] {
        // That which lets an allocation fail makes the program's own blocks.
        let is_helper = |caller: &str| caller.strip_prefix("slalom_").is_some_and(|it| it != name);
        for call in builder.module.function(name).into_iter().flat_map(Value::calls) {
            if let Some(next) = call.next().filter(|_| is_helper(&call.block().function().name())) {
                builder.before(next).run("__slalom_keep_block", &[call]);
            }
        }
    }
}
