//! Line and function coverage, from a made-up program to the LCOV file and the page.
#![allow(clippy::unwrap_used, reason = "a test's helpers fail by panicking")]

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use slalom_model::{
    Fuel, Function, Location, Outcome, Program, Segment, Site, SiteKind, Termination, Test,
};
use slalom_output::report::{Data, Invocation, Recorder, Report};

const SOURCE: &str = "static int twice(int x) {
  return 2 * x;
}
static int never(void) { return 0; }
int unused(int x) {
  return x;
}
int main(void) {
  int x = twice(read());
  if (x > 9) x = twice(x);
  if (x == 1)
    return never() ? 1 : 2;
  return 0;
}
";

/// `twice` is in two sources, which name its file in two ways.
fn program(folder: &Path) -> Program {
    let function = |name: &str, file, line, entry| Function {
        name: name.into(),
        location: Location { file, line, column: 0 },
        entry,
    };
    let segment = |function, file, lines: &[u32]| Segment {
        guards: Vec::new(),
        function,
        lines: lines.iter().map(|&line| (file, line)).collect(),
    };
    let site = |line| Site {
        kind: SiteKind::Branch,
        location: Location { file: 0, line, column: 7 },
        after_xor: false,
        branches: [true; 2],
    };
    Program {
        files: ["p.c", "./p.c"].map(|name| folder.join(name).display().to_string()).into(),
        sites: vec![site(10), site(11), site(12)],
        functions: vec![
            function("main", 0, 8, Some(0)),
            function("twice", 0, 1, Some(6)),
            function("twice", 1, 1, Some(7)),
            function("never", 0, 4, Some(8)),
            function("unused", 0, 5, None),
        ],
        segments: vec![
            segment(0, 0, &[9]),
            segment(0, 0, &[9, 10]),
            segment(0, 0, &[10]),
            segment(0, 0, &[11]),
            segment(0, 0, &[12]),
            segment(0, 0, &[13, 0, 900]),
            segment(1, 0, &[2]),
            segment(2, 1, &[2]),
            segment(3, 0, &[4]),
            segment(4, 0, &[6]),
        ],
        ..Program::default()
    }
}

/// The data of three tests, of which reduction has dropped the last.
fn data(folder: &Path) -> Value {
    fs::write(folder.join("p.c"), SOURCE).unwrap();
    let program = program(folder);
    let invocation = Invocation { directory: folder.display().to_string(), ..Default::default() };
    let mut recorder = Recorder::new(invocation, &program, [].into_iter(), &folder.join("tmp"));
    for segments in [vec![0, 1, 3, 5, 6], vec![0, 1, 2, 3, 5, 6, 7], vec![0, 1, 3, 5, 6]] {
        let test = Test {
            notes: Vec::new(),
            values: Vec::new(),
            goals: Vec::new(),
            segments,
            steps: Fuel(0),
            termination: Termination::Returned,
            returned: 0,
            reaches_error: false,
        };
        recorder.keep(&program, &test, "none");
    }
    recorder.show(0, "a.xml".into(), &[Outcome::new(0, false), Outcome::new(1, false)]);
    recorder.show(1, "b.xml".into(), &[Outcome::new(0, true)]);
    recorder.count([0, 1]);
    serde_json::from_slice(&recorder.finish(&[], json!({})).unwrap()).unwrap()
}

fn report(data: &Value) -> Report {
    Report::new(Data::parse(data.to_string().as_bytes()).unwrap())
}

/// The records after the file's name, on one line.
fn records(data: &Value) -> String {
    report(data).lcov().text.lines().skip(2).collect::<Vec<_>>().join(" ")
}

#[test]
fn lcov_counts_the_suites_tests_for_each_line_and_function() {
    let folder = tempfile::tempdir().unwrap();
    let data = data(folder.path());
    assert_eq!(
        records(&data),
        "FN:1,twice FN:4,never FN:5,unused FN:8,main \
         FNDA:2,twice FNDA:0,never FNDA:0,unused FNDA:2,main FNF:4 FNH:2 \
         DA:1,2 DA:2,2 DA:4,0 DA:5,0 DA:6,0 DA:8,2 DA:9,2 DA:10,2 BRDA:10,0,0,1 BRDA:10,0,1,1 \
         DA:11,2 BRDA:11,0,0,0 BRDA:11,0,1,1 DA:12,0 BRDA:12,0,0,- BRDA:12,0,1,- DA:13,2 \
         BRF:6 BRH:3 LF:11 LH:7 end_of_record"
    );

    fs::write(folder.path().join("a.info"), report(&data).lcov().text).unwrap();
    let mut genhtml = Command::new("genhtml");
    genhtml.args(["--branch-coverage", "-o", "pages", "a.info"]).current_dir(folder.path());
    let output = genhtml.output().expect("install the package lcov");
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(String::from_utf8_lossy(&output.stdout).contains("(2 of 4 functions)"));
}

#[test]
fn records_agree_where_a_run_ends_within_a_line_and_names_repeat() {
    let folder = tempfile::tempdir().unwrap();
    let mut data = data(folder.path());
    let mut lines = data["lines"].as_array_mut().unwrap().iter_mut();
    lines.find(|line| line[1] == 12).unwrap()[2] = json!(1);
    data["functions"][2]["name"] = json!("twice");
    data["functions"][3]["name"] = json!("f(int,\nint)");
    let records = records(&data);
    assert!(records.contains("DA:12,1 BRDA:12,0,0,0 BRDA:12,0,1,0"), "{records}");
    assert!(records.starts_with("FN:1,twice FN:4,twice@4 FN:5,f(int__int) "), "{records}");
}

#[test]
fn data_without_statements_has_records_only_for_lines_that_branch() {
    let folder = tempfile::tempdir().unwrap();
    let mut data = data(folder.path());
    data.as_object_mut().unwrap().retain(|name, _| name != "lines" && name != "functions");
    assert_eq!(
        records(&data),
        "DA:10,1 BRDA:10,0,0,1 BRDA:10,0,1,1 DA:11,1 BRDA:11,0,0,0 BRDA:11,0,1,1 \
         DA:12,0 BRDA:12,0,0,- BRDA:12,0,1,- BRF:6 BRH:3 LF:3 LH:2 end_of_record"
    );
}

#[test]
fn an_index_out_of_range_is_damage() {
    let folder = tempfile::tempdir().unwrap();
    for number in ["/lines/0/0", "/functions/0/place/0", "/functions/0/lines/0"] {
        let mut data = data(folder.path());
        *data.pointer_mut(number).unwrap() = json!(99);
        assert!(Data::parse(data.to_string().as_bytes()).is_err(), "{number}");
    }
}

#[test]
fn the_page_marks_only_functions_that_cannot_be_reached() {
    let folder = tempfile::tempdir().unwrap();
    let page = report(&data(folder.path())).page(Path::new("out")).unwrap();
    let (_, rest) = page.split_once(r#"id="content">"#).unwrap();
    let content: Value = serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap();
    assert_eq!(content["files"][0]["unmeasured"], json!([[5, 6]]));
    let functions = content["functions"].as_array().unwrap().iter();
    let tests: Vec<_> = functions.map(|one| json!([one["name"], one["tests"]])).collect();
    assert_eq!(json!(tests), json!([["twice", 2], ["never", 0], ["unused", null], ["main", 2]]));
}
