//! What the report says about each branch.

use serde_json::{Value, json};

use crate::support::Desk;
use crate::{STATES, content};

/// The id and the state of the branch with this line and label.
#[track_caller]
fn branch<'a>(content: &'a Value, line: u32, label: &str) -> (&'a Value, &'a Value) {
    let mut branches = content["branches"].as_array().unwrap().iter();
    let found = branches.find(|branch| branch[0][1] == line && branch[2] == label);
    let found = found.unwrap_or_else(|| panic!("no {label} in {}", content["branches"]));
    (&found[1], &found[3])
}

#[test]
fn each_uncovered_branch_has_its_reason() {
    let desk = Desk::with(STATES);
    desk.slalom(0, "run p.c --max-executions 50000");
    let summary = desk.summary();
    desk.slalom(0, "report");
    let content = content(&desk);

    let (gate, state) = branch(&content, 8, "value == 4");
    assert_eq!(state["stuck"]["depends"], false);
    let close = &branch(&content, 13, "left > right").1["stuck"];
    assert_eq!(close["depends"], true);
    let operands = ["left", "relation", "right", "gap"].map(|name| &close["closest"][name]);
    assert_eq!(operands, ["15", ">", "20", "6"]);

    // The second lies after a call of a function that other code has run.
    assert_eq!(branch(&content, 5, "value == 107 ('k')").1["unreached"], json!([gate, false]));
    assert_eq!(branch(&content, 11, "left > right").1["unreached"], json!([gate, true]));
    assert_eq!(branch(&content, 14, "case 8").1["stuck"]["closest"]["gap"], "5");
    assert!(branch(&content, 14, "default").1["stuck"].is_object());
    assert_eq!(content["files"][0]["unmeasured"], json!([[3, 3]]));

    let branches = content["branches"].as_array().unwrap();
    let covered = branches.iter().filter(|branch| branch[3]["test"].is_u64()).count();
    assert_eq!(
        summary["coverage"]["branches"],
        json!({"covered": covered, "total": branches.len()})
    );
    assert_eq!(content["timeline"].as_array().unwrap().last().unwrap()[1], covered);
}

#[test]
fn a_branchs_test_takes_it_after_the_folder_has_moved() {
    let desk = Desk::with(STATES);
    desk.slalom(0, "run p.c --max-executions 500 --out first");
    std::fs::rename(desk.path("first"), desk.path("slalom-out")).unwrap();
    desk.expect(0, desk.command("report ../slalom-out").current_dir(desk.path("tmp")));
    let content = content(&desk);

    let test = branch(&content, 4, "left < right").1["test"].as_u64().unwrap();
    let test = &content["tests"][test as usize];
    assert!(test["input"][0][1].as_str().unwrap().starts_with('-'));
    let words = test["command"].as_str().unwrap().strip_prefix("slalom ").unwrap();
    let replay: Value =
        serde_json::from_str(&desk.slalom(0, &format!("{words} --json")).stdout).unwrap();
    let mut branches = replay["branches"].as_array().unwrap().iter();
    assert!(
        branches.any(|one| one["line"] == 4 && one["direction"] == true && one["covered"] == true)
    );
}
