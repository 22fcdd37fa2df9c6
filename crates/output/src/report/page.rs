//! The HTML page. Its markup is fixed: all that comes from a run is one JSON value, which the
//! script shows as text nodes.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::analysis::Report;
use super::branches::Branch;
use super::data::{File, Function, InputPart, Line, Place};
use super::decisions::Decision;
use crate::redact::without_values;
use crate::text::quoted;

/// How the page starts.
pub const PAGE_START: &str = "<!doctype html>\n<!-- Slalom report -->";

const BODY: &str = include_str!("../../page/body.html");
const STYLE: &str = include_str!("../../page/style.css");
const SCRIPT: &str = concat!(
    "'use strict';\n",
    include_str!("../../page/text.js"),
    include_str!("../../page/model.js"),
    include_str!("../../page/chart.js"),
    include_str!("../../page/overview.js"),
    include_str!("../../page/table.js"),
    include_str!("../../page/source.js"),
    include_str!("../../page/details.js"),
    include_str!("../../page/mcdc.js"),
    include_str!("../../page/mutants.js"),
    include_str!("../../page/main.js"),
);

/// What the page shows of the summary. It gets no more, since that also has the compiler's flags.
const SUMMARY: &str =
    "slalom_version executions search_seconds stop_reason tests error_test findings warnings";

#[derive(Serialize)]
struct Content<'a> {
    command: String,
    directory: &'a str,
    summary: Value,
    timeline: &'a [(f64, u32)],
    files: Vec<Source<'a>>,
    branches: &'a [Branch],
    functions: &'a [Function],
    lines: &'a [Line],
    decisions: &'a [Decision],
    /// For the outcome of each of their vectors, the index of a test that has it.
    examples: BTreeMap<u32, usize>,
    tests: Vec<Test<'a>>,
    /// Beside the summary's findings.
    places: &'a [Vec<Option<Place>>],
    survivors: &'a [(Place, String, bool)],
}

#[derive(Serialize)]
struct Source<'a> {
    name: &'a str,
    text: Option<Cow<'a, str>>,
    compiled: bool,
    unmeasured: &'a [(u32, u32)],
}

#[derive(Serialize)]
struct Test<'a> {
    path: &'a str,
    ending: &'a str,
    input: &'a [InputPart],
    command: String,
}

impl Report {
    /// The whole page. Its commands have `out` for the output folder, which may have been moved.
    pub fn page(&self, out: &Path) -> serde_json::Result<String> {
        // Only `<` can end a script element or change how it is read, and JSON has it only in strings.
        let content = serde_json::to_string(&self.content(out))?.replace('<', r"\u003c");
        let [style, script] = [STYLE, SCRIPT].map(|text| STANDARD.encode(Sha256::digest(text)));
        Ok(format!(
            r#"{PAGE_START}
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Slalom report</title>
<style>{STYLE}</style>
</head>
<body>
{BODY}<script type="application/json" id="content">{content}</script>
<script>{SCRIPT}</script>
</body>
</html>
"#
        ))
    }

    fn content(&self, out: &Path) -> Content<'_> {
        let (data, (before, after)) = (&self.data, &self.data.invocation.replay);
        let mut summary = json!({ "config": { "program": data.summary["config"]["program"] } });
        SUMMARY.split(' ').for_each(|name| summary[name] = data.summary[name].clone());
        let units = &data.summary["unit_tests"];
        let count = |name: &str| &units["mutants"][name];
        summary["mutants"] = json!({
            "tests": units["tests"], "total": count("total"), "covered": count("caught"), "untried": count("untried"),
        });
        let findings = summary.get_mut("findings").and_then(Value::as_array_mut);
        for finding in findings.into_iter().flatten() {
            if let (Some(old), Some(test)) = (finding["command"].as_str(), finding["test"].as_str())
            {
                let [then, now] = [data.invocation.out.as_ref(), out].map(|it| it.join(test));
                finding["command"] =
                    without_values(&old.replacen(&quoted(then), &quoted(now), 1)).into();
            }
        }
        let files = data.files.iter().zip(&self.unmeasured).map(|(file, unmeasured)| Source {
            name: self.short_name(file),
            text: file.text.as_deref().map(|text| match file.temporary {
                true => without_definitions(text).into(),
                false => text.into(),
            }),
            compiled: file.compiled && !file.temporary,
            unmeasured,
        });
        let tests = data.tests.iter().map(|test| Test {
            path: &test.path,
            ending: &test.ending,
            input: &test.input,
            command: without_values(&format!("{before}{}{after}", quoted(out.join(&test.path)))),
        });
        Content {
            command: without_values(&data.invocation.command),
            directory: &data.invocation.directory,
            summary,
            timeline: &data.timeline,
            files: files.collect(),
            branches: &self.branches,
            functions: &data.functions,
            lines: &data.lines,
            decisions: &data.decisions,
            examples: self.examples_of_vectors(),
            tests: tests.collect(),
            places: &self.findings,
            survivors: &self.survivors,
        }
    }

    fn examples_of_vectors(&self) -> BTreeMap<u32, usize> {
        let vectors = self.data.decisions.iter().flat_map(|decision| &decision.vectors);
        let wanted: HashSet<_> = vectors.map(|vector| vector.outcome).collect();
        let tests = self.data.tests.iter().enumerate();
        let all = tests.flat_map(|(index, test)| test.outcomes.iter().map(move |&it| (it, index)));
        all.filter(|(outcome, _)| wanted.contains(outcome)).collect()
    }

    /// A file's name without the folder that the run was started in, or made for itself.
    fn short_name<'a>(&self, file: &'a File) -> &'a str {
        let path = Path::new(&file.name);
        let short = match file.temporary {
            true => path.file_name().map(Path::new),
            false => [&self.data.invocation.directory, "."]
                .iter()
                .find_map(|dir| path.strip_prefix(dir).ok()),
        };
        short.and_then(Path::to_str).unwrap_or(&file.name)
    }
}

/// A source from `slalom-cc` starts with a `#define` for each `-D`. This leaves out their values.
fn without_definitions(text: &str) -> String {
    let mut is_start = true;
    let shown = |line: &str| {
        let mut words = line.split_whitespace();
        let directive = words.next();
        is_start &= matches!(directive, None | Some("#define" | "#undef" | "#pragma"));
        match words.next().filter(|_| is_start && directive == Some("#define")) {
            Some(name) => format!("#define {name} /* from the command line */\n"),
            None => line.to_owned(),
        }
    };
    text.split_inclusive('\n').map(shown).collect()
}
