//! Task files: BenchExec's YAML, which names a program and its data model.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use slalom_model::DataModel;

use super::error::{Problem, ReadError, quote};
use super::limits::{ENTRIES, SETTINGS_BYTES};
use super::text;
use super::yaml::{Document, Node};

/// What a task file says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    /// The files to compile: at least one, and all of them exist.
    pub sources: Vec<PathBuf>,
    /// The data model, if the file names one.
    pub data_model: Option<DataModel>,
}

/// A task before its files are looked up.
pub struct Definition {
    /// Each name or pattern under `input_files`, with its line.
    inputs: Vec<(usize, String)>,
    data_model: Option<DataModel>,
}

/// Reads a task file. The paths in it start at its own folder.
pub fn read_task(path: &Path) -> Result<Task, ReadError> {
    let bytes = text::read_bytes(path, SETTINGS_BYTES)?;
    let task = parse(&bytes).and_then(|task| task.resolve(path.parent().unwrap_or(path)));
    task.map_err(|problem| problem.in_file(path))
}

pub fn parse(bytes: &[u8]) -> Result<Definition, Problem> {
    let document = Document::parse(&text::decode(bytes))?;
    let no_input = |line| Problem::new(line, "expected `input_files` with the name of a C file");
    let root = document.root().ok_or_else(|| no_input(1))?;
    let files = root.get("input_files")?.ok_or_else(|| no_input(root.line()))?;

    let mut inputs = Vec::new();
    let mut total = 0;
    for file in files.items() {
        let name = file.text().filter(|name| !name.trim().is_empty());
        let name = name.ok_or_else(|| no_input(file.line()))?;
        total += name.len() as u64;
        if total > 4 * SETTINGS_BYTES {
            return Err(Problem::new(files.line(), "its aliases make `input_files` too long"));
        }
        inputs.push((file.line(), name.trim_end_matches('\n').to_owned()));
    }
    if inputs.is_empty() {
        return Err(no_input(files.line()));
    }

    let versions = ["0.1", "1", "1.0", "2", "2.0", "2.1"].map(|version| (version, ()));
    choice(root, "format_version", &versions)?;
    let mut data_model = None;
    if let Some(options) = root.get("options")? {
        choice(options, "language", &[("C", ())])?;
        let models = [("ILP32", DataModel::Ilp32), ("LP64", DataModel::Lp64)];
        data_model = choice(options, "data_model", &models)?;
    }
    if let Some(stray) = root.get("data_model")? {
        return Err(Problem::new(stray.line(), "`data_model` belongs indented under `options`"));
    }
    Ok(Definition { inputs, data_model })
}

/// Reads an optional `key` whose value must be one of `allowed`.
fn choice<T: Copy>(map: Node<'_>, key: &str, allowed: &[(&str, T)]) -> Result<Option<T>, Problem> {
    let Some(value) = map.get(key)? else { return Ok(None) };
    let text = value.text().unwrap_or_default().trim();
    match allowed.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)) {
        Some(&(_, choice)) => Ok(Some(choice)),
        None => {
            let names = allowed.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(" or ");
            let found = value.text().map_or("empty or a collection".to_owned(), quote);
            Err(Problem::new(value.line(), format!("`{key}` is {found}, but must be {names}")))
        }
    }
}

impl Definition {
    fn resolve(self, dir: &Path) -> Result<Task, Problem> {
        let mut sources = Vec::new();
        let mut budget = ENTRIES;
        for (line, name) in &self.inputs {
            sources.extend(find(dir, name, &mut budget).map_err(|why| Problem::new(*line, why))?);
        }
        let mut seen = HashSet::new();
        sources.retain(|path| seen.insert(path.clone()));
        // Tasks list the headers that their sources include, which are not compiled by themselves.
        let is_header = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "h");
        if !sources.iter().all(is_header) {
            sources.retain(|path| !is_header(path));
        }
        Ok(Task { sources, data_model: self.data_model })
    }
}

/// The files that `name` stands for. Wildcards may look at `budget` more folder entries.
fn find(dir: &Path, name: &str, budget: &mut usize) -> Result<Vec<PathBuf>, String> {
    if dir.join(name).is_file() {
        return Ok(vec![dir.join(name)]);
    } else if name.contains(char::REPLACEMENT_CHARACTER) {
        return Err(format!(
            "the name {} is not UTF-8: save this file as UTF-8, or write * for those letters",
            quote(name)
        ));
    }

    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let mut paths = vec![dir.to_owned()];
    for part in Path::new(name) {
        let wildcard = part.to_str().filter(|part| part.contains(['*', '?', '[']));
        let Some(pattern) = wildcard.and_then(|part| Pattern::new(part).ok()) else {
            paths.iter_mut().for_each(|path| path.push(part));
            paths.retain(|path| path.exists());
            continue;
        };
        for parent in std::mem::take(&mut paths) {
            for entry in fs::read_dir(Path::new(".").join(&parent)).into_iter().flatten().flatten()
            {
                let too_many = || format!("its wildcards search more than {ENTRIES} files");
                *budget = budget.checked_sub(1).ok_or_else(too_many)?;
                if pattern.matches_with(&entry.file_name().to_string_lossy(), options) {
                    paths.push(parent.join(entry.file_name()));
                }
            }
        }
    }
    paths.retain(|path| path.is_file());
    paths.sort();
    if paths.is_empty() {
        let dir = if dir.as_os_str().is_empty() { Path::new(".") } else { dir };
        return Err(format!("there is no input file {} in {}", quote(name), dir.display()));
    }
    Ok(paths)
}
