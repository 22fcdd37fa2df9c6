//! The sources that a program takes from a compilation database, and their flags.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use slalom_cc::database::{self, Entry, shortest};
use slalom_compile::{Source, Symbols};
use slalom_harness::ENTRIES;
use slalom_model::DataModel;
use slalom_tools::is_cxx;

use super::conventions::Conventions;
use super::options::ProgramOptions;
use super::selection::{Candidate, Duplicate, Selection};
use crate::paths::{folder_of, is_source, source_text};
use crate::{Error, Session};

/// The largest database.
const MAX_BYTES: u64 = 256 << 20;
/// How many files a message names.
const LISTED: usize = 8;
const FUZZER_ENTRY: &str = "LLVMFuzzerTestOneInput";

/// A compilation database.
pub struct Database {
    pub path: PathBuf,
    entries: Vec<Entry>,
    /// The sources of the program, once they have been chosen.
    pub chosen: Vec<PathBuf>,
    /// The flags for the user's headers, and for a harness that includes them.
    pub header_flags: Vec<OsString>,
}

/// How the candidates are compiled.
pub struct Context<'a> {
    pub options: &'a ProgramOptions,
    /// The flags that every source gets after the user's.
    pub last_flags: &'a [OsString],
    pub data_model: DataModel,
    pub session: &'a Session,
}

impl Database {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let bytes = slalom_output::read_bytes(path, MAX_BYTES)?;
        let entries = database::parse(path, &slalom_output::decode(&bytes), is_source)?;
        Ok(Self { path: path.to_owned(), entries, chosen: Vec::new(), header_flags: Vec::new() })
    }

    /// The data model that all of its commands ask for, if that is not the usual one.
    pub fn data_model(&self) -> Option<DataModel> {
        self.entries.iter().all(|entry| entry.is_32_bit).then_some(DataModel::Ilp32)
    }

    /// Whether it lists a C++ source.
    pub fn has_cxx(&self) -> bool {
        self.entries.iter().any(|entry| is_cxx(&entry.path))
    }

    /// The program's sources: the `named` ones or else its entry's, and all that those need.
    pub fn choose(
        &mut self,
        named: &[PathBuf],
        context: &Context<'_>,
    ) -> Result<Vec<Source>, Error> {
        let mut sources: Vec<_> = named.iter().map(|path| self.source(path)).collect();
        let names: Vec<_> = named.iter().map(|path| shortest(path)).collect();
        let others = self.entries.iter().filter(|entry| !names.contains(&entry.path));
        sources.extend(others.map(|it| Source { path: it.path.clone(), flags: it.flags.clone() }));

        // What a harness defines and needs can depend on the fuzzers' macros.
        let telling = if named.is_empty() { &sources[..] } else { &sources[..named.len()] };
        let conventions = Conventions::of(telling, context.options, context.session);
        let taken = self.select(&sources, named.len(), conventions, context)?;
        let mut chosen: Vec<_> = taken.iter().map(|it| sources[it.0].clone()).collect();
        for (number, (_, entries)) in taken.iter().enumerate() {
            let aside =
                entries.iter().map(|name| format!("-D{name}=original_{name}{number}").into());
            chosen[number].flags.extend(aside);
        }
        let model = chosen.iter().find_map(|source| self.entry(&source.path));
        self.header_flags = model.map(|entry| self.lent_by(entry)).unwrap_or_default();
        self.chosen = chosen.iter().map(|source| source.path.clone()).collect();
        Ok(chosen)
    }

    /// A source's flags that any compiler takes, without those for Slalom's own builds.
    pub fn plain_flags(&self, source: &Source) -> Vec<OsString> {
        let is_own = |flag: &&OsString| {
            let starts = [
                "-ffile-prefix-map=",
                "-fsanitize-ignorelist=",
                "-DSLALOM_SEARCH",
                "-fno-sanitize",
            ];
            starts.iter().any(|start| flag.as_encoded_bytes().starts_with(start.as_bytes()))
        };
        source.flags.iter().filter(|flag| !is_own(flag)).cloned().collect()
    }

    fn entry(&self, path: &Path) -> Option<&Entry> {
        let path = shortest(path);
        self.entries.iter().find(|entry| entry.path == path)
    }

    /// A source with its flags. One that is not listed gets those of a source that it includes, or
    /// else of the nearest.
    fn source(&self, path: &Path) -> Source {
        let (text, name) = (source_text(path), shortest(path));
        let nearness = |entry: &&Entry| {
            let file = entry.path.file_name().unwrap_or_default().display();
            let is_included =
                ['"', '/'].iter().any(|start| text.contains(&format!("{start}{file}\"")));
            let parts = entry.path.components().zip(name.components());
            (is_included, parts.take_while(|(one, other)| one == other).count())
        };
        let borrowed = || {
            let recent = self.entries.iter().rev().filter(|it| it.recent_standard().is_some());
            let standard = recent.max_by_key(nearness).and_then(Entry::recent_standard);
            let mut flags = self.lent_by(self.entries.iter().rev().max_by_key(nearness)?);
            flags.extend(standard.filter(|_| is_cxx(path)).cloned());
            Some(flags)
        };
        let flags = self.entry(path).map(|entry| entry.flags.clone()).or_else(borrowed);
        Source { path: path.to_owned(), flags: flags.unwrap_or_default() }
    }

    /// An entry's flags for another file, which can then include any of the project's headers.
    fn lent_by(&self, model: &Entry) -> Vec<OsString> {
        let searched = self.entries.iter().flat_map(|entry| &entry.search).map(PathBuf::as_path);
        let beside = self.entries.iter().map(|entry| folder_of(&entry.path));
        let mut seen = BTreeSet::from_iter(model.search.iter().map(PathBuf::as_path));
        let folders = searched.chain(beside).chain([Path::new(".")]).filter(|&it| seen.insert(it));
        let search = folders.map(|it| OsString::from_iter(["-idirafter".as_ref(), it.as_os_str()]));
        // The system may have an installed version of the project's own header.
        let own = OsString::from_iter(["-iquote".as_ref(), folder_of(&model.path).as_os_str()]);
        model.portable_flags().cloned().chain([own]).chain(search).collect()
    }

    /// The places of the sources to take, each with its entries that must be set aside. The first
    /// `named` are taken in any case.
    fn select(
        &self,
        sources: &[Source],
        named: usize,
        conventions: Conventions,
        &Context { options, last_flags, data_model, session }: &Context<'_>,
    ) -> Result<Vec<(usize, Vec<&'static str>)>, Error> {
        let build = slalom_compile::Options {
            sources: sources.to_vec(),
            data_model,
            clang_flags: [&conventions.flags(session)?[..], &options.clang_flags, last_flags]
                .concat(),
            cache: session.cache().cloned(),
            temporary: Some(session.temporary().to_owned()),
            stop: session.stop_flag(),
            ..Default::default()
        };
        let results = slalom_compile::symbols(&build, session.temporary())?;
        let results: Vec<_> = results.into_iter().map(|it| it.map_err(Error::from)).collect();
        let candidate = |index: usize| Candidate {
            path: &sources[index].path,
            target: self.entry(&sources[index].path).map(|entry| &*entry.target),
            symbols: results[index].clone().unwrap_or_else(|_| Symbols::default()),
        };
        let candidates: Vec<_> = (0..sources.len()).map(candidate).collect();
        let failed =
            || (0..).zip(&results).filter_map(|(index, it)| Some((index, it.as_ref().err()?)));
        // A source that does not compile matters only if it may have what is sought.
        let blame = |names: &[&str]| {
            let has = |index: usize| {
                words(&source_text(&sources[index].path)).any(|it| names.contains(&it))
            };
            failed()
                .find(|&(index, _)| index < named || has(index))
                .map_or(Ok(()), |it| Err(it.1.clone()))
        };
        blame(&[])?;

        let used = candidates.iter().flat_map(|it| it.symbols.undefined.iter().cloned());
        let used = Vec::from_iter(BTreeSet::from_iter(used));
        let unknown =
            BTreeSet::from_iter(slalom_compile::undefined(&build, &used, session.temporary())?);
        let in_libraries = used.into_iter().filter(|name| !unknown.contains(name)).collect();
        let mut selection = Selection::new(&candidates, in_libraries);
        let explain = |duplicate| self.explain(duplicate, &candidates);
        (0..named).try_for_each(|index| selection.take(index)).map_err(explain)?;

        let start = match options.names_functions() {
            true => None,
            false => self.start(&candidates, named, options)?,
        };
        match start {
            Some(start) => selection.take(start).and_then(|()| selection.complete(&[])),
            None => take_library(&mut selection, &candidates, options),
        }
        .map_err(explain)?;

        let mut sought: Vec<_> =
            selection.missing().filter(|it| unknown.contains(*it)).map(String::as_str).collect();
        let is_defined = |name: &str| {
            candidates
                .iter()
                .any(|it| it.symbols.strong.contains(name) || it.symbols.local.contains(name))
        };
        sought
            .extend(options.functions.iter().map(String::as_str).filter(|name| !is_defined(name)));
        sought.extend(ENTRIES.iter().filter(|_| start.is_none() && !options.names_functions()));
        blame(&sought)?;
        if selection.taken.is_empty() {
            failed().next().map_or(Ok(()), |it| Err(it.1.clone()))?;
            // The generator of harnesses says what it looked for.
            selection.taken.push(0);
        }
        let aside = |index: usize| {
            let has = |name: &&str| candidates[index].symbols.strong.contains(*name);
            let is_other = start.is_some_and(|start| start != index);
            // A harness may leave its set-up to another file.
            let clashes = |name: &&str| {
                *name == "main"
                    || *name == FUZZER_ENTRY
                    || start.is_some_and(|it| candidates[it].symbols.strong.contains(*name))
            };
            let is_chosen = |name: &&str| index < named && *name != "main";
            ENTRIES
                .into_iter()
                .filter(|name| is_other && has(name) && clashes(name) && !is_chosen(name))
                .collect()
        };
        Ok(selection.taken.iter().map(|&index| (index, aside(index))).collect())
    }

    /// The source with the program's entry, if there is any.
    fn start(
        &self,
        candidates: &[Candidate<'_>],
        named: usize,
        options: &ProgramOptions,
    ) -> Result<Option<usize>, Error> {
        let has_streams = !options.streams(&[]).wanted.is_empty();
        let entries = if has_streams { ["main", FUZZER_ENTRY] } else { [FUZZER_ENTRY, "main"] };
        for (places, name) in [0..named, named..candidates.len()]
            .into_iter()
            .flat_map(|places| entries.map(|name| (places.clone(), name)))
        {
            let found: Vec<_> =
                places.filter(|&it| candidates[it].symbols.strong.contains(name)).collect();
            match found[..] {
                [] => {}
                [only] => return Ok(Some(only)),
                [first, ..] => {
                    let (path, example) = (self.path.display(), candidates[first].path.display());
                    return Err(Error::Usage(format!(
                        "{path} has several programs, since `{name}` is defined in {}. Name one of these \
                         or a harness beside it, or give --api HEADER or --function NAME:\n  \
                         slalom run {path} {example}",
                        listed(&found, candidates)
                    )));
                }
            }
        }
        Ok(None)
    }

    fn explain(
        &self,
        Duplicate { name, sources, are_needed }: Duplicate,
        candidates: &[Candidate<'_>],
    ) -> Error {
        let (path, files) = (self.path.display(), listed(&sources, candidates));
        let advice = match are_needed {
            true => {
                "The program needs both files. Name a file that has the rest of what one of them \
                     defines, or rename one definition"
                    .into()
            }
            false => format!(
                "Choose one by naming it beside the database:\n  slalom run {path} {} ...",
                candidates[sources[0]].path.display()
            ),
        };
        Error::Usage(format!("{path}: `{name}` is defined more than once, in {files}. {advice}"))
    }
}

/// Takes the sources of the functions that are tested, and their neighbours, which may make the
/// objects that those need.
fn take_library<'a>(
    selection: &mut Selection<'a>,
    candidates: &'a [Candidate<'a>],
    options: &ProgramOptions,
) -> Result<(), Duplicate> {
    let patterns: Vec<_> =
        options.functions.iter().filter_map(|it| glob::Pattern::new(it).ok()).collect();
    let is_asked = |name: &str| patterns.iter().any(|pattern| pattern.matches(name));
    let headers: Vec<_> = options.headers.iter().map(|path| source_text(path)).collect();
    let declared: BTreeSet<_> = headers.iter().flat_map(|text| words(text)).collect();
    let exported = |plain_only: bool| {
        candidates
            .iter()
            .filter(move |it| !(plain_only && it.has_entry()))
            .flat_map(|it| &it.symbols.strong)
            .map(String::as_str)
    };
    let mut wanted: Vec<_> =
        exported(false).filter(|name| is_asked(name) && !ENTRIES.contains(name)).collect();
    for name in options.functions.iter().filter(|name| !wanted.contains(&name.as_str())) {
        let sources: Vec<_> = (0..candidates.len())
            .filter(|&it| candidates[it].symbols.local.contains(name))
            .collect();
        match sources[..] {
            [] => {}
            _ if sources.iter().any(|index| selection.taken.contains(index)) => {}
            [only] => selection.take(only)?,
            _ => return Err(Duplicate { name: name.clone(), sources, are_needed: false }),
        }
    }
    wanted.extend(exported(true).filter(|name| declared.contains(name)));
    selection.complete(&wanted)?;

    let targets: BTreeSet<_> = selection
        .taken
        .iter()
        .map(|&it| (candidates[it].target, folder_of(candidates[it].path)))
        .collect();
    for (index, candidate) in candidates.iter().enumerate() {
        let is_near =
            targets.is_empty() || targets.contains(&(candidate.target, folder_of(candidate.path)));
        let is_plain_c =
            candidate.path.extension().is_some_and(|it| it == "c") && !candidate.has_entry();
        let earlier = selection.taken.len();
        if is_near
            && is_plain_c
            && !candidate.symbols.strong.is_empty()
            && let Err(duplicate) = selection.take(index).and_then(|()| selection.complete(&[]))
        {
            // A neighbour that repeats a definition is another variant, unless all are to be tested.
            if !options.names_functions()
                && !duplicate.sources.iter().any(|it| {
                    targets.contains(&(candidates[*it].target, folder_of(candidates[*it].path)))
                })
            {
                return Err(Duplicate { are_needed: false, ..duplicate });
            }
            selection.taken.truncate(earlier);
        }
    }
    Ok(())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}

fn listed(indices: &[usize], candidates: &[Candidate<'_>]) -> String {
    let names = indices.iter().take(LISTED).map(|&it| candidates[it].path.display().to_string());
    let more = indices.len().saturating_sub(LISTED);
    Vec::from_iter(names.chain((more > 0).then(|| format!("and {more} more")))).join(", ")
}
