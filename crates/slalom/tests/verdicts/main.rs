//! What Slalom says about real code, through the real binary.

#![cfg(test)]

mod as_written;
mod bugs;
mod hangs;
mod sandbox;
mod sanitizers;
#[allow(dead_code, reason = "it is shared with other tests")]
#[path = "../cli/support.rs"]
mod support;

use support::{Desk, Printed};

/// Searches `p.c` from these seeds with `--fail-on-finding`, and checks that there are just these
/// findings, in any order. Each is given as its kind and its innermost function.
#[track_caller]
fn assert_finds(desk: &Desk, seeds: &[&str], flags: &str, expected: &[(&str, &str)]) -> Printed {
    seeds.iter().for_each(|seed| desk.write(&format!("seeds/{seed}"), seed));
    let seeds = if seeds.is_empty() { "" } else { "--seeds seeds" };
    let run = format!("run p.c --force --fail-on-finding --solver none {seeds} {flags}");
    let printed = desk.slalom(i32::from(!expected.is_empty()), &run);
    let summary = desk.summary();
    let findings = summary["findings"].as_array().unwrap().iter();
    let names = findings.map(|finding| (&finding["kind"], &finding["stack"][0]["function"]));
    let mut found: Vec<_> = names
        .map(|(kind, function)| (kind.as_str().unwrap(), function.as_str().unwrap()))
        .collect();
    let mut expected = expected.to_vec();
    found.sort_unstable();
    expected.sort_unstable();
    assert_eq!(found, expected, "{}{}", printed.stdout, printed.stderr);
    printed
}

/// Checks that the last search covered every branch.
#[track_caller]
fn assert_covered(desk: &Desk) {
    let branches = &desk.summary()["coverage"]["branches"];
    assert_eq!(branches["covered"], branches["total"]);
}
