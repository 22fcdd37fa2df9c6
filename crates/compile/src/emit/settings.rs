//! Tells the runtime what kind of build it is in: `struct slalom_settings`.

use slalom_model::Kind;

use super::externals;
use crate::ir::Module;
use crate::prepare::Prepared;
use crate::{Streams, Variant};

/// The functions that register something to run at exit.
const AT_EXIT: [&str; 5] =
    ["atexit", "on_exit", "__cxa_atexit", "__cxa_thread_atexit", "__cxa_thread_atexit_impl"];

/// The twin of `enum slalom_flag`, by the number of each bit.
enum Flag {
    Fast,
    Sanitized,
    Standalone,
    Task,
    ReportsHuge,
    ReportsLeaks,
    ExitHandlers,
    SetupTakesInput,
    Counters,
}

/// Defines the settings of a build with this many segments or counters, and picks its allocator.
pub fn define(module: &Module, prepared: &Prepared, variant: Variant, segments: usize) {
    let (replay, is_fast) = (variant.replay(), variant.can_be_optimised());
    let flags = [
        (Flag::Fast, is_fast),
        (Flag::Sanitized, replay.sanitizers.any()),
        (Flag::Standalone, replay.standalone),
        (Flag::Task, prepared.kind == Kind::Task),
        (Flag::ReportsHuge, prepared.kind == Kind::Program),
        (Flag::ReportsLeaks, replay.sanitizers.leak),
        (Flag::ExitHandlers, AT_EXIT.iter().any(|name| module.function(name).is_some())),
        (Flag::SetupTakesInput, prepared.setup_takes_input),
        (Flag::Counters, variant == Variant::Counters),
    ];
    let flags: u32 = flags.into_iter().map(|(flag, is_set)| u32::from(is_set) << flag as u32).sum();
    let streams: u32 = prepared.entry.0.iter().map(|&stream| 1 << stream as u32).sum();
    let Streams { arguments, environment, file_name, .. } = &prepared.streams;
    let file_name = [file_name.clone().unwrap_or_default().into()];
    let lists = [arguments, environment, &file_name[..]].map(|words| {
        let bytes = words.iter().flat_map(|word| word.as_encoded_bytes().iter().chain(&[0]));
        Vec::from_iter(bytes.map(|byte| format!(".byte {byte}\n")))
    });
    module.append_assembly(&format!(
        ".pushsection .rodata\n.balign 4\n.globl __slalom_settings\n__slalom_settings:\n\
         .long {flags}, {streams}, {segments}, {}, {}\n{}.popsection\n",
        lists[0].len(),
        lists[1].len(),
        lists.concat().concat()
    ));
    if prepared.has_cxx && !is_fast && !replay.standalone {
        externals::export_throw(module);
    }
    if is_fast || prepared.has_own_allocator {
        externals::export_allocator(module, prepared.has_own_allocator);
    }
}
