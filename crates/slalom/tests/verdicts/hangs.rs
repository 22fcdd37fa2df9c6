//! A hang is a run that does not end, and the set-up is no part of a run.

use serde_json::json;

use crate::assert_finds;
use crate::support::Desk;

/// With this much time, no verdict depends on how busy the machine is.
const FLAGS: &str = "--sanitize none --max-steps 100K --run-timeout 60s";

#[test]
fn a_cycle_is_a_hang_and_a_long_loop_is_not() {
    let desk = Desk::with(
        "static void count_down(void) { for (volatile int left = 3000000; left > 0;) left--; }
         static void follow_links(void) {
           static const int target[] = {2, 0, 1, -1};
           __builtin_free(__builtin_malloc(9));
           for (int link = 0; link >= 0;) link = target[link];
         }
         int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {
           if (size == 1 && data[0] == 'c') count_down();
           if (size == 1 && data[0] == 'f') follow_links();
           return 0;
         }",
    );
    let flags = format!("{FLAGS} --max-executions 20");
    assert_finds(&desk, &["c", "f"], &flags, &[("hang", "follow_links")]).has("never ends");
}

#[test]
fn a_long_set_up_is_not_held_to_the_limits_of_a_run() {
    let desk = Desk::with(
        "static unsigned table[256];
         static void stir(void) { for (unsigned i = 0; i < 1 << 20; i++) table[i % 256] += i; }
         __attribute__((constructor)) static void construct(void) { stir(); }
         int LLVMFuzzerInitialize(int *count, char ***words) { return stir(), 0; }
         int LLVMFuzzerTestOneInput(const unsigned char *data, unsigned long size) {
           if (size > 0 && table[data[0]] - table[0] == 2 * 4096 * 'k') __builtin_trap();
           return 0;
         }",
    );
    let flags = format!("{FLAGS} --max-executions 5000");
    assert_finds(&desk, &[], &flags, &[("SIGILL", "LLVMFuzzerTestOneInput")]);
    assert_eq!(desk.summary()["limits_hit"], json!({}));
}

#[test]
fn allocating_without_end_is_a_finding() {
    let desk = Desk::with(
        "#include <stdlib.h>
         #include <string.h>
         static void hoard(void) { for (;;) memset(malloc(1 << 16), 1, 1 << 16); }
         int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {
           if (size > 0 && *data == 'h') hoard();
           return 0;
         }",
    );
    let flags = format!("{FLAGS} --max-memory 32M --max-executions 5");
    assert_finds(&desk, &["h"], &flags, &[("out-of-memory", "hoard")]);
}

#[test]
fn a_loop_that_sleeps_for_ever_is_a_hang() {
    let desk = Desk::with(
        "#include <stdio.h>\n#include <unistd.h>
         static void await(void) { while (access(\"ready\", F_OK)) usleep(500); }
         int main(void) { if (getchar() == 'w') await(); }",
    );
    let flags = "--input stdin --sanitize none --max-steps 100K --run-timeout 100ms";
    assert_finds(&desk, &["w"], &format!("{flags} --max-executions 20"), &[("hang", "await")]);
}
