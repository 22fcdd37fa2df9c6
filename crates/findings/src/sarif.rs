//! Findings as SARIF 2.1.0, which code hosts and editors show.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use serde_json::{Value, json};

use crate::{Finding, Frame};

/// How every log starts.
pub const SARIF_START: &str = "{\n  \"$schema\": \"https://json.schemastore.org/sarif-2.1.0.json\"";

/// A log with one run. Files under `root` are named relative to it.
pub fn sarif(findings: &[Finding], version: &str, root: &Path) -> String {
    let kinds: BTreeSet<_> = findings.iter().map(|finding| &finding.kind).collect();
    let rule = |kind| json!({ "id": kind, "shortDescription": { "text": kind } });
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "Slalom",
                "version": version,
                "rules": kinds.into_iter().map(rule).collect::<Vec<_>>(),
            } },
            "results": findings.iter().map(|finding| result(finding, root)).collect::<Vec<_>>(),
        }],
    });
    format!("{log:#}\n")
}

fn result(finding: &Finding, root: &Path) -> Value {
    let Finding { id, kind, message, input, command, .. } = finding;
    let text = format!("{kind}: {message}.\nInput: {input}\nReproduce with: {command}");
    let frames = finding.stack.iter().map(|frame| json!({ "location": location(frame, root) }));
    let accepted = finding.known.then(|| json!({ "kind": "external", "status": "accepted" }));
    json!({
        "ruleId": kind,
        "level": "error",
        "message": { "text": literal(&text) },
        "locations": [location(&finding.place, root)],
        "stacks": [{ "frames": frames.collect::<Vec<_>>() }],
        "partialFingerprints": { "slalomId/v1": id },
        "suppressions": Vec::from_iter(accepted),
    })
}

/// In a message, braces would be placeholders and brackets would be links.
fn literal(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}").replace("](", "\\](")
}

fn location(frame: &Frame, root: &Path) -> Value {
    let mut location = json!({});
    if !frame.function.is_empty() {
        location["logicalLocations"] = json!([{ "name": frame.function, "kind": "function" }]);
    }
    if !frame.file.is_empty() {
        location["physicalLocation"] =
            json!({ "artifactLocation": { "uri": uri(&frame.file, root) } });
        if frame.line > 0 {
            location["physicalLocation"]["region"] =
                json!({ "startLine": frame.line, "startColumn": frame.column.max(1) });
        }
    }
    location
}

fn uri(file: &str, root: &Path) -> String {
    let path = Path::new(file).strip_prefix(root).unwrap_or(Path::new(file));
    let mut uri = String::from(if path.is_absolute() { "file://" } else { "" });
    for &byte in path.as_os_str().as_encoded_bytes() {
        let _ = match byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) {
            true => uri.write_char(byte.into()),
            false => write!(uri, "%{byte:02X}"),
        };
    }
    uri
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_become_uris() {
        let uri = |file| uri(file, Path::new("/home/me"));
        assert_eq!(uri("/home/me/src/a b#é.c"), "src/a%20b%23%C3%A9.c");
        assert_eq!(uri("/opt/a:b.c"), "file:///opt/a%3Ab.c");
    }

    #[test]
    fn a_log_starts_as_announced() {
        assert!(sarif(&[], "1.0.0", Path::new("/")).starts_with(SARIF_START));
    }
}
