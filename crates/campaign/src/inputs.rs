//! From set files, task files and folders to a list of tasks.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use slalom_output::{
    FORMAT, decode, files_below, is_task_file, matching, read_bytes, read_task_properties,
};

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

fn is_task(path: &Path) -> bool {
    is_task_file(path) || path.extension().is_some_and(|ending| ending == "c" || ending == "i")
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
    above.any(|folder| folder.join(FORMAT).exists() || folder::has_plan(folder))
}

/// The task files below `root`, or else the C files. Slalom's own output is passed over.
fn in_folder(root: &Path, note: &dyn Fn(&str)) -> Result<Vec<PathBuf>, Error> {
    let files = files_below(root)?.into_iter();
    let files = files.filter(|file| is_task(file) && !is_output(file, root));
    let (mut tasks, programs): (Vec<_>, Vec<_>) = files.partition(|file| is_task_file(file));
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
        // A comment may end the line, unless the whole of it is the name of a file.
        let comment = line.find(" #").or(line.find("\t#")).filter(|_| !folder.join(line).is_file());
        let name = comment.map_or(line, |start| line[..start].trim_end());
        let mut found = matching(&folder, name, &mut { usize::MAX })
            .map_err(|cause| Error::Usage(format!("{place}: cannot use `{line}`: {cause}")))?;
        found.retain(|file| is_task(file) && !(name.contains("**") && is_output(file, &folder)));
        if found.is_empty() {
            // The sets of SV-Benchmarks have such lines, and so does any partial copy of it.
            note(&format!("warning: {place}: `{line}` matches no .yml, .c or .i file"));
        }
        tasks.extend(found);
    }
    Ok(tasks)
}

/// Whether a task file names property files, and none that is called `property`.
fn lacks_property(task: &Path, property: &OsStr) -> bool {
    let Some(Ok(listed)) = is_task_file(task).then(|| read_task_properties(task)) else {
        return false;
    };
    !listed.is_empty() && listed.iter().all(|file| file.file_name() != Some(property))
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
    fn two_stars_match_any_depth_but_no_hidden_file_or_output() {
        let names = ["a.c", "b/c/d.c", "b/e.i", ".f/g.c", "out/slalom-format.json", "out/h.c"];
        let sets = [("c.set", "**/*.c"), ("all.set", "b/**")];
        let files = [&names.map(|name| (name, ""))[..], &sets].concat();
        assert_eq!(found(&files, &["c.set"], None), ["a.c", "b/c/d.c"]);
        assert_eq!(found(&files, &["all.set"], None), ["b/c/d.c", "b/e.i"]);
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
