//! Findings, through the real binary.

#![allow(clippy::unwrap_used)]

mod ci;
mod gate;
mod grouping;
mod kinds;
mod quiet;
mod resume;
#[allow(dead_code)]
#[path = "../cli/support.rs"]
mod support;
mod ways;

use serde_json::Value;

use crate::support::Desk;

/// The summary's findings.
fn findings(desk: &Desk) -> Vec<Value> {
    desk.summary()["findings"].as_array().unwrap().clone()
}

/// Checks that the findings are those that comments in `file` announce, each once and at its line.
#[track_caller]
fn check_marks(desk: &Desk, file: &str) {
    let text = desk.read(file);
    let mark = |(index, line): (usize, &str)| {
        let kind = line.split_once("/* BUG: ")?.1.split(' ').next()?;
        Some((index as u64 + 1, kind.to_owned(), line.trim().to_owned()))
    };
    let planted: Vec<_> = text.lines().enumerate().filter_map(mark).collect();
    let mut found = Vec::new();
    for finding in findings(desk) {
        let text = |field: &str| finding[field].as_str().unwrap().to_owned();
        assert!(text("file").ends_with(file), "{finding:#}");
        assert!(desk.path("slalom-out").join(text("test")).is_file(), "{finding:#}");
        found.push((finding["line"].as_u64().unwrap(), text("kind"), text("source")));
    }
    found.sort();
    assert_eq!(found, planted);
}

/// Runs a finding's command, and checks that it shows the finding again.
#[track_caller]
fn reproduce(desk: &Desk, finding: &Value) {
    let text = |field: &str| finding[field].as_str().unwrap();
    let heading =
        format!("Finding {}: {} at {}:{}", text("id"), text("kind"), text("file"), finding["line"]);
    desk.slalom(0, text("command").strip_prefix("slalom ").unwrap())
        .has(&heading)
        .has(text("message"));
}
