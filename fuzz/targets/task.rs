//! Task files: no bytes may make their reader panic or hang.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    slalom_output::fuzzing::task(bytes);
});
