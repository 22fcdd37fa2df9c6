//! `--seeds`, `--dict` and `corpus/`.

use std::fs;

use crate::support::{Desk, GATE};

/// Only the bytes `swordfish` reach the error, and nothing leads a search to them.
const PASSWORD: &str = "#include <stddef.h>
void reach_error(void) {}
static unsigned mix(const unsigned char *text) {
  unsigned x = 0;
  for (int i = 0; i < 9; i++) { x = (x ^ text[i]) * 0x9e3779b1u; x ^= x >> 15; }
  return x;
}
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
  if (size < 9) return 0;
  unsigned x = mix(data) - 0x154c1dccu;
  if (((x | -x) >> 31) == 0) reach_error();
  return 0;
}
";

#[test]
fn raw_seeds_become_tests_and_raw_files_again() {
    let desk = Desk::with(PASSWORD);
    desk.write("corpus/a", "swordfish and chips");
    desk.write("corpus/b.xml", "<not <xml at all");
    desk.write("corpus/c", "");
    let summary = desk.search("--seeds corpus --max-length 12 --disable solver --sanitize none");
    assert_eq!(summary["error_reached"], true);
    let warning = "2 inputs had to be cut to 12 bytes: raise --max-length to 19 to keep every byte";
    assert_eq!(summary["warnings"], serde_json::json!([warning]));

    let raw = desk.names("slalom-out/corpus");
    let tests = desk.tests().into_iter().map(|(name, _)| name.replace(".xml", ""));
    assert_eq!(raw, tests.collect());
    let bytes = |name| fs::read(desk.path("slalom-out/corpus").join(name)).unwrap();
    assert!(raw.iter().any(|name| bytes(name) == b"swordfish an"));
    assert_eq!(
        desk.search("--force --sanitize none --seeds slalom-out/corpus")["error_reached"],
        true
    );
}

#[test]
fn a_dictionarys_words_are_tried() {
    let desk = Desk::with(PASSWORD);
    desk.write("a.dict", "\u{feff}# fish\r\nfirst=\"herring\"\r\n");
    desk.write("b.dict", "second@1=\"sword\\x66ish\"");
    let flags = "--force --sanitize none --disable solver --dict a.dict";
    assert_eq!(desk.search(flags)["error_reached"], false);
    assert_eq!(desk.search(&format!("{flags} --dict b.dict"))["error_reached"], true);
}

#[test]
fn mistakes_are_named_and_cost_no_results() {
    let desk = Desk::with(GATE);
    desk.search("");
    let tests = desk.tests();
    desk.write("corpus/a", "abc");
    desk.write("bad.dict", "\"a\"\nb\n");
    desk.slalom(2, "run p.c --force --seeds corpus").has("no stream to take raw files");
    desk.slalom(2, "run p.c --force --dict missing.dict").has("missing.dict");
    assert_eq!(desk.tests(), tests);
    desk.slalom(0, "run p.c --force --max-executions 100 --dict bad.dict").has("bad.dict:2");
}
