//! What is a finding and what is not, and how findings are grouped and minimised.

use crate::support::{Desk, testcase};
use crate::{check_marks, findings, reproduce};

const LIMITS: &str = "--max-steps 2000000 --run-timeout 100ms";

#[test]
fn crashes_and_hangs_need_no_sanitizer() {
    for model in ["", "--m32"] {
        let desk = Desk::with(include_str!("programs/endings.c"));
        desk.search(&format!("{LIMITS} {model} --sanitize none"));
        check_marks(&desk, "p.c");
        let all = findings(&desk);
        let find =
            |text: &str| all.iter().find(|one| one["source"].as_str().unwrap().contains(text));
        assert_eq!(find("x < 1000").unwrap()["input"], "1, 1000");
        assert_eq!(find("x > -70").unwrap()["input"], "2, -70");
        assert_eq!(find("x > -70").unwrap()["message"], "`x > -70` does not hold");
        assert!(find("free(").unwrap()["message"].as_str().unwrap().contains("double free"));
        reproduce(&desk, find(if model.is_empty() { "do {" } else { "pause" }).unwrap());
    }
}

#[test]
fn one_bug_does_not_hide_the_next_and_a_seed_gives_the_same_findings() {
    let desk = Desk::with(include_str!("programs/shadowed.c"));
    let summary = desk.search("--sanitize address,undefined");
    check_marks(&desk, "p.c");
    assert_eq!(summary["stop_reason"], "executions");
    assert_eq!(
        desk.search("--sanitize address,undefined --force")["findings"],
        summary["findings"]
    );
}

#[test]
fn the_competitions_ways_to_end_are_no_findings() {
    let desk = Desk::with(
        "#include <assert.h>\n#include <stdlib.h>\nextern int __VERIFIER_nondet_int(void);
void reach_error(void) { assert(0); }
int main(void) {
  int x = __VERIFIER_nondet_int();
  if (x < 0) abort();
  if (x == 5) reach_error();
  assert(x != 6); /* BUG: assertion */
}",
    );
    assert_eq!(desk.search("")["crashes"].as_array().unwrap().len(), 3);
    check_marks(&desk, "p.c");
}

#[test]
fn a_seed_that_crashes_is_minimised_and_the_search_goes_on() {
    let desk = Desk::with(
        "#include <stdlib.h>\n#include <string.h>
int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  unsigned hash = 0;
  for (size_t i = 0; i < size; i++) {
    if (data[i] == '\\x1b') hash = hash * 3 + 1;
    if (i + 4 <= size && !memcmp(data + i, \"boom\", 4) && hash) abort(); /* BUG: abort */
  }
  return 0;
}",
    );
    desk.write("seeds/long", format!("{0}\x1b{0}boom{0}", "some text ".repeat(40)));
    let printed = desk.slalom(0, "run p.c --seeds seeds --max-executions 300");
    printed.has(r#"Input      "\x1bboom""#).has("slalom report slalom-out");
    check_marks(&desk, "p.c");
    let raw = format!("slalom-out/findings/{}.bin", findings(&desk)[0]["id"].as_str().unwrap());
    assert_eq!(desk.read(&raw), "\x1bboom");
    desk.slalom(0, &format!("replay p.c {raw}")).has("abort at p.c:7");
}

#[test]
fn the_classic_strategy_passes_its_tests_to_the_sanitizer() {
    let desk = Desk::with(
        "#include <stdlib.h>\nextern int __VERIFIER_nondet_int(void);
int main(void) {
  char *block = malloc(4);
  if (__VERIFIER_nondet_int() == 4321) block[4] = 1; /* BUG: heap-buffer-overflow */
}",
    );
    desk.search("--strategy classic --sanitize address");
    check_marks(&desk, "p.c");
    desk.write("fine.xml", testcase(&["4320"]));
    assert!(!desk.slalom(0, "replay p.c fine.xml --sanitize address").stdout.contains("Finding"));
}

#[test]
fn a_hang_in_a_call_that_blocks_is_minimised() {
    let desk = Desk::with(
        "#include <string.h>\n#include <unistd.h>
int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  if (memmem(data, size, \"wait\", 4)) pause();
  return 0;
}",
    );
    desk.write("seeds/long", format!("{0}wait{0}", "some text ".repeat(9)));
    desk.slalom(0, &format!("run p.c -D_GNU_SOURCE --seeds seeds --max-executions 5 {LIMITS}"));
    assert_eq!(findings(&desk)[0]["input"], "\"wait\"");
}
