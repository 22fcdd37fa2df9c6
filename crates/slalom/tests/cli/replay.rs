//! `slalom replay` and `slalom trace`.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Desk, GATE, task, testcase};

fn desk_with_suite() -> Desk {
    let desk = Desk::with(GATE);
    desk.write("suite/a.xml", testcase(&["1234"]));
    desk.write("suite/b.xml", testcase(&["-77"]));
    desk.write("suite/c.xml", testcase(&[]));
    desk
}

#[test]
fn replay_shows_each_ending_and_the_coverage() {
    let desk = desk_with_suite();
    desk.write("t.yml", task("p.c", "ILP32"));
    for program in ["p.c", "p.c --m32", "t.yml"] {
        desk.slalom(0, &format!("replay {program} suite"))
            .has("a.xml: called reach_error and returned from main\n")
            .has("b.xml: died of SIGSEGV after p.c:6:")
            .has("c.xml: ran out of values\n")
            .has("3 tests: 5 of 6 branches (83.3%)\n");
    }
    desk.slalom(0, "replay p.c suite/b.xml").has("1 test: 2 of 6 branches");
}

#[test]
fn replay_lists_the_branches_as_json() {
    let printed = desk_with_suite().slalom(0, "replay p.c suite --json");
    let replay: Value = printed.stdout.parse().unwrap();
    let branches = replay["branches"].as_array().unwrap().iter();
    let missed: Vec<_> = branches.filter(|branch| branch["covered"] == false).collect();
    let expected =
        json!({"file": "p.c", "line": 7, "column": 9, "direction": true, "covered": false});
    assert_eq!(missed, [&expected]);
    assert_eq!(replay["tests"][1]["ending"], "SIGSEGV");
}

#[test]
fn replay_shows_the_programs_output_on_request() {
    let desk = Desk::with("#include <stdio.h>\nint main(void) { printf(\"n=%d\\n\", N); }\n");
    desk.write("t.xml", testcase(&[]));
    assert!(!desk.slalom(0, "replay p.c t.xml -- -DN=5").stdout.contains("n=5"));
    desk.slalom(0, "replay p.c t.xml --show-output -- -DN=5").has("n=5\nt.xml: returned");
}

#[test]
fn replay_ends_an_endless_test() {
    let desk = Desk::with("int main(void) { for (;;) {} }\n");
    desk.write("t.xml", testcase(&[]));
    desk.slalom(0, "replay p.c t.xml --max-steps 1M").has("hit the limit on steps");
}

#[test]
fn a_kept_binary_crashes_on_the_test_that_the_hint_names() {
    let desk = desk_with_suite();
    for _ in 0..2 {
        desk.slalom(0, "replay p.c suite --keep-binary debug").has("SLALOM_TEST=suite/b.xml gdb");
    }
    let mut debug = Command::new(desk.path("debug"));
    let status = debug.current_dir(desk.path("")).env("SLALOM_TEST", "suite/b.xml").status();
    assert_eq!(status.unwrap().signal(), Some(libc::SIGSEGV));
}

#[test]
fn a_kept_binary_gets_a_raw_input_as_a_test_that_it_can_read() {
    let desk = Desk::with("#include <stdio.h>\nint main(void) { return getchar(); }\n");
    desk.write("raw", "*");
    desk.slalom(0, "replay p.c raw --input stdin --keep-binary debug")
        .has("TEST=debug.test.xml gdb");
    let mut debug = Command::new(desk.path("debug"));
    desk.expect(42, debug.current_dir(desk.path("")).env("SLALOM_TEST", "debug.test.xml"));
}

#[test]
fn trace_shows_reads_and_comparisons_by_their_types() {
    let desk = Desk::with(
        "int __VERIFIER_nondet_int(void);
double __VERIFIER_nondet_double(void);
int main(void) {
  int x = __VERIFIER_nondet_int(), *p = 0;
  if (x < 3) x--;
  if ((unsigned)x < 3u) x--;
  if (p != 0) x--;
  if (__VERIFIER_nondet_double() >= 0.5) x--; /* \x1b[2J */
  return x;
}
",
    );
    desk.write("t.xml", testcase(&["-1", "2.5", "9"]));
    let printed = desk.slalom(0, "trace p.c t.xml");
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(
        printed.stdout.lines().map(words).collect::<Vec<_>>(),
        [
            "p.c:4:11 read int32 -1 int x = __VERIFIER_nondet_int(), *p = 0;",
            "p.c:5:9 -1 < 3 is true if (x < 3) x--;",
            "p.c:6:19 4294967294 < 3 is false if ((unsigned)x < 3u) x--;",
            "p.c:7:9 NULL != NULL is false if (p != 0) x--;",
            r"p.c:8:7 read double 2.5 if (__VERIFIER_nondet_double() >= 0.5) x--; /* \u{1b}[2J */",
            r"p.c:8:34 2.5 >= 0.5 is true if (__VERIFIER_nondet_double() >= 0.5) x--; /* \u{1b}[2J */",
            "The program read 2 of 3 values and returned from main.",
        ]
    );
    desk.slalom(0, "trace p.c t.xml --max-trace 2").has("more steps; --max-trace shows more");
}

#[test]
fn names_are_shown_with_their_control_characters_escaped() {
    let desk = Desk::with(GATE);
    desk.write("suite/\x1b[2J\n.xml", testcase(&["1"]));
    desk.slalom(0, "replay p.c suite").has(r"\u{1b}[2J\n.xml: returned");
}
