//! A finding in a few lines for the terminal.

use std::fmt::Write;

use slalom_driver::summary::Finding;
use slalom_output::text::{printable, shortened};

/// The most callers, and the most characters of the source and the input, that are shown.
const CALLERS: usize = 4;
const WIDTH: usize = 160;
/// The most lines of a sequence of calls that are shown.
const LINES: usize = 24;

/// A heading and some rows. A known finding gets only the heading.
pub fn describe_finding(finding: &Finding) -> String {
    let Finding { id, kind, place, .. } = finding;
    let label = if finding.known { "Known finding" } else { "Finding" };
    let mut text = printable(&format!("{label} {id}: {kind} at {place}"));
    if finding.known {
        return text;
    }
    let mut row = |label: &str, value: &str| {
        if !value.is_empty() {
            let _ = write!(text, "\n  {label:<10} {}", printable(value));
        }
    };
    row("What", &finding.message);
    row("Source", &shortened(&finding.source, WIDTH));
    if let Some(innermost) = finding.stack.first().filter(|&frame| frame != place) {
        row("Fails at", &innermost.to_string());
    }
    let mut callers: Vec<_> = finding.stack.iter().skip_while(|frame| *frame != place).collect();
    callers.dedup();
    for (index, caller) in callers.iter().skip(1).take(CALLERS).enumerate() {
        row(if index == 0 { "Called at" } else { "" }, &caller.to_string());
    }
    if callers.len() > CALLERS + 1 {
        row("", "and more");
    }
    match &finding.calls {
        None => row("Input", &shortened(&finding.input, WIDTH)),
        Some(calls) => {
            for (index, line) in calls.lines().take(LINES).enumerate() {
                row(if index == 0 { "Calls" } else { "" }, &shortened(line, WIDTH));
            }
            row("", if calls.lines().count() > LINES { "and more" } else { "" });
        }
    }
    row("Reproduce", &finding.command);
    text
}
