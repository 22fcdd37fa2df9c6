//! Findings as SARIF 2.1.0, with all that GitHub code scanning requires.

mod places;
mod rules;

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use self::places::Places;
use crate::{Finding, Frame};

/// How every log starts.
pub const SARIF_START: &str = "{\n  \"$schema\": \"https://json.schemastore.org/sarif-2.1.0.json\"";

/// A log with one run, which was started in `directory`.
///
/// GitHub refuses a result without a file, so a finding that has no place is put in `first_source`.
pub fn sarif(findings: &[Finding], version: &str, directory: &Path, first_source: &str) -> String {
    let kinds: BTreeSet<_> = findings.iter().map(|finding| finding.kind.as_str()).collect();
    let mut places = Places::new(directory);
    let results = findings.iter().map(|finding| result(finding, first_source, &mut places));
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "Slalom",
                "version": version,
                "rules": kinds.into_iter().map(rules::rule).collect::<Vec<_>>(),
            } },
            "columnKind": "utf16CodeUnits",
            "results": results.collect::<Vec<_>>(),
        }],
    });
    format!("{log:#}\n")
}

fn result(finding: &Finding, first_source: &str, places: &mut Places<'_>) -> Value {
    let Finding { id, kind, message, input, command, place, stack, .. } = finding;
    let text = format!("{kind}: {message}.\nInput: {input}\nReproduce with: {command}");
    let has_file = |frame: &&Frame| !frame.file.is_empty();
    let fallback = Frame { file: first_source.into(), ..Frame::default() };
    let place = [place].into_iter().chain(stack).find(has_file).unwrap_or(&fallback);
    let accepted = finding.known.then(|| json!({ "kind": "external", "status": "accepted" }));
    let mut result = json!({
        "ruleId": kind,
        "level": "error",
        "message": { "text": literal(&text) },
        "locations": [places.location(place)],
        // GitHub reads only the first, to follow an alert from one commit to the next.
        "partialFingerprints": { "primaryLocationLineHash": format!("{id}:1"), "slalomId/v1": id },
        "suppressions": Vec::from_iter(accepted),
    });
    let frame = |frame: &Frame| {
        let mut location = places.location(frame);
        location["message"] = json!({ "text": literal(&format!("in {}", frame.function)) });
        json!({ "location": location })
    };
    let mut frames: Vec<_> = stack.iter().filter(has_file).map(frame).collect();
    result["stacks"] = json!([{ "frames": frames }]);
    // GitHub shows no stack, but it shows a flow, which starts at the outermost call.
    if !frames.is_empty() {
        frames.reverse();
        result["codeFlows"] = json!([{ "threadFlows": [{ "locations": frames }] }]);
    }
    result
}

/// In a message, braces would be placeholders and brackets would be links.
fn literal(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}").replace("](", "\\](")
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// The run of a log with one finding, as a summary has it.
    fn run(directory: &Path, kind: &str, file: &str, line: u32, column: u32) -> Value {
        let place = json!({ "file": file, "line": line, "column": column, "function": "f" });
        let mut finding = json!({
            "id": "0123456789", "kind": kind, "message": "", "source": "", "stack": [place],
            "input": "", "test": "", "command": "", "known": false, "sanitizer": null,
        });
        place.as_object().unwrap().iter().for_each(|(name, value)| finding[name] = value.clone());
        let log = sarif(&[serde_json::from_value(finding).unwrap()], "1.0.0", directory, "main.c");
        assert!(log.starts_with(SARIF_START));
        serde_json::from_str::<Value>(&log).unwrap()["runs"][0].take()
    }

    fn place(directory: &Path, file: &str, line: u32, column: u32) -> (String, [u64; 4]) {
        let run = run(directory, "abort", file, line, column);
        let place = &run["results"][0]["locations"][0]["physicalLocation"];
        let region = ["startLine", "startColumn", "endLine", "endColumn"];
        let uri = place["artifactLocation"]["uri"].as_str().unwrap();
        (uri.into(), region.map(|name| place["region"][name].as_u64().unwrap()))
    }

    #[test]
    fn paths_start_at_the_repositorys_root() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let here = root.join("build");
        [".git", "build", "src"].iter().for_each(|name| fs::create_dir(root.join(name)).unwrap());
        fs::write(root.join("src/a.c"), "").unwrap();
        std::os::unix::fs::symlink("../src", here.join("link")).unwrap();
        for (file, uri) in [
            ("./a b#é.c", "build/a%20b%23%C3%A9.c"),
            ("../src/gone.c", "src/gone.c"),
            ("link/a.c", "src/a.c"),
            (root.join("src/a.c").to_str().unwrap(), "src/a.c"),
            ("/opt/a:b.c", "file:///opt/a%3Ab.c"),
        ] {
            assert_eq!(place(&here, file, 1, 1).0, uri);
        }
    }

    #[test]
    fn columns_count_utf16_units_up_to_the_end_of_the_line() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a.c"), "\u{feff}f();\r\n/*é😀*/ g(); \r\n").unwrap();
        assert_eq!(place(folder.path(), "a.c", 1, 4).1, [1, 1, 1, 5]);
        assert_eq!(place(folder.path(), "a.c", 2, 12).1, [2, 9, 2, 13]);
        assert_eq!(place(folder.path(), "gone.c", 7, 3).1, [7, 3, 7, 4]);
    }

    #[test]
    fn a_finding_without_a_place_is_in_the_first_source() {
        let folder = tempfile::tempdir().unwrap();
        let (uri, region) = place(folder.path(), "", 0, 0);
        assert!(uri.ends_with("main.c") && region == [1, 1, 1, 2], "{uri} {region:?}");
        assert!(run(folder.path(), "abort", "", 0, 0)["results"][0].get("codeFlows").is_none());
    }

    #[test]
    fn every_kind_has_a_description_and_help() {
        for (kind, word) in [("memory-leak", "allocated"), ("SIGXCPU", "SIGXCPU"), ("new", "new")] {
            let run = run(Path::new("/"), kind, "a.c", 1, 1);
            let rule = &run["tool"]["driver"]["rules"][0];
            assert_eq!(rule["id"], run["results"][0]["ruleId"]);
            assert!(rule["fullDescription"]["text"].as_str().unwrap().contains(word));
            assert!(rule["help"]["text"].is_string() && rule["shortDescription"]["text"] == kind);
        }
    }
}
