//! Harnesses and corpora that were made for libFuzzer and AFL++.

use crate::support::Desk;

/// Has eight branches in a build for fuzzing, and declines comments.
const ENTRY: &str = "#include <stddef.h>
static volatile int kind;
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
#ifndef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#error
#endif
  if (size < 2) return 0;
  if (data[1] == 'x') kind = 1;
  if (data[1] == 'y') kind = 2;
  if (data[0] == '#') return -1;
  return 7;
}
";

const PERSISTENT: &str = r#"#include <string.h>
__AFL_FUZZ_INIT();
int main(void) {
  int found = 0;
  __AFL_INIT();
  unsigned char *text = __AFL_FUZZ_TESTCASE_BUF;
  while (__AFL_LOOP(1000))
    if (__AFL_FUZZ_TESTCASE_LEN > 2 && text[2] == 'k') found = __AFL_FUZZ_TESTCASE_LEN > 2;
  return found;
}
"#;

fn contents(desk: &Desk, folder: &str) -> Vec<Vec<u8>> {
    let read = |name| std::fs::read(desk.path(folder).join(name)).unwrap();
    let mut all: Vec<_> = desk.names(folder).into_iter().map(read).collect();
    all.sort();
    all
}

#[test]
fn a_libfuzzer_command_runs_and_declined_inputs_stay_out_of_the_corpus() {
    let desk = Desk::with(ENTRY);
    desk.write("corpus/a", "#x");
    desk.covers("p.c corpus -max_len=9 -len_control=0 --sanitize none", 8).has("no effect");
    let config = &desk.summary()["config"];
    assert_eq!((&config["max_length"], &config["seeds"][0]), (&9.into(), &"corpus".into()));
    assert_eq!(contents(&desk, "corpus"), [b"#x"]);
    let kept = contents(&desk, "slalom-out/corpus");
    assert!(kept.iter().all(|input| input.len() < 2 || input[0] != b'#'), "{kept:?}");
    assert!(kept.iter().any(|input| input.get(1) == Some(&b'x')), "{kept:?}");
    desk.passes_exported();
}

#[test]
fn a_merge_keeps_the_coverage_and_changes_no_folder() {
    let desk = Desk::with(ENTRY);
    for (name, input) in [("old/1", "axe"), ("old/2", "ax"), ("new/1", "ayes"), ("new/2", "#y")] {
        desk.write(name, input);
    }
    desk.slalom(0, "merge p.c old new --out small").has("2 of 4 inputs").has("6 of 8 branches");
    assert_eq!(contents(&desk, "small"), [&b"ax"[..], b"ayes"]);
    desk.slalom(2, "merge p.c old new --out old").has("old exists");
    assert_eq!(contents(&desk, "old"), [&b"ax"[..], b"axe"]);
}

#[test]
fn a_persistent_harness_reads_standard_input_once() {
    let desk = Desk::with(PERSISTENT);
    desk.covers("p.c --sanitize none", 6);
    desk.passes_exported();
}
