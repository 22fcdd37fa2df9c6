//! Task files: BenchExec's YAML, which names a program and its data model.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use regex_lite::{Captures, Regex};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_saphyr::{Spanned, UserMessageFormatter};
use slalom_model::DataModel;

use super::error::{Problem, ReadError, quote};
use super::limits::{DEPTH, ENTRIES, SETTINGS_BYTES};
use super::{text, tree};

const NO_INPUT: &str = "expected `input_files` with the name of a C file";

/// What a task file says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    /// The files to compile: at least one, and all of them exist.
    pub sources: Vec<PathBuf>,
    /// The data model, if the file names one.
    pub data_model: Option<DataModel>,
}

/// A task before its files are looked up.
#[derive(Deserialize)]
pub struct Definition {
    format_version: Option<Spanned<String>>,
    input_files: Spanned<Names>,
    options: Option<Options>,
    /// Here it is a mistake, which would otherwise go unnoticed.
    data_model: Option<Spanned<IgnoredAny>>,
    #[serde(default)]
    properties: serde_json::Value,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`input_files` must be a name or a list of names")]
enum Names {
    One(String),
    Many(Vec<String>),
}

#[derive(Default, Deserialize)]
struct Options {
    language: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "not_empty")]
    data_model: Option<Spanned<String>>,
}

fn not_empty<'a, D: Deserializer<'a>>(from: D) -> Result<Option<Spanned<String>>, D::Error> {
    Spanned::deserialize(from).map(Some)
}

/// Whether a file's name makes it a task file.
pub fn is_task_file(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "yml" || ending == "yaml")
}

/// Reads a task file. The paths in it start at its own folder.
pub fn read_task(path: &Path) -> Result<Task, ReadError> {
    let task = read(path)?.resolve(path.parent().unwrap_or(path));
    task.map_err(|problem| problem.in_file(path))
}

/// The property files that a task file lists.
pub fn read_task_properties(path: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let properties = read(path)?.properties;
    let listed = properties.as_array().into_iter().flatten();
    Ok(listed.filter_map(|one| one["property_file"].as_str()).map(PathBuf::from).collect())
}

fn read(path: &Path) -> Result<Definition, ReadError> {
    parse(&text::read_bytes(path, SETTINGS_BYTES)?).map_err(|problem| problem.in_file(path))
}

pub fn parse(bytes: &[u8]) -> Result<Definition, Problem> {
    // The parser refuses control characters even in a comment.
    let is_stray = |c: char| c.is_control() && !matches!(c, '\0' | '\t' | '\n');
    let text = text::decode(bytes).replace(is_stray, "\u{fffd}");
    // Text copied from a web page has no-break spaces in its indentation and after its colons,
    // where YAML would make them part of a key.
    let spaces = Regex::new("(?m)^[- \u{a0}]+|:\u{a0}").expect("the pattern is valid");
    let text = spaces.replace_all(&text, |it: &Captures<'_>| it[0].replace('\u{a0}', " "));
    let budget = serde_saphyr::budget! {
        max_depth: DEPTH,
        max_total_scalar_bytes: 4 * SETTINGS_BYTES as usize,
    };
    let options = serde_saphyr::options! { budget: budget, with_snippet: false };
    // This passes over the empty document after a last `---`.
    let mut tasks: Vec<Definition> = serde_saphyr::from_multiple_with_options(&text, options)
        .map_err(|error| {
            let line = error.location().map_or(1, |place| place.line() as usize);
            Problem::new(line, error.render_with_formatter(&UserMessageFormatter))
        })?;
    match tasks.pop() {
        Some(task) if tasks.is_empty() => Ok(task),
        Some(task) => Err(Problem::new(line(&task.input_files), "a file can hold only one task")),
        None => Err(Problem::new(1, NO_INPUT)),
    }
}

fn line<T>(value: &Spanned<T>) -> usize {
    value.referenced.line() as usize
}

/// Reads the optional value of `key`, which must be one of `allowed`.
fn choice<T: Copy>(
    value: Option<Spanned<String>>,
    key: &str,
    allowed: &[(&str, T)],
) -> Result<Option<T>, Problem> {
    let Some(text) = value else { return Ok(None) };
    match allowed.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.value.trim())) {
        Some(&(_, choice)) => Ok(Some(choice)),
        None => {
            let names = allowed.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(" or ");
            let cause = format!("`{key}` is {}, but must be {names}", quote(&text.value));
            Err(Problem::new(line(&text), cause))
        }
    }
}

impl Definition {
    fn resolve(self, dir: &Path) -> Result<Task, Problem> {
        let versions = ["0.1", "1", "1.0", "2", "2.0", "2.1"].map(|version| (version, ()));
        choice(self.format_version, "format_version", &versions)?;
        let options = self.options.unwrap_or_default();
        choice(options.language, "language", &[("C", ())])?;
        let models = [("ILP32", DataModel::Ilp32), ("LP64", DataModel::Lp64)];
        let data_model = choice(options.data_model, "data_model", &models)?;
        if let Some(stray) = &self.data_model {
            return Err(Problem::new(line(stray), "`data_model` belongs indented under `options`"));
        }

        let refuse = |why: String| Problem::new(line(&self.input_files), why);
        let names = match &self.input_files.value {
            Names::One(name) => std::slice::from_ref(name),
            Names::Many(names) => names,
        };
        let (mut sources, mut budget) = (Vec::new(), ENTRIES);
        for name in names.iter().map(|name| name.trim_end_matches('\n')) {
            let found = tree::matching(dir, name, &mut budget)
                .map_err(|why| refuse(format!("cannot use {}: {why}", quote(name))))?;
            if found.is_empty() {
                let dir = if dir.as_os_str().is_empty() { Path::new(".") } else { dir };
                let (name, dir) = (quote(name), dir.display());
                return Err(refuse(format!("there is no input file {name} in {dir}")));
            }
            sources.extend(found);
        }
        if sources.is_empty() {
            return Err(refuse(NO_INPUT.into()));
        }
        let mut seen = HashSet::new();
        sources.retain(|path| seen.insert(path.clone()));
        // Tasks list the headers that their sources include, which are not compiled by themselves.
        let is_header = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "h");
        if !sources.iter().all(is_header) {
            sources.retain(|path| !is_header(path));
        }
        Ok(Task { sources, data_model })
    }
}
