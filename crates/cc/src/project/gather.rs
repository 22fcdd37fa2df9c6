//! Gathers a program from binaries, by the rules of the linker and the loader.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{self, Path, PathBuf};

use slalom_model::DataModel;

use crate::Error;
use crate::arguments::Arguments;
use crate::binary::{Binary, Elf, Kind, damaged};
use crate::libraries::{Request, find_needed, requests};
use crate::record::{self, Link, Record, Symbols, Unit};

/// The C library and the compiler's own, which every link has, by name for `-l` or by soname.
const ALWAYS_LINKED: &str = "c m dl rt pthread gcc gcc_s gcc_eh libc.so.6 libm.so.6 \
    ld-linux.so.2 ld-linux-x86-64.so.2";
/// `-fsanitize` brings these. They are linked only for code that may be C++.
pub(super) const CXX_RUNTIMES: [&str; 2] = ["libstdc++.so.6", "libgcc_s.so.1"];
/// The most files that one program can lead to.
const MAX_FILES: usize = 4096;

/// Code that was linked together, and so shares all its global names.
#[derive(Default)]
pub(super) struct Scope {
    pub(super) file: PathBuf,
    /// For a shared library, the names that other scopes can see.
    pub(super) exports: Option<HashSet<String>>,
    pub(super) defined: HashSet<String>,
    pub(super) wrapped: Vec<String>,
}

pub(super) struct Archive {
    pub(super) path: PathBuf,
    pub(super) scope: usize,
    pub(super) has_sources: bool,
    /// Those that have not been taken.
    pub(super) members: Vec<Option<(String, Elf)>>,
}

/// The code of a program, as it is gathered.
#[derive(Default)]
pub struct Project {
    data_model: Option<(DataModel, PathBuf)>,
    program: Option<PathBuf>,
    /// Each file that has been read, and whether the linker needs it.
    seen: HashMap<PathBuf, bool>,
    /// The first is that of the sources, objects and archives on the command line.
    pub(super) scopes: Vec<Scope>,
    pub(super) units: Vec<(usize, Unit)>,
    pub(super) archives: Vec<Archive>,
    pub(super) undefined: Vec<String>,
    /// The flags that are left of the user's.
    pub(super) flags: Vec<OsString>,
    pub(super) foreign: Foreign,
}

/// The code that `slalom-cc` did not build.
#[derive(Default)]
pub(super) struct Foreign {
    /// What to call it in a warning.
    pub(super) names: Vec<String>,
    pub(super) objects: Vec<Vec<u8>>,
    pub(super) files: Vec<PathBuf>,
    /// Values of `-l`.
    pub(super) libraries: Vec<OsString>,
    pub(super) run_path: Vec<PathBuf>,
    pub(super) undefined: HashSet<String>,
    /// The functions of libFuzzer's interface that it defines.
    pub(super) harness: HashSet<String>,
}

impl Project {
    /// Reads the binaries that were named, and the libraries that the compiler's `flags` name.
    pub fn read(binaries: &[PathBuf], flags: &[OsString]) -> Result<Self, Error> {
        let mut project = Self { scopes: vec![Scope::default()], ..Self::default() };
        for path in binaries {
            if project.add_file(path, 0)? {
                project.link_as_it_is(path)?;
            }
        }
        // A flag for foreign code stays in its place, since its neighbours can change its meaning.
        let (arguments, mut replaced) = (Arguments::parse(flags), HashSet::new());
        let requests = requests(&arguments);
        for (index, request) in &requests {
            let Request::File(path, _) = request else { continue };
            if !project.add_file(path, 0)? && requests.iter().filter(|r| r.0 == *index).count() == 1
            {
                replaced.insert(*index);
            }
        }
        let kept =
            arguments.0.into_iter().enumerate().filter(|(index, _)| !replaced.contains(index));
        project.flags = kept.flat_map(|(_, argument)| argument.words).collect();
        Ok(project)
    }

    /// The data model of the binaries and the first of them, if there are any.
    pub fn data_model(&self) -> Option<(DataModel, &Path)> {
        self.data_model.as_ref().map(|(model, path)| (*model, path.as_path()))
    }

    /// Puts flags before the user's. Like those, their macros are not for the binaries' code.
    pub fn add_flags(&mut self, flags: &[OsString]) {
        self.flags.splice(..0, flags.iter().cloned());
    }

    /// Adds the names of a source that is compiled beside the binaries.
    pub fn add_source(&mut self, symbols: &Symbols) {
        self.add_symbols(symbols, 0);
    }

    fn add_symbols(&mut self, symbols: &Symbols, scope: usize) {
        self.scopes[scope].defined.extend(symbols.defined.iter().cloned());
        self.undefined.extend(symbols.undefined.iter().cloned());
    }

    /// Adds a file, and returns whether the linker still needs it.
    fn add_file(&mut self, path: &Path, scope: usize) -> Result<bool, Error> {
        let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        if let Some(&is_needed) = self.seen.get(&real) {
            return Ok(is_needed);
        } else if self.seen.len() >= MAX_FILES {
            return Err(damaged(path, format!("it is one of more than {MAX_FILES} libraries")));
        }
        // Shared libraries can need each other.
        self.seen.insert(real.clone(), false);
        let is_needed = self.add_new_file(path, &real, scope)?;
        self.seen.insert(real, is_needed);
        Ok(is_needed)
    }

    fn add_new_file(&mut self, path: &Path, real: &Path, scope: usize) -> Result<bool, Error> {
        let elf = match Binary::read(path)? {
            Binary::Elf(elf) => elf,
            Binary::Archive(members) => return self.add_archive(path, members, scope),
        };
        self.check_data_model(&elf, path)?;
        let refuse = |why: &str| Err(Error::File(path.to_owned(), why.to_owned()));
        match elf.kind {
            Kind::Program if !elf.has_sources() => refuse(
                "has no sources in it: build it from clean with CC=slalom-cc, and do not strip it",
            ),
            Kind::Program if self.program.replace(real.to_owned()).is_some() => {
                refuse("is a second program: give only one")
            }
            Kind::Object if !elf.records.is_empty() => {
                self.add_records(elf.records, path, scope).map(|_| false)
            }
            _ if elf.has_sources() => self.add_linked(elf, path, real).map(|()| false),
            _ => {
                let symbols = match elf.kind {
                    Kind::Object => elf.symbols,
                    _ => {
                        let found = path::absolute(path)?;
                        self.foreign.run_path.extend(found.parent().map(Path::to_owned));
                        let defined =
                            elf.symbols.defined.into_iter().filter(|it| is_of_harness(it));
                        Symbols { defined: defined.collect(), ..elf.symbols }
                    }
                };
                self.add_foreign(path.display().to_string(), &symbols, scope);
                Ok(true)
            }
        }
    }

    /// Returns whether the archive has foreign members.
    fn add_archive(
        &mut self,
        path: &Path,
        members: Vec<(String, Option<Elf>)>,
        scope: usize,
    ) -> Result<bool, Error> {
        let mut has_foreign = false;
        let has_sources = members.iter().any(|(_, elf)| elf.as_ref().is_some_and(Elf::has_sources));
        let mut archive =
            Archive { path: path.to_owned(), scope, has_sources, members: Vec::new() };
        for (name, elf) in members {
            has_foreign |= elf.as_ref().is_none_or(|elf| elf.records.is_empty());
            if let Some(elf) = elf {
                self.check_data_model(&elf, path)?;
                archive.members.push(Some((name, elf)));
            }
        }
        self.archives.push(archive);
        Ok(has_foreign)
    }

    fn check_data_model(&mut self, elf: &Elf, path: &Path) -> Result<(), Error> {
        let (model, first) = self.data_model.get_or_insert_with(|| (elf.data_model, path.into()));
        if *model == elf.data_model {
            return Ok(());
        }
        let why = format!("and {} mix 32-bit and 64-bit code: build them alike", first.display());
        Err(Error::File(path.to_owned(), why))
    }

    pub(super) fn add_foreign(&mut self, name: String, symbols: &Symbols, scope: usize) {
        self.add_symbols(symbols, scope);
        self.foreign.undefined.extend(symbols.undefined.iter().cloned());
        self.foreign.harness.extend(symbols.defined.iter().filter(|it| is_of_harness(it)).cloned());
        if !self.foreign.names.contains(&name) {
            self.foreign.names.push(name);
        }
    }

    fn link_as_it_is(&mut self, path: &Path) -> Result<(), Error> {
        let path = path::absolute(path)?;
        if !self.foreign.files.contains(&path) {
            self.foreign.files.push(path);
        }
        Ok(())
    }

    /// Adds a program or a shared library, and the shared libraries that it needs.
    fn add_linked(&mut self, elf: Elf, path: &Path, real: &Path) -> Result<(), Error> {
        let exports = (elf.kind == Kind::Shared).then(|| elf.symbols.defined.into_iter().collect());
        self.scopes.push(Scope { file: path.to_owned(), exports, ..Scope::default() });
        let shared = self.add_records(elf.records, path, self.scopes.len() - 1)?;
        for name in elf.needed.iter().filter(|name| !is_always_linked(name)) {
            let linked = shared.iter().find(|(known, _)| known == name).map(|(_, p)| Path::new(p));
            match (find_needed(name, real, &elf.run_path, linked), linked) {
                (Some(library), _) => {
                    if self.add_file(&library, 0)? {
                        self.link_as_it_is(&library)?;
                    }
                }
                (None, None) if name.to_str().is_some_and(record::is_library_name) => {
                    self.foreign.libraries.push(OsString::from_iter([":".as_ref(), &**name]));
                }
                (None, _) => return Err(gone(path, linked.unwrap_or(name.as_ref()))),
            }
        }
        Ok(())
    }

    /// Adds the records of `path`, and returns the shared libraries that it was linked with.
    pub(super) fn add_records(
        &mut self,
        records: Vec<Record>,
        path: &Path,
        scope: usize,
    ) -> Result<Vec<(OsString, OsString)>, Error> {
        let mut all_shared = Vec::new();
        for record in records {
            match record {
                Record::Unit(unit) => {
                    self.add_symbols(&unit.symbols, scope);
                    self.units.push((scope, unit));
                }
                Record::Object(object) => {
                    let bytes = object.bytes.unpack();
                    let bytes = bytes.ok_or_else(|| damaged(path, "an object in it is damaged"))?;
                    self.add_foreign(object.name, &Elf::parse(&bytes, path)?.symbols, scope);
                    self.foreign.objects.push(bytes);
                }
                Record::Link(Link { archives, shared, system, wrapped }) => {
                    // Even if all that was used of an archive is here, unoptimised code can need
                    // more: the one external definition of an inline function, for instance.
                    for (archive, has_foreign) in archives {
                        let archive = Path::new(&archive);
                        if !crate::is_binary(archive) {
                            if has_foreign {
                                return Err(gone(path, archive));
                            }
                        } else if self.add_file(archive, scope)? {
                            self.link_as_it_is(archive)?;
                        }
                    }
                    let system = system.into_iter().map(OsString::from);
                    self.foreign.libraries.extend(system.filter(|name| !is_always_linked(name)));
                    self.scopes[scope].wrapped.extend(wrapped);
                    all_shared.extend(shared);
                }
            }
        }
        Ok(all_shared)
    }
}

fn is_of_harness(name: &str) -> bool {
    name.starts_with("LLVMFuzzer")
}

fn is_always_linked(name: &OsStr) -> bool {
    ALWAYS_LINKED.split_whitespace().any(|known| name == known)
}

fn gone(path: &Path, library: &Path) -> Error {
    damaged(path, format!("it needs {}, which is gone", library.display()))
}
