//! Real code means what it means in a plain build.

use crate::support::Desk;
use crate::{assert_covered, assert_finds};

#[test]
fn aliases_ifuncs_printf_and_sleeping_work() {
    let desk = Desk::with(include_str!("programs/unusual.c"));
    let expected = ["aliased", "resolved", "printed", "slept"].map(|function| ("SIGILL", function));
    assert_finds(&desk, &["a", "i", "p", "s"], "--max-executions 50", &expected);
}

#[test]
fn the_c_library_uses_the_programs_allocator() {
    let desk = Desk::with(include_str!("programs/allocator.c"));
    assert_finds(&desk, &["word"], "--input stdin --max-executions 200", &[]);
}

#[test]
fn fwrapv_defines_signed_overflow() {
    let desk = Desk::with(
        "static int scale(int sample) { return sample * 0x7000000; }
         int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {
           if (size > 0) scale(data[0]);
           return 0;
         }",
    );
    assert_finds(&desk, &["z"], "--max-executions 50", &[("signed-integer-overflow", "scale")]);
    assert_finds(&desk, &["z"], "--max-executions 50 -- -fwrapv", &[]);
    assert_covered(&desk);
}

#[test]
fn a_function_that_nothing_defines_is_a_link_error() {
    for (source, flags) in [
        ("int LLVMFuzzerTestOneInput(const char *data, long size) { return decode(size); }", ""),
        ("int getchar(void); int main(void) { return decode(getchar()); }", "--input stdin"),
    ] {
        let desk = Desk::with(&format!("int decode(long);\n{source}"));
        desk.slalom(3, &format!("run p.c --max-executions 50 {flags}")).has("decode");
    }
}
