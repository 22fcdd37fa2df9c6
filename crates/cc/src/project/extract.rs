//! Writes a project's sources to a folder, so that they link as one program.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{self, Component, Path, PathBuf};

use super::gather::{CXX_RUNTIMES, Project, Scope};
use crate::arguments::Arguments;
use crate::binary::{damaged, read_file};
use crate::os_str::strip;
use crate::record::{self, MAX_BYTES, Unit};
use crate::{Error, ignorelist};

/// The most bytes of source in one program, headers included.
const MAX_TOTAL_BYTES: usize = 3 << 30;
/// How many files a warning names.
const LISTED: usize = 6;
const UNREADABLE: &str = "the source that slalom-cc kept is damaged or too large";

/// The functions of a libFuzzer harness, each with its result and its parameters. On x86, a `long`
/// is as wide as a `size_t`.
const HARNESS: [(&str, &str, &str); 4] = [
    ("LLVMFuzzerTestOneInput", "int", "void *, long"),
    ("LLVMFuzzerInitialize", "int", "void *, void *"),
    ("LLVMFuzzerCustomMutator", "long", "void *, long, long, int"),
    ("LLVMFuzzerCustomCrossOver", "long", "void *, long, void *, long, void *, long, int"),
];

/// What it takes to build the code of a [`Project`].
#[derive(Debug)]
pub struct Extracted {
    /// C files, each with its own flags.
    pub sources: Vec<(PathBuf, Vec<OsString>)>,
    /// Where each of those files was when it was compiled, if it had a path.
    pub originals: BTreeMap<PathBuf, PathBuf>,
    /// The user's flags, without the libraries that became sources, and with those that they need.
    pub flags: Vec<OsString>,
    /// What the user should know, one line each.
    pub warnings: Vec<String>,
}

impl Project {
    /// Takes the source that a harness includes by `name`, which starts at the working folder or at
    /// the root. Returns the flags with which clang finds it in `folder`, if the project has it.
    pub fn include(&mut self, name: &Path, folder: &Path) -> Result<Vec<OsString>, Error> {
        if !name.components().all(|part| matches!(part, Component::Normal(_))) {
            return Ok(Vec::new());
        }
        let undone = self.undone_macros();
        for original in [path::absolute(name)?, Path::new("/").join(name)] {
            let Some(unit) = self.take_source(&original)? else { continue };
            let text = unit.text.unpack().ok_or_else(|| damaged(&original, UNREADABLE))?;
            let copy = folder.join(name);
            fs::create_dir_all(copy.parent().unwrap_or(folder))?;
            fs::write(copy, [undone.as_bytes(), &text].concat())?;
            return Ok([flags(unit, folder)?, vec!["-iquote".into(), folder.into()]].concat());
        }
        Ok(Vec::new())
    }

    /// Writes what a program needs to `folder`. It starts at its entry, unless it is tested as a
    /// library: by some `functions`, or by all if that list is empty.
    pub fn extract(
        mut self,
        functions: Option<&[String]>,
        folder: &Path,
    ) -> Result<Extracted, Error> {
        self.take_members(functions)?;
        let folder = path::absolute(folder)?;
        let write = |subfolder: String, name: &Path, content: &[u8]| {
            let path = folder.join(&subfolder).join(name);
            fs::create_dir_all(folder.join(subfolder))?;
            fs::write(&path, content).map(|()| path)
        };
        let (mut sources, mut total, undone) = (Vec::new(), 0, self.undone_macros());
        let mut originals = BTreeMap::new();
        for (number, (scope, unit)) in self.units.iter().enumerate() {
            let original = Path::new(&unit.path);
            let text = unit.text.unpack().filter(|text| total + text.len() <= MAX_TOTAL_BYTES);
            let text = text.ok_or_else(|| self.too_large(*scope, original))?;
            total += text.len();
            let name = Path::new(original.file_name().unwrap_or("stdin".as_ref()));
            let text = [undone.as_bytes(), self.pragmas(*scope, unit).as_bytes(), &text].concat();
            let copy = write(number.to_string(), &name.with_extension(unit.extension()), &text)?;
            originals.extend(original.is_absolute().then(|| (copy.clone(), original.to_owned())));
            sources.push((copy, flags(unit, &folder)?));
        }
        if let Some(text) = self.callbacks() {
            let path = write("foreign".into(), "callbacks.c".as_ref(), text.as_bytes())?;
            sources.push((path, Vec::new()));
        }
        let objects =
            self.foreign.objects.iter().enumerate().map(|(number, bytes)| {
                write("foreign".into(), format!("{number}.o").as_ref(), bytes)
            });
        let flags = self.flags_with(objects.collect::<Result<_, _>>()?);
        Ok(Extracted { sources, originals, flags, warnings: self.warnings() })
    }

    fn too_large(&self, scope: usize, source: &Path) -> Error {
        let file = if scope == 0 { source } else { &self.scopes[scope].file };
        damaged(file, UNREADABLE)
    }

    /// Keeps the macros that were meant for the command line's sources out of compiled code.
    fn undone_macros(&self) -> String {
        let arguments = Arguments::parse(&self.flags);
        let undo = |(_, value): (_, &OsStr)| {
            let value = value.to_string_lossy();
            format!("#undef {}\n", value.split(['=', '(']).next().unwrap_or_default())
        };
        arguments.values(&["-D"]).map(undo).collect()
    }

    /// Settles the names that several scopes define as the loader would, and applies `--wrap`.
    fn pragmas(&self, number: usize, unit: &Unit) -> String {
        let (earlier, scope, later) =
            (&self.scopes[..number], &self.scopes[number], &self.scopes[number + 1..]);
        let (mut lines, defined) = (Vec::new(), &unit.symbols.defined);
        let own = defined.iter().chain(&unit.symbols.undefined);
        for name in own.filter(|name| is_identifier(name) && scope.defined.contains(*name)) {
            let exports = |scope: &Scope| {
                scope.defined.contains(name)
                    && scope.exports.as_ref().is_none_or(|all| all.contains(name))
            };
            if !exports(scope) {
                if earlier.iter().chain(later).any(|other| other.defined.contains(name)) {
                    lines.push(format!("redefine_extname {name} {name}_in_library_{number}"));
                }
            } else if earlier.iter().any(exports) && defined.contains(name) {
                lines.push(format!("weak {name}"));
            }
        }
        for name in scope.wrapped.iter().filter(|name| is_identifier(name)) {
            lines.push(format!("redefine_extname __real_{name} {name}"));
            if !defined.contains(name) {
                lines.push(format!("redefine_extname {name} __wrap_{name}"));
            }
        }
        lines.iter().map(|line| format!("#pragma {line}\n")).collect()
    }

    /// A source that lets foreign code call into the rest. An instrumented build hides all names
    /// but those that assembly mentions, even in a comment. It also tells the build which parts of a
    /// harness are in foreign code.
    fn callbacks(&self) -> Option<String> {
        let names = self.foreign.undefined.iter().filter(|n| is_identifier(n) && self.defines(n));
        let mut lines: BTreeSet<_> =
            names.map(|name| format!("__asm__(\"# {name}\");\n")).collect();
        let parts = HARNESS.iter().filter(|(name, ..)| self.foreign.harness.contains(*name));
        lines.extend(parts.map(|(name, result, parameters)| {
            format!("{result} {name}({parameters});\nvoid *slalom_{name} = {name};\n")
        }));
        (!lines.is_empty()).then(|| lines.into_iter().collect())
    }

    fn flags_with(&self, objects: Vec<PathBuf>) -> Vec<OsString> {
        let foreign = &self.foreign;
        let mut words: Vec<OsString> =
            objects.iter().chain(&foreign.files).map(|path| path.into()).collect();
        for name in &foreign.libraries {
            let is_cxx =
                strip(name, ":").is_some_and(|name| CXX_RUNTIMES.iter().any(|n| name == *n));
            let word = OsString::from_iter(["-l".as_ref(), &**name]);
            if !(words.contains(&word) || is_cxx && foreign.names.is_empty()) {
                words.push(word);
            }
        }
        if !words.is_empty() {
            words.insert(0, "--start-group".into());
            words.push("--end-group".into());
        }
        words.extend(foreign.run_path.iter().flat_map(|folder| ["-rpath".into(), folder.into()]));
        let words = words.into_iter().flat_map(|word| ["-Xlinker".into(), word]);
        let is_cxx = |name: &String| name.starts_with("_Z") || name.starts_with("__gxx_");
        let needs_cxx = foreign.undefined.iter().any(|name| is_cxx(name) && !self.defines(name));
        words
            .chain(self.flags.iter().cloned())
            .chain(needs_cxx.then(|| "-lstdc++".into()))
            .collect()
    }

    fn warnings(&self) -> Vec<String> {
        let has_changed = |unit: &&Unit| {
            let now = read_file(unit.path.as_ref(), MAX_BYTES);
            now.is_ok_and(|text| record::checksum(&text) != unit.checksum)
        };
        let changed = self.units.iter().map(|(_, unit)| unit).filter(has_changed);
        let changed: Vec<_> = changed.map(|unit| unit.path.display().to_string()).collect();
        let foreign = "slalom-cc did not build these, so they are linked as they are, and their \
                       branches are neither searched nor counted";
        let stale = "these have changed since they were compiled; build again to test the new code";
        [warning(foreign, &self.foreign.names), warning(stale, &changed)]
            .into_iter()
            .flatten()
            .collect()
    }
}

/// The flags for a kept source. Its ignore lists are written to `folder`.
fn flags(unit: &Unit, folder: &Path) -> Result<Vec<OsString>, Error> {
    // A pragma can turn a warning into an error, but not with `-w`.
    let mut flags: Vec<_> = unit.flags.iter().map(OsString::from).chain(["-w".into()]).collect();
    if let Some(path) = unit.path.to_str().filter(|path| !path.is_empty() && !path.contains('=')) {
        flags.push(format!("-fmacro-prefix-map={path}={}", unit.spelling).into());
    }
    for list in &unit.ignorelists {
        let list = list.unpack().ok_or_else(|| damaged(unit.path.as_ref(), UNREADABLE))?;
        flags.push(ignorelist::save(&list, folder)?);
    }
    Ok(flags)
}

fn is_identifier(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn warning(text: &str, names: &[String]) -> Option<String> {
    let more = names.len().saturating_sub(LISTED);
    let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
    (!names.is_empty()).then(|| format!("{text}: {}{rest}", names[..names.len() - more].join(", ")))
}
