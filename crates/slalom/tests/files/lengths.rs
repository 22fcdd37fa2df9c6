//! `--max-length`, and the inputs that raise it.

use crate::support::Desk;

/// Only an input of 5,000 bytes shows the bug.
const TRAILER: &str = "#include <stdint.h>\n#include <stdlib.h>
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 5000 && data[4999] == 'z') abort();
  return 0;
}";

#[test]
fn the_longest_input_raises_the_limit() {
    let desk = Desk::with(TRAILER);
    desk.write("seeds/long", "z".repeat(5000));
    for flags in ["--seeds seeds", "--resume"] {
        desk.slalom(0, &format!("run p.c --sanitize none --max-executions 5 {flags}"));
        let summary = desk.summary();
        assert_eq!(summary["config"]["max_length"], 5000, "{flags}");
        assert_eq!(summary["findings"][0]["kind"], "abort", "{flags}");
    }
    let summary = desk.summary();
    let command = summary["findings"][0]["command"].as_str().unwrap();
    desk.slalom(0, command.strip_prefix("slalom ").unwrap()).has("abort at p.c:4");
    desk.slalom(0, "trace p.c seeds/long").has("5000 bytes");
}

#[test]
fn a_limit_that_is_given_holds_and_may_have_a_unit() {
    let desk = Desk::with(TRAILER);
    desk.write("long", "z".repeat(5000));
    desk.slalom(0, "run p.c --sanitize none --max-executions 5 --seeds long --max-length 4K")
        .has("cut to 4096 bytes: raise --max-length to 5000");
    desk.slalom(2, "run p.c --max-length 2M").has("from 1 to 1M");
}

#[test]
fn no_input_raises_the_limit_past_its_most() {
    let desk = Desk::with(TRAILER);
    desk.write("huge", "z".repeat((1 << 20) + 1));
    desk.slalom(0, "replay p.c huge --sanitize none").has("cut to 1048576 bytes: that is the most");
}

#[test]
fn each_seed_that_outlasts_the_trace_is_mutated() {
    let desk = Desk::with(
        "#include <stddef.h>
         void reach_error(void) {}
         int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
           if (size != 9) return 0;
           unsigned hash = 0;
           for (volatile int i = 0; i < 20000; i++) hash = hash * 31 + data[i % 8];
           static unsigned wanted;
           for (int i = 0; i < 20000; i++) wanted = (i ? wanted : 0) * 31 + \"seedtwo!\"[i % 8];
           if (hash == wanted && data[8] == 'Z') reach_error();
           return 0;
         }",
    );
    desk.write("seeds/1", "seedone!a");
    desk.write("seeds/2", "seedtwo!a");
    let flags = "--goal error --sanitize none --solver none --max-executions 2000";
    desk.slalom(0, &format!("run p.c --seeds seeds {flags}"));
    assert_eq!(desk.summary()["error_reached"], true);
}
