//! What is a finding without any flag that asks for it.

use crate::support::Desk;
use crate::{assert_covered, assert_finds};

#[test]
fn a_fuzzer_entry_is_held_to_what_libfuzzer_reports() {
    let desk = Desk::with(include_str!("programs/entry.c"));
    let seeds = ["o.", "u.", "l.", "r.", "s.", "x.", "a.", "g.", "w."];
    let expected = [
        ("heap-buffer-overflow", "terminate_copy"),
        ("SIGSEGV", "drop_title"),
        ("memory-leak", "lose_list"),
        ("allocation-size-too-big", "reserve"),
        ("exit", "give_up"),
        ("abort", "assume_abort_if_not"),
        ("SIGSEGV", "greet"),
        ("overwrites-const-input", "LLVMFuzzerTestOneInput"),
    ];
    assert_finds(&desk, &seeds, "--max-executions 100", &expected);
}

#[test]
fn a_handled_crash_a_childs_crash_and_any_fatal_signal_are_findings() {
    let desk = Desk::with(include_str!("programs/tool.c"));
    let flags = "--input stdin --sanitize none --max-executions 50";
    let expected = [("SIGFPE", "share"), ("SIGSEGV", "convert"), ("SIGPIPE", "tell_nobody")];
    assert_finds(&desk, &["h", "c", "p", "x"], flags, &expected);
}

#[test]
fn full_coverage_does_not_end_the_search() {
    // A run that needs a new process costs many steps, so this passes the least that a search lasts.
    let desk = Desk::with(
        "#include <unistd.h>
         int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {
           alarm(1000);
           if (size == 0) return -1;
           return 0;
         }",
    );
    desk.slalom(0, "run p.c --sanitize none --max-executions 4000");
    assert_covered(&desk);
    let summary = desk.summary();
    assert_eq!(summary["stop_reason"], "executions");
    assert_eq!(summary["executions"], 4000);
}

#[test]
fn probes_and_libcs_own_blocks_are_no_findings_and_a_name_excuses_nothing() {
    let desk = Desk::with(
        "#include <assert.h>\n#include <setjmp.h>\n#include <signal.h>\n#include <stdio.h>
         #include <stdlib.h>\n#include <string.h>
         static sigjmp_buf back;
         static void recover(int signal) { siglongjmp(back, 1); }
         static void leave(int signal) { _Exit(3); }
         static void reach_error(void) { abort(); }
         static void named(int byte) { if (byte == 'n') reach_error(); }
         static void handled(int byte) { signal(SIGABRT, leave); assert(byte != 'h'); }
         int main(void) {
           signal(SIGILL, recover);
           if (!sigsetjmp(back, 1)) __builtin_trap();
           int byte = getchar();
           strerror(5000), named(byte), handled(byte);
           return 2;
         }",
    );
    let flags = "--input stdin --sanitize address,leak --max-executions 20";
    assert_finds(&desk, &["n", "h"], flags, &[("abort", "reach_error"), ("assertion", "handled")]);
}
