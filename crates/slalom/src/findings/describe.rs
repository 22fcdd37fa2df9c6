//! A finding in a few lines for the terminal.

use std::ffi::OsString;
use std::fmt::Write;

use slalom_model::{Entry, Limits, Value};
use slalom_triage::{Bug, Finding};

use super::SanitizeArgs;
use crate::text::printable;

/// The most callers, and the most characters of the source and the input, that are shown.
const CALLERS: usize = 4;
const WIDTH: usize = 160;

/// The entry for a bug that `values` show.
pub fn finding_of(
    bug: &Bug,
    entry: &Entry,
    values: &[Value],
    test: String,
    command: String,
) -> Finding {
    Finding {
        id: bug.id.clone(),
        kind: bug.kind.clone(),
        message: bug.message.clone(),
        place: bug.place.clone(),
        source: bug.source.clone(),
        stack: bug.stack.clone(),
        input: slalom_triage::decode(entry, values),
        test,
        command,
        known: false,
        sanitizer: bug.sanitizer(),
        exit_status: bug.exit_status,
    }
}

/// The flags that `replay` needs to show a bug which was seen under these limits.
pub fn replay_flags(bug: &Bug, sanitize: &SanitizeArgs, limits: Limits) -> Vec<OsString> {
    let (usual, mut flags) = (Limits::default(), sanitize.words());
    let mut add = |flag: &str, value: String| flags.extend([flag.into(), value.into()]);
    // Replay's own limits are a few times the usual ones.
    if limits.steps > 4 * usual.steps {
        add("--max-steps", limits.steps.to_string());
    }
    if bug.is_hang() || limits.time > 5 * usual.time {
        add("--run-timeout", humantime::format_duration(limits.time).to_string().replace(' ', ""));
    }
    if limits.memory != usual.memory {
        add("--max-memory", limits.memory.to_string());
    }
    flags
}

/// A heading and some rows. A known finding gets only the heading.
pub fn describe(finding: &Finding) -> String {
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
    row("Source", &shortened(&finding.source));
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
    row("Input", &shortened(&finding.input));
    row("Reproduce", &finding.command);
    text
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(WIDTH) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
