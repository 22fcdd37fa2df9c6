//! Exit codes, known findings, SARIF, and findings across runs.

use serde_json::{Value, json};

use crate::findings;
use crate::support::{Desk, testcase, wait_until};

const TWO_BUGS: &str = "#include <assert.h>
extern int __VERIFIER_nondet_int(void);
int main(void) {
  int x = __VERIFIER_nondet_int();
  assert(x != 11);
  assert(x != 22);
}
";

#[test]
fn known_findings_survive_edits_and_only_new_ones_fail() {
    let desk = Desk::with(TWO_BUGS);
    let run = "run p.c --max-executions 2000 --force --fail-on-finding";
    let printed = desk.slalom(1, run);
    let lines: Vec<_> =
        printed.has("2 new findings").stderr.lines().filter(|line| line.contains("  # ")).collect();
    desk.write("known.txt", format!("# accepted\n{}\n", lines[0]));
    desk.write("p.c", format!("/* moved */\n\n{}", TWO_BUGS.replace("  assert", "\n\tassert")));

    desk.slalom(1, &format!("{run} --seed 5 --known known.txt --sarif out/log.sarif"))
        .has("1 new finding. To accept one, add its line to known.txt")
        .has(lines[1]);
    let log: Value = serde_json::from_str(&desk.read("out/log.sarif")).unwrap();
    let results = log["runs"][0]["results"].as_array().unwrap();
    assert_eq!((&log["version"], results.len()), (&json!("2.1.0"), 2));
    for (result, finding) in results.iter().zip(findings(&desk)) {
        let place = &result["locations"][0]["physicalLocation"];
        assert_eq!(place["artifactLocation"]["uri"], "p.c");
        assert_eq!(place["region"]["startLine"], finding["line"]);
        assert_eq!(result["suppressions"] != json!([]), finding["known"]);
    }

    desk.write("known.txt", lines.join("\r\n"));
    desk.slalom(0, &format!("{run} --known known.txt")).has("2, of which 2 known");
}

#[test]
fn bad_flags_are_refused_before_anything_is_written() {
    let desk = Desk::with(TWO_BUGS);
    desk.write("known.txt", "# fine\nassertion at p.c:5\n");
    desk.slalom(2, "run p.c --known known.txt").has("known.txt:2:").has("not a finding's id");
    desk.slalom(2, "run p.c --known none.txt").has("cannot read none.txt");
    desk.slalom(2, "run p.c --sarif p.c").has("would overwrite");
    desk.slalom(2, "run p.c --sarif p.c/log.sarif").has("cannot write");
    desk.slalom(2, "run p.c --sanitize thread").has("invalid value 'thread'");
    assert_eq!(desk.read("p.c"), TWO_BUGS);
    assert!(!desk.path("slalom-out").exists());
}

#[test]
fn a_finding_counts_after_a_resume_until_it_is_fixed() {
    let source = TWO_BUGS.replace("assert(x != 22);", "return x + 1;");
    let desk = Desk::with(&source);
    desk.search("--sanitize undefined");
    let kinds = || {
        let mut kinds: Vec<_> = findings(&desk).iter().map(|one| one["kind"].to_string()).collect();
        kinds.sort();
        assert_eq!(desk.names("slalom-out/findings").len(), 2);
        kinds.join(" ").replace('"', "")
    };
    assert_eq!(kinds(), "assertion signed-integer-overflow");

    desk.slalom(0, "run p.c --resume --max-executions 1 --sanitize none").has("kept unchecked");
    assert_eq!(kinds(), "assertion signed-integer-overflow");
    desk.write("p.c", source.replace("x + 1", "x / 2"));
    desk.slalom(0, "run p.c --resume --max-executions 1 --sanitize undefined");
    assert_eq!(kinds(), "assertion");
}

#[test]
fn an_id_does_not_move_to_a_line_with_the_same_text() {
    let source = "#include <stdlib.h>\nextern int __VERIFIER_nondet_int(void);
int main(void) {
  int x = __VERIFIER_nondet_int();
  if (x == 1)
    abort();
  if (x == 2)
    abort();
  if (x == 3)
    abort();
}";
    let desk = Desk::with(source);
    let id_at = |line: u64| {
        let finding = findings(&desk).into_iter().find(|one| one["line"] == line).unwrap();
        finding["id"].as_str().unwrap().to_owned()
    };
    desk.search("");
    let ids = [6, 8, 10].map(id_at);
    desk.write("p.c", source.replacen("abort()", "return 1", 1));
    desk.search("--force");
    assert_eq!([8, 10].map(id_at), ids[1..]);

    desk.write("p.c", source.replacen("abort()", "return 1", 2));
    let run = "run p.c --max-executions 2000 --force --fail-on-finding --known known.txt";
    desk.write("known.txt", ids[..2].join("\n"));
    desk.slalom(1, run);
    desk.write("known.txt", &ids[2]);
    desk.slalom(0, run);
}

#[test]
fn a_run_that_ends_too_soon_does_not_pass() {
    let desk = Desk::with(TWO_BUGS);
    desk.slalom(1, &format!("run p.c --fail-on-finding {}", desk.out_of_time()))
        .has("findings may be missing")
        .has("a longer --time");
}

#[test]
fn a_crash_that_is_left_unconfirmed_gets_a_warning() {
    // Only the build that confirms findings has AddressSanitizer, and there the run never ends.
    let desk = Desk::with(
        "#include <stdlib.h>\n#include <unistd.h>
void __asan_init(void) __attribute__((weak));
int main(void) {
  if (__asan_init) pause();
  abort();
}",
    );
    let mut running =
        desk.spawn("run p.c --sanitize address --max-executions 1G --run-timeout 100s");
    wait_until("the crash is a test", || {
        let suite = "slalom-out/test-suite";
        desk.path(suite).exists() && desk.names(suite).iter().any(|name| name.starts_with("test"))
    });
    running.signal(libc::SIGTERM);
    running.0.wait().unwrap();
    let warnings = desk.summary()["warnings"].to_string();
    assert!(warnings.contains("1 crashing input not yet confirmed"), "{warnings}");
}

#[test]
fn replay_says_how_to_give_several_tests() {
    let desk = Desk::with(TWO_BUGS);
    for name in ["a.xml", "b.xml"] {
        desk.write(name, testcase(&["11"]));
    }
    desk.slalom(2, "replay p.c a.xml b.xml").has("one test or one folder");
}
