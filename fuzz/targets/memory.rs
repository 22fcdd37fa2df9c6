//! Shared memory: nothing that a target leaves there may make its reader panic or hang.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    slalom_exec::read_shared_memory(bytes);
});
