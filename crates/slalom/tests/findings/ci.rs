//! Exit codes, known findings, SARIF, and findings across runs.

use serde_json::{Value, json};

use crate::findings;
use crate::support::Desk;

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
fn findings_survive_a_resume_until_they_are_fixed() {
    let source = TWO_BUGS.replace("assert(x != 22);", "return x + 1;");
    let desk = Desk::with(&source);
    desk.search("--sanitize undefined");
    let kinds = || {
        let mut kinds: Vec<_> = findings(&desk).iter().map(|one| one["kind"].to_string()).collect();
        kinds.sort();
        assert_eq!(desk.names("slalom-out/findings").len(), kinds.len());
        kinds.join(" ").replace('"', "")
    };
    assert_eq!(kinds(), "assertion signed-integer-overflow");

    desk.slalom(0, "run p.c --resume --max-executions 1").has("kept unchecked");
    assert_eq!(kinds(), "assertion signed-integer-overflow");
    desk.write("p.c", source.replace("x + 1", "x / 2"));
    desk.slalom(0, "run p.c --resume --max-executions 1 --sanitize undefined");
    assert_eq!(kinds(), "assertion");
}
