//! The replay builds whose code differs from the plan's: with sanitizers, and for a debugger. Their
//! only events are their reads, at the sites of
//! [`Program::with_reads_alone`](slalom_model::Program::with_reads_alone).

use inkwell::llvm_sys::support::LLVMParseCommandLineOptions;
use slalom_model::Outcome;

use super::log::{Globals, Log};
use super::watch::{self, Watch};
use super::{alignment, externals, settings};
use crate::ir::{Builder, Module};
use crate::plan::Cfg;
use crate::prepare::Prepared;
use crate::{Error, Replay, Sanitizers, Variant};

/// Instruments the module in place, and generates its code. This sets options for the whole of
/// LLVM, so it runs in a fork.
pub fn object_without_sites(
    module: &Module,
    prepared: &Prepared,
    replay: Replay,
) -> Result<Vec<u8>, Error> {
    let builder = Builder::new(module);
    externals::redirect(module, &[slalom_runtime::HOOK]);
    settings::define(module, prepared, Variant::Replay(replay), 0);
    for (&call, &ty) in &prepared.reads {
        call.set_operand(0, builder.u32(Outcome::new(ty as u32, false).0));
    }
    alignment::simplify(&builder);
    if !replay.standalone {
        count_steps(&builder, prepared);
    }
    externals::restore_exceptions(module);
    sanitize(module, replay.sanitizers)?;
    if cfg!(debug_assertions) {
        module.verify()?;
    }
    module.object(false)
}

/// Takes a step at each function's entry, at each loop's head and at each read.
fn count_steps(builder: &Builder, prepared: &Prepared) {
    let globals = Globals::new(builder.module);
    for function in builder.module.definitions() {
        let cfg = Cfg::new(function);
        let heads = cfg.blocks.iter().zip(watch::of_blocks(&cfg));
        let heads = heads.filter_map(|(block, watch)| Some((block.start(), watch?)));
        let reads = function.instructions().filter(|one| prepared.reads.contains_key(one));
        let places: Vec<_> =
            heads.chain(reads.map(|one| (one, Watch::outside_loops(one)))).collect();
        watch::mark_returns(builder, function);
        for (place, watch) in places {
            Log::new(builder, &globals, None, false, place).take_step(place, watch);
        }
    }
}

fn sanitize(module: &Module, sanitizers: Sanitizers) -> Result<(), Error> {
    // Checks as calls take much less time to build, and let the runtime see a bad access before
    // AddressSanitizer spends time on its report.
    let words = [
        c"slalom",
        c"-asan-recover",
        c"-asan-use-after-scope",
        c"-asan-use-stack-safety=0",
        c"-asan-instrumentation-with-call-threshold=0",
        c"-asan-memory-access-callback-prefix=__slalom_asan_",
    ]
    .map(|word| word.as_ptr());
    // SAFETY: the list holds that many C strings, and this process has one thread.
    unsafe { LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), c"".as_ptr()) };
    if sanitizers.address {
        module.run_passes("asan")?;
    }
    if sanitizers.memory {
        module.run_passes("msan")?;
    }
    Ok(())
}
