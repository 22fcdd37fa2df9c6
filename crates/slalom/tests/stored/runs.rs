//! The output folders of `slalom run`. A finding is known by its kind and place, not by its id.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

use crate::copy_of;
use crate::support::Desk;

/// The kind, file and line of a finding.
type Bug = (String, String, u64);

/// A copy of a stored folder, and what its run said.
struct Stored {
    desk: Desk,
    /// The program and the flags that `run` and `replay` share.
    program: &'static str,
    summary: Value,
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn findings(result: &Value) -> &[Value] {
    result["findings"].as_array().unwrap()
}

fn bug(finding: &Value) -> Bug {
    let text = |field: &str| finding[field].as_str().unwrap().to_owned();
    (text("kind"), text("file"), finding["line"].as_u64().unwrap())
}

fn bugs(result: &Value) -> BTreeSet<Bug> {
    findings(result).iter().map(bug).collect()
}

fn check(name: &str, program: &'static str, kinds: &[&str]) {
    let desk = copy_of(name);
    let stored = Stored { summary: json(&desk.read("out/summary.json")), desk, program };
    assert_eq!(bugs(&stored.summary).iter().map(|bug| &bug.0).collect::<Vec<_>>(), kinds);
    stored.report(&stored.summary);
    stored.export(&stored.summary);
    stored.replay_suite();
    stored.replay_findings(&stored.summary);

    let resumed = stored.resume();
    stored.report(&resumed);
    stored.export(&resumed);
    stored.replay_suite();
}

impl Stored {
    /// The page has every finding, and the LCOV file every branch that was covered.
    fn report(&self, summary: &Value) {
        self.desk.slalom(0, "report out");
        let page = self.desk.read("out/report.html");
        for finding in findings(summary) {
            for field in ["id", "kind"] {
                assert!(page.contains(finding[field].as_str().unwrap()), "{finding:#}");
            }
        }
        let lcov = self.desk.read("out/coverage.lcov");
        let hit = lcov.lines().filter_map(|line| line.strip_prefix("BRH:")?.parse::<u64>().ok());
        assert_eq!(hit.sum::<u64>(), self.summary["coverage"]["branches"]["covered"]);
    }

    /// Every test is exported and ends as recorded, and every finding fails.
    /// The stored programs make no system calls of their own.
    fn export(&self, summary: &Value) {
        let printed = self.desk.slalom(0, "export out").stdout;
        let build = printed.lines().nth(1).unwrap().trim().replacen("cc", "gcc", 1);
        let mut shell = Command::new("bash");
        shell.args(["-ec", &format!("{build}\nout/regression")]).current_dir(self.desk.path(""));
        let printed = self.desk.expect(1, shell.env("TMPDIR", self.desk.path("tmp")));
        printed.has(&format!(" passed, {} failed", findings(summary).len()));
        let tally = printed.stdout.lines().last().unwrap().split(' ');
        let cases: usize = tally.filter_map(|word| word.parse::<usize>().ok()).sum();
        assert_eq!(cases - findings(summary).len(), summary["tests"]);
    }

    fn replay(&self, tests: &str) -> Value {
        json(&self.desk.slalom(0, &format!("replay {} out/{tests} --json", self.program)).stdout)
    }

    /// The suite has every goal that it had when it was stored.
    fn replay_suite(&self) {
        let replay = self.replay("");
        assert_eq!(replay["coverage"], self.summary["coverage"]);
        let tests = replay["tests"].as_array().unwrap();
        let has = |field: &str, value: &Value| tests.iter().any(|test| test[field] == *value);
        assert_eq!(has("error_reached", &true.into()), self.summary["error_reached"]);
        for crash in self.summary["crashes"].as_array().unwrap() {
            assert!(has("ending", &crash["kind"]), "{crash:#}");
        }
    }

    fn replay_findings(&self, summary: &Value) {
        for finding in findings(summary) {
            let shown = bugs(&self.replay(finding["test"].as_str().unwrap()));
            assert!(shown.contains(&bug(finding)), "{finding:#}");
        }
    }

    /// One execution finds nothing, so all that the summary has comes from the folder.
    fn resume(&self) -> Value {
        self.desk.slalom(0, &format!("run {} --out out --resume --max-executions 1", self.program));
        let resumed = json(&self.desk.read("out/summary.json"));
        for field in ["coverage", "error_reached", "input"] {
            assert_eq!(resumed[field], self.summary[field], "{field}");
        }
        assert_eq!(bugs(&resumed), bugs(&self.summary));
        let inputs = self.desk.names("out/findings").into_iter();
        let inputs = inputs.filter_map(|name| Some(name.strip_suffix(".xml")?.to_owned()));
        let ids = findings(&resumed).iter().map(|one| one["id"].as_str().unwrap().to_owned());
        assert_eq!(inputs.collect::<BTreeSet<_>>(), ids.collect());
        resumed
    }
}

#[test]
fn a_function() {
    check("function", "price.c --function price", &["assertion"]);
}

#[test]
fn a_fuzzer_entry() {
    check("fuzzer", "record.c --sanitize address", &["abort", "heap-buffer-overflow"]);
}

#[test]
fn a_program_that_reads_its_standard_input() {
    check("stdin", "command.c --input stdin", &["assertion"]);
}

#[test]
fn a_task() {
    check("task", "gate.yml", &["SIGSEGV"]);
}
