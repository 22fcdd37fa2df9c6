//! The files that `slalom report` reads and writes.

use std::fs;
use std::process::Command;

use crate::support::{Desk, GATE};
use crate::{STATES, content};

/// Checks that `lcov` and `genhtml` take the LCOV file, and gives the summary.
#[track_caller]
fn summarise(desk: &Desk) -> String {
    let run = |tool: &str, words: &str| {
        let mut command = Command::new(tool);
        let output = command.args(words.split(' ')).current_dir(desk.path("slalom-out")).output();
        let output = output.expect("install the package lcov");
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "{text}");
        text
    };
    run("genhtml", "--branch-coverage -o ../pages coverage.lcov");
    run("lcov", "--rc lcov_branch_coverage=1 --summary coverage.lcov")
}

#[test]
fn lcov_counts_the_tests_that_run_each_statement_and_function() {
    // Each number is that of the inputs `a`, `b` and `c` that run the line.
    let source = "#include <stdio.h>
#include <stdlib.h>
static int twice(int x) { // 1
  return 2 * x; // 1
}
static int never(int x) { return 3 * x; } // 0
int unused(int x) { // 0
  return x; // 0
}
static void quit(int status) { // 1
  exit(status); // 1
}
static int early(int c) { // 3
  if (c != 'a') // 3
    return 1; // 2
  return 7; // 1
}
int (*table[])(int) = {twice, never};
int main(void) { // 3
  int c = getchar(), sum = early(c); // 3
  switch (c) { // 3
  case 'a':
    sum += table[0](c); // 1
    break; // 1
  case 'b':
    quit(3); // 1
    sum++; // 0
  }
  return sum; // 2
}
";
    let desk = Desk::with(source);
    ["a", "b", "c"].iter().for_each(|seed| desk.write(&format!("seeds/{seed}"), seed));
    desk.search("--sanitize none --input stdin --seeds seeds");
    desk.slalom(0, "report");
    let lcov = desk.read("slalom-out/coverage.lcov");
    let records = |start| Vec::from_iter(lcov.lines().filter_map(|line| line.strip_prefix(start)));
    let marked =
        |(number, line): (u32, &str)| Some(format!("{number},{}", line.split_once("// ")?.1));
    assert_eq!(records("DA:"), Vec::from_iter((1..).zip(source.lines()).filter_map(marked)));
    assert_eq!(records("FNDA:"), ["1,twice", "0,never", "0,unused", "1,quit", "3,early", "3,main"]);
    assert!(summarise(&desk).contains("(4 of 6 functions)"));
}

#[test]
fn lcov_tells_a_branch_that_is_not_taken_from_one_that_is_not_reached() {
    let desk = Desk::with(STATES);
    desk.search("--sanitize none");
    desk.slalom(0, "report slalom-out")
        .has("slalom-out/report.html")
        .has("slalom-out/coverage.lcov");
    let lcov = desk.read("slalom-out/coverage.lcov");
    let path = desk.path("p.c").canonicalize().unwrap();
    assert!(lcov.starts_with(&format!("TN:slalom\nSF:{}\n", path.display())), "{lcov}");
    assert_eq!(
        Vec::from_iter(lcov.lines().filter_map(|line| line.strip_prefix("BRDA:"))).join(" "),
        "4,0,0,1 4,0,1,1 5,0,0,- 5,0,1,- 8,0,0,0 8,0,1,1 11,0,0,- 11,0,1,- 13,0,0,0 13,0,1,1 \
         14,0,0,1 14,0,1,0 14,0,2,0"
    );
    assert!(summarise(&desk).contains("(5 of 13 branches)"));
}

#[test]
fn the_page_shows_the_source_as_it_was_and_needs_no_compiler() {
    let desk = Desk::with(GATE);
    desk.search("--sanitize none");
    desk.write("p.c", "int main(void) {}\n");
    desk.expect(0, desk.command("report").env("PATH", "")).has("p.c has changed");
    assert_eq!(content(&desk)["files"][0]["text"], GATE);
}

#[test]
fn lines_of_files_that_cannot_be_read_are_shown_in_the_compiled_text() {
    let desk = Desk::with(
        "extern int __VERIFIER_nondet_int(void);
int main(void) {
#line 700 \"gone.y\"
  if (__VERIFIER_nondet_int() == 5) return 1;
#line 1 \"tmp\"
  if (__VERIFIER_nondet_int() == 6) return 2;
  return 0;
}
",
    );
    desk.search("--sanitize none");
    assert_eq!(desk.slalom(0, "report").stderr, "");
    let lcov = desk.read("slalom-out/coverage.lcov");
    assert!(
        ["/p.c\nFN:2,main\n", "\nDA:4,3\n", "\nDA:6,2\n"].iter().all(|it| lcov.contains(it)),
        "{lcov}"
    );
    assert!(summarise(&desk).contains("(4 of 4 branches)"));
}

#[test]
fn other_paths_can_be_given_and_nothing_of_the_users_is_overwritten() {
    let desk = Desk::with(GATE);
    desk.search("--sanitize none");
    for _ in 0..2 {
        desk.slalom(0, "report --html a.html --lcov a.info").has("a.html");
    }
    assert!(desk.read("a.html").ends_with("</html>\n") && desk.read("a.info").contains("BRH:6"));
    assert!(!desk.path("slalom-out/report.html").exists());

    desk.slalom(2, "report --html p.c").has("would overwrite");
    desk.slalom(2, "report --html b --lcov ./b").has("one file");
    desk.slalom(2, "report --lcov no/b").has("folder does not exist");
    desk.write("slalom-out/report.html", "mine");
    desk.slalom(2, "report").has("in the way");
    assert_eq!([desk.read("p.c"), desk.read("slalom-out/report.html")], [GATE, "mine"]);
}

#[test]
fn a_folder_without_usable_data_says_what_to_do() {
    const DATA: &str = "slalom-out/report-data.json";
    let desk = Desk::with(GATE);
    desk.slalom(2, "report nowhere").has("not an output folder");
    desk.search("--sanitize none");
    let data = desk.read(DATA);

    desk.write(DATA, &data[..data.len() / 2]);
    desk.slalom(2, "report").has("damaged").has("--resume");
    desk.write(DATA, data.replace(r#""outcomes":["#, r#""outcomes":[9999,"#));
    desk.slalom(2, "report").has("out of range");
    desk.write(DATA, r#"{"format_version": 2}"#);
    desk.slalom(2, "report").has("newer Slalom");
    fs::remove_file(desk.path(DATA)).unwrap();
    desk.slalom(2, "report").has("--resume");

    desk.search("--resume --sanitize none");
    desk.slalom(0, "report");
    assert!(desk.read("slalom-out/coverage.lcov").contains("BRH:6"));
}

#[test]
fn values_of_macros_stay_out_of_what_is_published() {
    let desk = Desk::with(&GATE.replace("int main(void) {", "int f(void);\nint main(void) { f();"));
    desk.write("lib/f.c", "int v = 1;\nint f(void) { if (v) return 1; return 0; }\n");
    // With its source gone, the page shows the text that slalom-cc kept.
    let mut compile = Command::new(env!("CARGO_BIN_EXE_slalom-cc"));
    desk.expect(0, compile.args(["-DE=hunter5", "-c", "lib/f.c"]).current_dir(desk.path("")));
    fs::remove_file(desk.path("lib/f.c")).unwrap();
    desk.write(".git", "");
    let run = "run ../p.c ../f.o --max-executions 2000 --out ../slalom-out --sarif ../log.sarif \
               --sanitize none -DA=hunter1 -D B=hunter2 -- -Wp,-DC=hunter3 --define-macro D=hunter4";
    desk.expect(0, desk.command(run).current_dir(desk.path("lib")));
    desk.slalom(0, "report");
    desk.slalom(0, "export").has("-DA=hunter1");

    for name in ["log.sarif", "slalom-out/report.html", "slalom-out/regression.c"] {
        let text = desk.read(name);
        assert!(text.contains("D_C?") && !text.contains("hunter"), "{name}");
    }
    assert!(desk.read("slalom-out/report.html").contains("#define E /*"));
    assert!(desk.read("log.sarif").contains(r#""uri": "p.c""#));
}

#[test]
fn values_of_macros_stay_out_of_a_saved_harness() {
    let desk = Desk::with("int f(int x) { if (x) return 1; return 0; }\n");
    desk.search("--function f -DKEY=hunter --sanitize none");
    desk.slalom(0, "report");
    for name in ["slalom-out/harness.c", "slalom-out/report.html"] {
        let text = desk.read(name);
        assert!(text.contains("D_KEY?") && !text.contains("hunter"), "{name}");
    }
}
