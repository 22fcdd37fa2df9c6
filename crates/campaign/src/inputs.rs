//! From set files, task files and folders to a list of tasks.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use slalom_output::{decode, files_below, read_bytes};

use crate::{Error, folder};

/// The largest set file or task file that is read.
const MAX_BYTES: u64 = 16 << 20;

/// The tasks that `inputs` name: absolute paths, sorted, each once.
///
/// With a `property` file, tasks that list only other properties are left out, as in BenchExec.
pub fn find_tasks(
    inputs: &[PathBuf],
    property: Option<&Path>,
    note: &dyn Fn(&str),
) -> Result<Vec<PathBuf>, Error> {
    let mut tasks = BTreeSet::new();
    for input in inputs {
        let name = input.display();
        let kind = fs::metadata(input).map_err(|error| Error::unreadable(input, error))?;
        let found = if kind.is_dir() {
            in_folder(input, note)?
        } else if input.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("set")) {
            in_set(input, note)?
        } else if is_task(input) {
            vec![input.clone()]
        } else {
            return Err(Error::Usage(format!(
                "{name} is not a task: give .set, .yml, .c or .i files, or folders"
            )));
        };
        if found.is_empty() {
            return Err(Error::Usage(format!("{name} has no tasks: no .yml, .c or .i file")));
        }
        for task in found {
            tasks.insert(resolved(&task)?);
        }
    }
    if let Some(property) = property.and_then(Path::file_name) {
        let all = tasks.len();
        tasks.retain(|task| !lacks_property(task, property));
        let (property, advice) = (property.display(), "--goal branches or --goal error runs all");
        if tasks.is_empty() {
            return Err(Error::Usage(format!("no task lists the property {property}: {advice}")));
        } else if tasks.len() < all {
            let left_out = all - tasks.len();
            note(&format!("Left out {left_out} of {all} tasks, which lack {property}: {advice}."));
        }
    }
    Ok(tasks.into_iter().collect())
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|found| endings.iter().any(|&known| found == known))
}

fn is_yaml(path: &Path) -> bool {
    has_ending(path, &["yml", "yaml"])
}

fn is_task(path: &Path) -> bool {
    is_yaml(path) || has_ending(path, &["c", "i"])
}

fn text(path: &Path) -> Result<String, Error> {
    Ok(decode(&read_bytes(path, MAX_BYTES)?).into_owned())
}

/// The real folder of a file.
fn folder_of(file: &Path) -> Result<PathBuf, Error> {
    let folder = Path::new(".").join(file.parent().unwrap_or(file));
    folder.canonicalize().map_err(|error| Error::unreadable(file, error))
}

/// A link to a file is not followed, since the paths in a task start at the link's folder.
fn resolved(task: &Path) -> Result<PathBuf, Error> {
    Ok(folder_of(task)?.join(task.file_name().unwrap_or_default()))
}

/// Whether `file` is in one of Slalom's output folders below `root`.
fn is_output(file: &Path, root: &Path) -> bool {
    let mut above = file.ancestors().skip(1).take_while(|&folder| folder != root);
    above.any(|folder| folder.join("slalom-format.json").exists() || folder::has_plan(folder))
}

/// The task files below `root`, or else the C files. Slalom's own output is passed over.
fn in_folder(root: &Path, note: &dyn Fn(&str)) -> Result<Vec<PathBuf>, Error> {
    let files = files_below(root)?.into_iter();
    let files = files.filter(|file| is_task(file) && !is_output(file, root));
    let (mut tasks, programs): (Vec<_>, Vec<_>) = files.partition(|file| is_yaml(file));
    tasks.retain(|file| {
        let is_other = text(file).is_ok_and(|text| !text.contains("input_files"));
        if is_other {
            note(&format!("warning: {} is left out: it has no `input_files`", file.display()));
        }
        !is_other
    });
    Ok(if tasks.is_empty() { programs } else { tasks })
}

/// Each line of a set file is a name or a pattern, which starts at the file's folder.
fn in_set(set: &Path, note: &dyn Fn(&str)) -> Result<Vec<PathBuf>, Error> {
    let folder = folder_of(set)?;
    let mut tasks = Vec::new();
    for (line, number) in text(set)?.lines().map(str::trim).zip(1..) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let place = format!("{}:{number}", set.display());
        let mut found = matches(&folder, line)
            .map_err(|cause| Error::Usage(format!("{place}: cannot use `{line}`: {cause}")))?;
        found.retain(|file| is_task(file) && file.is_file());
        if found.is_empty() {
            // The sets of SV-Benchmarks have such lines, and so does any partial copy of it.
            note(&format!("warning: {place}: `{line}` matches no .yml, .c or .i file"));
        }
        tasks.extend(found);
    }
    Ok(tasks)
}

fn matches(folder: &Path, line: &str) -> Result<Vec<PathBuf>, Box<dyn std::error::Error>> {
    // A comment may end the line, unless the whole of it is the name of a file.
    let name = line.split_once(" #").or(line.split_once("\t#")).map_or(line, |(name, _)| name);
    let name = name.trim_end();
    if let Some(file) = [line, name].map(|one| folder.join(one)).into_iter().find(|p| p.is_file()) {
        return Ok(vec![file]);
    } else if name.contains(char::REPLACEMENT_CHARACTER) {
        return Err("it is not UTF-8; save this file as UTF-8".into());
    }
    // `glob` would follow links below a `**`, and never end if they form loops.
    let parts: Vec<_> = Path::new(name).iter().collect();
    let (start, deep) = parts.split_at(parts.iter().take_while(|&&part| part != "**").count());
    let folder = Pattern::escape(folder.to_str().ok_or("the folder's name is not UTF-8")?);
    let pattern: PathBuf = [OsStr::new(&folder)].iter().chain(start).collect();
    // `glob` panics on a name that is not UTF-8 if it is asked to skip hidden files itself.
    let found = glob::glob_with(&pattern.to_string_lossy(), MatchOptions::new())?;
    let mut found = found.collect::<Result<Vec<_>, _>>()?;
    if !deep.is_empty() {
        found = below(&found, &Pattern::new(&PathBuf::from_iter(deep).to_string_lossy())?)?;
    }
    found.retain(|file| !file.file_name().is_some_and(|n| n.as_encoded_bytes().starts_with(b".")));
    Ok(found)
}

/// The files below `roots` whose paths from there match, without Slalom's own output.
fn below(roots: &[PathBuf], pattern: &Pattern) -> Result<Vec<PathBuf>, Error> {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let mut found = Vec::new();
    for root in roots.iter().filter(|root| root.is_dir()) {
        found.extend(files_below(root)?.into_iter().filter(|file| {
            let name = file.strip_prefix(root).unwrap_or(file).to_string_lossy();
            pattern.matches_with(&name, options) && !is_output(file, root)
        }));
    }
    Ok(found)
}

/// Whether a task file names property files, and none that is called `property`.
fn lacks_property(task: &Path, property: &OsStr) -> bool {
    let Some(Ok(text)) = is_yaml(task).then(|| text(task)) else { return false };
    let lines = text.lines().filter_map(|line| line.split('#').next());
    let words = lines.flat_map(|line| line.split(|c: char| "/'\",{}[] \t".contains(c)));
    let listed: Vec<_> = words.filter(|word| word.ends_with(".prp")).collect();
    !listed.is_empty() && !listed.iter().any(|&name| name == property)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tasks that `inputs` name among `files`.
    fn found(files: &[(&str, &str)], inputs: &[&str], property: Option<&str>) -> Vec<String> {
        let dir = tempfile::Builder::new().prefix("a[1]*").tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap();
        for (name, text) in files {
            fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            fs::write(root.join(name), text).unwrap();
        }
        let inputs: Vec<_> = inputs.iter().map(|input| root.join(input)).collect();
        let tasks = find_tasks(&inputs, property.map(Path::new), &|_| {}).unwrap();
        tasks.iter().map(|task| task.strip_prefix(&root).unwrap().display().to_string()).collect()
    }

    #[test]
    fn a_set_gives_each_task_once_and_in_order() {
        let set =
            "\u{feff}# all\r\n\r\n  ../b/*.yml # two\r\n../a[1].c\r\ngone/*.yml\r\n../b/x.yml";
        let names = ["b/y.yml", "b/x.yml", "b/._x.yml", "b/x.c", "a[1].c"];
        let files = [&names.map(|name| (name, ""))[..], &[("sets/s.set", set)]].concat();
        assert_eq!(
            found(&files, &["b/y.yml", "sets/s.set"], None),
            ["a[1].c", "b/x.yml", "b/y.yml"]
        );
    }

    #[test]
    fn a_folder_gives_its_task_files_or_else_its_programs() {
        let files = [
            ("t/deep/a.yml", "input_files: a.c"),
            ("t/deep/a.c", ""),
            ("p/a.c", ""),
            ("p/sub/b.i", ""),
            ("p/ci.yml", "steps: []"),
            ("p/out/slalom-format.json", ""),
            ("p/out/harness.c", ""),
        ];
        assert_eq!(found(&files, &["t", "p"], None), ["p/a.c", "p/sub/b.i", "t/deep/a.yml"]);
    }

    #[test]
    fn a_property_file_selects_the_tasks_that_list_it_or_list_none() {
        let files = [
            ("has.yml", "input_files: a.c\nproperties:\n  - property_file: '../p/cover.prp'"),
            ("lacks.yml", "input_files: a.c\nproperties: [{property_file: x.prp}] # cover.prp"),
            ("none.yml", "input_files: a.c"),
        ];
        assert_eq!(found(&files, &["."], Some("p/cover.prp")), ["has.yml", "none.yml"]);
        assert_eq!(found(&files, &["."], None).len(), 3);
    }
}
