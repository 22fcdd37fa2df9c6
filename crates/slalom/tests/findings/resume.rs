//! `--resume` loses no finding and no test, whatever is forgotten, killed or damaged.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::findings;
use crate::support::Desk;

/// Has its bug, and most of its branches, only with `-DSTRICT`.
const PARSER: &str = "#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int tag = getchar();
#ifdef STRICT
  if (tag == 'v') {
    int version = getchar();
    if (version == '9') abort();
    if (version == '1') return 1;
  }
#endif
  if (tag == '#') return 2;
  return 0;
}
";
const WHOLE: &str = "--input stdin -DSTRICT";
/// Finds nothing of its own.
const RESUME: &str = "run p.c --resume --max-executions 1";

const OVERFLOW: &str = "int add(int a) { return a + 2000000000; }\n";

fn ids(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|one| one["id"].as_str().unwrap()).collect()
}

fn contents(desk: &Desk, folder: &str) -> BTreeSet<Vec<u8>> {
    let folder = format!("slalom-out/{folder}");
    let read = |name: String| fs::read(desk.path(&folder).join(name)).unwrap();
    desk.names(&folder).into_iter().map(read).collect()
}

/// The values of each test in some folders.
fn testcases(desk: &Desk, folders: &[&str]) -> BTreeSet<String> {
    let files = folders.iter().flat_map(|folder| contents(desk, folder));
    let body = |file| Some(String::from_utf8(file).ok()?.split_once("<testcase")?.1.to_owned());
    files.filter_map(body).collect()
}

#[test]
fn a_forgotten_flag_loses_nothing() {
    let desk = Desk::with(PARSER);
    let first = desk.search(WHOLE);
    let (inputs, suite) = (contents(&desk, "findings"), testcases(&desk, &["test-suite"]));
    let [id] = ids(&first["findings"])[..] else { panic!("{first:#}") };

    desk.slalom(0, &format!("{RESUME} --input stdin --fail-on-finding"))
        .has("1 earlier finding no longer shows")
        .has(&format!("{id}: abort at p.c:8"))
        .has("in slalom-out/aside");
    for flags in ["-DSTRICT", &format!("{WHOLE} --max-length 1")] {
        desk.slalom(0, &format!("{RESUME} {flags}"));
        let summary = desk.summary();
        assert_eq!(
            (ids(&summary["findings"]), ids(&summary["not_reproduced"])),
            (vec![], vec![id])
        );
        assert_eq!(summary["tests_aside"]["kept"], desk.names("slalom-out/aside").len());
        assert_eq!(contents(&desk, "findings"), inputs);
    }

    desk.slalom(1, &format!("{RESUME} {WHOLE} --fail-on-finding")).has("1 new finding");
    let last = desk.summary();
    assert_eq!((ids(&last["findings"]), &last["not_reproduced"]), (vec![id], &json!([])));
    assert_eq!(last["coverage"], first["coverage"]);
    assert!(suite.len() >= 4 && suite.is_subset(&testcases(&desk, &["test-suite", "aside"])));
}

#[test]
fn another_bug_that_the_same_input_shows_does_not_replace_a_finding() {
    let source = format!(
        "{PARSER}#ifndef STRICT\n__attribute__((destructor)) void end(void) {{ abort(); }}\n#endif"
    );
    let desk = Desk::with(&source);
    let first = desk.search(WHOLE);
    desk.slalom(0, &format!("{RESUME} --input stdin"));
    assert_eq!(ids(&desk.summary()["not_reproduced"]), ids(&first["findings"]));
    assert_eq!(desk.summary()["renamed"], json!([]));
}

#[test]
fn a_finding_whose_id_changes_is_renamed() {
    let desk = Desk::with(PARSER);
    let first = desk.search(WHOLE);
    desk.write("p.c", PARSER.replace("version == '9'", "'9' == version"));
    let printed = desk.slalom(0, &format!("{RESUME} {WHOLE}"));
    let summary = desk.summary();
    let (old, new) = (ids(&first["findings"])[0], ids(&summary["findings"])[0]);
    printed.has(&format!("{old} is now {new}"));
    assert_eq!(summary["renamed"], json!([{"old": old, "new": new}]));
    assert_eq!(summary["not_reproduced"], json!([]));
    assert_eq!(
        desk.names("slalom-out/findings"),
        [".bin", ".xml"].map(|end| format!("{new}{end}")).into()
    );
}

#[test]
fn a_finding_whose_sanitizer_is_off_stays_one_without_a_summary() {
    let desk = Desk::with(OVERFLOW);
    let first = desk.search("--function add --sanitize undefined");
    let unchecked = format!("{RESUME} --function add --sanitize address --fail-on-finding");
    let remove = |name: &str| fs::remove_file(desk.path("slalom-out").join(name)).unwrap();

    // A kill leaves neither of these.
    ["summary.json", "report-data.json"].into_iter().for_each(remove);
    desk.slalom(1, &unchecked).has("kept unchecked");
    assert_eq!(desk.summary()["findings"], first["findings"]);

    ["summary.json", "report-data.json", "findings-data.json"].into_iter().for_each(remove);
    desk.slalom(1, &unchecked).has("kept unchecked");
    assert_eq!(ids(&desk.summary()["findings"]), ids(&first["findings"]));
    assert_eq!(findings(&desk)[0]["kind"], "unknown");
    desk.slalom(0, "export slalom-out").has("1 finding");

    desk.slalom(0, &format!("{RESUME} --function add --sanitize undefined"));
    assert_eq!(desk.summary()["findings"], first["findings"]);
}

#[test]
fn a_failed_build_leaves_the_earlier_harness() {
    let desk = Desk::with("int one(int a) { return a > 0; }\nint two(char b) { return b > 0; }\n");
    desk.search("--function one");
    let files =
        || ["harness.c", "summary.json"].map(|name| desk.read(&format!("slalom-out/{name}")));
    let before = files();
    desk.slalom(3, &format!("{RESUME} --function two -lnot-a-library"));
    assert_eq!(files(), before);
}

#[test]
fn damaged_files_are_rebuilt() {
    let desk = Desk::with(PARSER);
    let first = desk.search(WHOLE);
    desk.slalom(0, "report slalom-out");
    let finding = findings(&desk)[0]["test"].as_str().unwrap().to_owned();
    let test = format!("test-suite/{}", desk.tests().last().unwrap().0);
    let data = ["summary.json", "report-data.json", "export-data.json", "findings-data.json"];
    for name in data.into_iter().chain(["slalom-files.sha256", &finding, &test]) {
        let path = format!("slalom-out/{name}");
        desk.write(&path, &desk.read(&path)[..40]);
    }

    desk.slalom(0, &format!("{RESUME} {WHOLE}")).has("were damaged").has(&test);
    let summary = desk.summary();
    for field in ["coverage", "findings", "tests"] {
        assert_eq!(summary[field], first[field], "{field}");
    }
    assert_eq!(desk.names("slalom-out/damaged").len(), 7);
    desk.slalom(0, "report slalom-out");

    // Each file is then known by how it begins.
    fs::remove_file(desk.path("slalom-out/slalom-files.sha256")).unwrap();
    desk.slalom(0, &format!("{RESUME} {WHOLE} --seed 2"));
    assert_eq!(desk.summary()["warnings"], json!([]));
    desk.slalom(0, "report slalom-out");
    desk.slalom(0, "export slalom-out").has("1 finding");
}
