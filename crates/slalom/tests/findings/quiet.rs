//! Bugs that add no coverage, which only the sanitizer stage's own inputs show.

use std::fs;

use crate::support::{Desk, in_repository};
use crate::{check_marks, findings};

#[test]
fn tests_that_crash_do_not_keep_others_from_their_sweep() {
    let desk = Desk::with(
        "#include <stdlib.h>\n#include <string.h>
int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  if (size < 4) return 0;
  if (data[0] == 'a') abort(); /* BUG: abort */
  if (data[0] == 's') return strlen(data) & 1; /* BUG: heap-buffer-overflow */
  if (data[0] == 'm') return (data[1] & 127) * 20000000; /* BUG: signed-integer-overflow */
  return 0;
}",
    );
    desk.search("--sanitize address,undefined");
    check_marks(&desk, "p.c");
}

#[test]
fn text_that_only_the_library_reads_becomes_a_large_number() {
    let desk = Desk::with(
        "#include <stdlib.h>\n#include <string.h>
int main(int count, char **words) {
  if (count < 3 || strcmp(words[1], \"--seconds\")) return 1;
  return atoi(words[2]) * 1000; /* BUG: signed-integer-overflow */
}",
    );
    desk.slalom(0, "run p.c --input argv --sanitize undefined --max-executions 20000");
    check_marks(&desk, "p.c");
}

#[test]
fn the_range_example_overflows_with_two_numbers_that_no_test_has() {
    let desk = Desk::with(&fs::read_to_string(in_repository("examples/range.c")).unwrap());
    for seed in 0..4 {
        let flags = format!("--function range_length --max-executions 20K --seed {seed} --force");
        desk.slalom(0, &format!("run p.c {flags} --disable mutants"));
        let [only] = &findings(&desk)[..] else { panic!("seed {seed}: {:#?}", findings(&desk)) };
        assert_eq!(only["kind"], "signed-integer-overflow");
    }
}

#[test]
fn numbers_in_text_become_extreme_together_whatever_reads_them() {
    let desk = Desk::with(
        r#"#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static int digits(const char **text) {
  unsigned value = 0;
  while (**text >= '0' && **text <= '9') value = 10 * value + (*(*text)++ - '0');
  return value & 0x7fffffff;
}
long parse(const char *text) {
  char *end;
  int a = 0, b = 0;
  switch (*text++) {
  case 'l':
    a = digits(&text);
    if (*text++ != 'x') return 0;
    return a * digits(&text); /* BUG: signed-integer-overflow */
  case 's':
    if (sscanf(text, "%d,%d", &a, &b) != 2 || b == 0) return 0;
    return a / b; /* BUG: signed-integer-overflow */
  case 'a':
    if (!(end = strchr(text, ':'))) return 0;
    return atol(text) + atol(end + 1); /* BUG: signed-integer-overflow */
  case 'k':
    a = strtol(text, &end, 10);
    if (strcmp(end, "kB")) return 0;
    return a * 1000; /* BUG: signed-integer-overflow */
  }
  return 0;
}"#,
    );
    let flags = "--sanitize undefined --max-executions 200K --disable mutants";
    desk.slalom(0, &format!("run p.c --function parse {flags}"));
    check_marks(&desk, "p.c");
}

#[test]
fn the_examples_overflows_are_found_early() {
    for (file, flags, function) in [
        ("examples/url.c", "--function url_decode --max-executions 3000", "url_decode"),
        ("examples/ring.c", "--max-executions 60000", "ring_write"),
    ] {
        let desk = Desk::with(&fs::read_to_string(in_repository(file)).unwrap());
        desk.slalom(0, &format!("run p.c --sanitize address {flags}"));
        let [only] = &findings(&desk)[..] else { panic!("{:#?}", findings(&desk)) };
        assert!(only["kind"] == "heap-buffer-overflow" && only["function"] == function, "{only}");
    }
}
