//! The program's functions, which are read when a stack first needs them, and the calls among them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::parse;
use super::tree::{Callee, Function, Kind};
use crate::Frame;

/// A function's file, with no links or dots in its path, and its name.
pub type Key = (PathBuf, String);

/// A file that is compiled.
#[derive(Clone, Debug)]
pub struct Unit {
    /// The file.
    pub path: PathBuf,
    /// All the flags with which clang reads it.
    pub flags: Vec<OsString>,
    /// Whether it is a harness that Slalom wrote. No mistake is put down to its own functions.
    pub is_generated: bool,
}

#[derive(Debug, Default)]
pub struct Program {
    unread: Vec<Unit>,
    functions: HashMap<Key, Defined>,
    /// For each unit that has been read, the functions that it defines.
    scopes: Vec<HashMap<String, Key>>,
    external: HashMap<String, Key>,
    address_taken: Vec<(usize, String)>,
    files: HashMap<String, PathBuf>,
    /// Why a unit could not be read, if one could not.
    pub fault: Option<String>,
}

#[derive(Debug)]
struct Defined {
    function: Arc<Function>,
    scope: usize,
}

impl Program {
    pub fn new(mut units: Vec<Unit>) -> Self {
        // The rules are those of C. Mistakes in C++ are told apart by their lines.
        units.retain(|unit| !slalom_tools::is_cxx(&unit.path));
        Self { unread: units, ..Self::default() }
    }

    /// The one path of a file, however it is spelt. A file that is not there keeps its spelling.
    pub fn file(&mut self, spelling: &str) -> PathBuf {
        let resolve = || Path::new(spelling).canonicalize().unwrap_or_else(|_| spelling.into());
        self.files.entry(spelling.to_owned()).or_insert_with(resolve).clone()
    }

    pub fn key(&mut self, frame: &Frame) -> Key {
        (self.file(&frame.file), frame.function.clone())
    }

    /// The function of the first of `frames`. If it is in a header, its callers lead to its unit.
    pub fn function(&mut self, frames: &[Frame]) -> Option<Arc<Function>> {
        let key = self.key(frames.first()?);
        while !self.functions.contains_key(&key) && !self.unread.is_empty() {
            let unit_of = |frame: &Frame| {
                let stem = Path::new(&frame.file).file_stem();
                self.unread.iter().position(|unit| unit.path.file_stem() == stem)
            };
            let unit = self.unread.remove(frames.iter().find_map(unit_of).unwrap_or(0));
            self.read(&unit);
        }
        self.functions.get(&key).map(|defined| defined.function.clone())
    }

    /// The function that a name means in `caller`, if the caller's own unit defines it.
    pub fn neighbour(&self, caller: &Key, name: &str) -> Option<(&Key, &Function)> {
        let key = self.scopes[self.functions.get(caller)?.scope].get(name)?;
        Some((key, &self.functions.get(key)?.function))
    }

    fn read(&mut self, unit: &Unit) {
        let parsed = match parse::unit(&unit.path, &unit.flags) {
            Ok(parsed) => parsed,
            Err(cause) => return self.fault = Some(cause),
        };
        let (scope, mut names) = (self.scopes.len(), HashMap::new());
        let generated = unit.path.canonicalize().ok().filter(|_| unit.is_generated);
        for parse::Definition { file, name, is_static, function } in parsed.definitions {
            let key = (self.file(&file), name.clone());
            if generated.as_ref() == Some(&key.0) {
                continue;
            }
            if !is_static {
                self.external.insert(name.clone(), key.clone());
            }
            names.insert(name, key.clone());
            self.functions.entry(key).or_insert(Defined { function: Arc::new(function), scope });
        }
        self.scopes.push(names);
        self.address_taken.extend(parsed.address_taken.into_iter().map(|name| (scope, name)));
    }

    /// The functions that can call those of a `cycle` and be called by them: its strongly connected
    /// component of the call graph. A call through a pointer can reach any function of that type
    /// whose address is taken.
    pub fn component(&mut self, cycle: &[Frame]) -> BTreeSet<Key> {
        std::mem::take(&mut self.unread).iter().for_each(|unit| self.read(unit));
        let cycle: Vec<_> = cycle.iter().map(|frame| self.key(frame)).collect();
        let resolve =
            |scope: usize, name: &str| self.scopes[scope].get(name).or(self.external.get(name));
        let mut by_type = HashMap::<&str, HashSet<&Key>>::new();
        for key in self.address_taken.iter().filter_map(|(scope, name)| resolve(*scope, name)) {
            by_type.entry(&self.functions[key].function.signature).or_default().insert(key);
        }
        let mut callers = HashMap::<&Key, Vec<&Key>>::new();
        let reached = closure(&cycle, |caller| {
            let Some(Defined { function, scope }) = self.functions.get(caller) else {
                return Vec::new();
            };
            let mut callees = Vec::new();
            for node in &function.nodes {
                match node.kind {
                    Kind::Call(Callee::Program | Callee::Fatal) => {
                        callees.extend(resolve(*scope, &node.name))
                    }
                    Kind::Call(Callee::Indirect) => {
                        callees.extend(by_type.get(node.name.as_str()).into_iter().flatten())
                    }
                    _ => {}
                }
            }
            callees.iter().for_each(|&callee| callers.entry(callee).or_default().push(caller));
            callees
        });
        let reaching = closure(&cycle, |callee| callers.remove(callee).unwrap_or_default());
        reached.intersection(&reaching).map(|&key| key.clone()).collect()
    }
}

/// All that can be reached from `start` in steps of `next`.
fn closure<'a>(
    start: &'a [Key],
    mut next: impl FnMut(&'a Key) -> Vec<&'a Key>,
) -> HashSet<&'a Key> {
    let (mut seen, mut pending) = (HashSet::new(), Vec::from_iter(start));
    while let Some(key) = pending.pop() {
        if seen.insert(key) {
            pending.extend(next(key));
        }
    }
    seen
}
