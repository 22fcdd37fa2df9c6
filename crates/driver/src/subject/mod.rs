//! The program under test, as the user's options, a task file or a binary give it.

mod conventions;
mod cxx;
mod database;
mod file_name;
mod files;
mod harness;
mod includes;
mod mcdc;
mod options;
mod sanitize;
mod selection;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use slalom_cc::Project;
use slalom_compile::{Sanitizers, Shape, Source, Streams, dialect, split_flags};
use slalom_harness::{Contracts, HEADER, Library, Request, Unit};
use slalom_model::{DataModel, Entry, Kind, Stream};
use slalom_output::{Metadata, Property, Purpose};
use slalom_tools::Language;
use slalom_triage::Sources;

pub use self::conventions::AFL_HEADER;
use self::conventions::Conventions;
use self::database::{Context, Database};
pub use self::harness::{CALLS_HEADER_FILE, Generated};
use self::includes::{Originals, Resolver};
pub use self::options::{MAX_LENGTH, ProgramOptions};
pub use self::sanitize::Sanitize;
use crate::changes::Changes;
use crate::paths::is_source;
use crate::{Error, Session};

/// The most files that a title names.
const TITLE_FILES: usize = 8;
/// The largest file of contracts.
const MAX_CONTRACTS_BYTES: u64 = 4 << 20;

/// A program, and all that it takes to compile it.
pub struct Subject {
    pub options: ProgramOptions,
    /// The files that the user named, or that a task file did.
    pub named: Vec<PathBuf>,
    /// The file that the suite's metadata names.
    pub main_file: PathBuf,
    /// The generated harness, the C files that were named, and then those from binaries.
    pub sources: Vec<Source>,
    pub harness: Option<Generated>,
    /// What `--contracts` has said.
    pub contracts: Contracts,
    pub streams: Streams,
    pub data_model: DataModel,
    pub kind: Kind,
    /// Whether it is built with the decisions of MC/DC.
    pub has_mcdc: bool,
    /// The user's flags for clang, with those that binaries and `slalom.h` add.
    pub clang_flags: Vec<OsString>,
    pub conventions: Conventions,
    /// The compilation database that gave it sources and their flags.
    pub database: Option<Database>,
    /// What differs from the revision of `--changed`.
    pub changes: Option<Changes>,
    originals: Originals,
    /// The part of the C++ library that is compiled with it.
    cxx_library: Option<Source>,
}

impl Subject {
    /// Reads the task file or the binaries, and generates the harness that was asked for. The
    /// program is given room for the `inputs` at these paths.
    pub fn new(
        options: &ProgramOptions,
        inputs: &[(&Path, Purpose)],
        session: &Session,
    ) -> Result<Self, Error> {
        let mut files = files::Files::new(options)?;
        let mut project = Project::read(&files.binaries, &options.clang_flags)?;
        let data_model = files.data_model(options, project.data_model())?;

        // clang finds `slalom.h` here, unless the user has a copy.
        session.write("include/slalom.h", HEADER)?;
        let header = ["-idirafter".into(), session.temporary().join("include").into()];
        let edited = files.sources.iter().find(|it| harness::makes_sequences(it)).cloned();
        let mut own: Vec<_> = files.sources.iter().cloned().map(Source::from).collect();
        if let Some(database) = &mut files.database {
            files.sources.retain(|it| Some(it) != edited.as_ref());
            let context = Context { options, last_flags: &header, data_model, session };
            own = database.choose(&files.sources, &context)?;
            files.main_file.clone_from(&own[0].path);
        }
        let conventions = Conventions::of(&own, options, session);
        let implied = conventions.flags(session)?;
        project.add_flags(&implied);
        if project.data_model().is_some() {
            for source in &own {
                let flags = [&source.flags[..], &implied, &options.clang_flags, &header].concat();
                add_to_project(&mut project, &source.path, &flags, data_model, session)?;
            }
        }
        let folder = session.temporary().join("sources");
        let is_library = options.names_functions() || edited.is_some();
        let extracted = project.extract(is_library.then_some(&options.functions[..]), &folder)?;
        let sources: Vec<_> = (own.into_iter().filter(|it| Some(&it.path) != edited.as_ref()))
            .chain(extracted.sources.into_iter().map(|(path, flags)| Source { path, flags }))
            .collect();
        if sources.is_empty() {
            return Err(no_code(options));
        }
        session.warn(&extracted.warnings);

        let clang_flags = [&extracted.flags[..], &header].concat();
        let stop = session.stop_flag();
        let shape = match slalom_output::is_task_file(&options.files[0]) {
            true => Shape::Task,
            false => slalom_compile::shape(&sources, &clang_flags, session.temporary(), &stop),
        };
        let kind = if shape == Shape::Task {
            Kind::Task
        } else if is_library || sources.iter().any(|it| harness::is_generated(&it.path)) {
            Kind::Function
        } else {
            Kind::Program
        };
        let mut streams = options.streams(inputs);
        streams.wanted.extend(conventions.implies_stdin.then_some(Stream::Stdin));
        let mut subject = Self {
            options: options.clone(),
            named: files.named,
            main_file: files.main_file,
            cxx_library: cxx::strings(&sources, session)?,
            sources,
            harness: None,
            contracts: read_contracts(options)?,
            streams,
            data_model,
            kind,
            has_mcdc: false,
            clang_flags,
            conventions,
            database: files.database,
            changes: None,
            originals: extracted.originals,
        };
        if is_library || shape == Shape::Library && subject.streams.wanted.is_empty() {
            // The tests of a folder are of no use to a harness that reads other values.
            let is_single =
                inputs.iter().any(|it| it.1 != Purpose::Search && harness::has_single_calls(it.0));
            subject.add_harness(edited, is_single, session)?;
        }
        if subject.harness.is_none() && (options.contracts.is_some() || !options.skipped.is_empty())
        {
            return Err(Error::Usage(
                "--skip and --contracts are for a library: give --api or --function too".into(),
            ));
        }
        if options.fails_allocations && subject.library().is_none() {
            let why = match subject.harness {
                None => "is for a library: give --api or --function too",
                Some(_) => {
                    "needs sequences of calls, and this function gets a single call: use a new output \
                            folder, and see that every argument can be made"
                }
            };
            return Err(Error::Usage(format!("--fail-allocations {why}")));
        }
        let (originals, flags) = (&subject.originals, &split_flags(&subject.clang_flags).0);
        Resolver { originals, flags, data_model, session }.resolve(&mut subject.sources)?;
        Ok(subject)
    }

    fn add_harness(
        &mut self,
        edited: Option<PathBuf>,
        is_single: bool,
        session: &Session,
    ) -> Result<(), Error> {
        if let Some(source) = self.sources.iter().find(|source| harness::is_generated(&source.path))
        {
            let path = source.path.display();
            return Err(Error::Usage(format!(
                "{path} is a harness already: leave out --function and --api"
            )));
        }
        cxx::check_harness(&self.sources)?;
        let units: Vec<_> = self.sources.iter().map(|source| self.unit(source)).collect();
        let (clang_flags, data_model) = (self.clang_flags.clone(), self.data_model);
        let linker = slalom_compile::Options {
            clang_flags,
            data_model,
            stop: session.stop_flag(),
            ..Default::default()
        };
        // If the linker cannot tell, the build says why. In a task, such a function returns 0.
        let link = |names: &[String]| match self.kind {
            Kind::Task => Vec::new(),
            _ => slalom_compile::undefined(&linker, names, session.temporary()).unwrap_or_default(),
        };
        let header_flags =
            self.database.as_ref().map(|it| it.header_flags.clone()).unwrap_or_default();
        let request = Request {
            units: &units,
            headers: &self.options.headers,
            header_flags: &self
                .unit(&Source { path: PathBuf::new(), flags: header_flags.clone() })
                .flags,
            functions: &self.options.functions,
            skipped: &self.options.skipped,
            contracts: &self.contracts,
            max_length: self.streams.max_length,
            is_single,
            fails_allocations: self.options.fails_allocations,
            environment: &self.options.environment,
            link: &link,
        };
        let mut generated = match Generated::new(&request, &self.originals) {
            // The build finds the way in, or says how to give one.
            Err(slalom_harness::Error::HasEntry | slalom_harness::Error::NoFunctions) => {
                return Ok(());
            }
            Err(error) if self.database.as_ref().is_some_and(Database::has_cxx) => {
                return Err(cxx::beside_cxx(error.into()));
            }
            result => result?,
        };
        generated.edited = edited;
        let is_own_file = |stream: &Stream| *stream == Stream::File && generated.needs_file();
        if self.kind == Kind::Task || !self.streams.wanted.iter().all(is_own_file) {
            generated.take_no_notes();
        }
        self.kind = if self.kind == Kind::Task { Kind::Task } else { Kind::Function };
        self.sources.insert(0, generated.source(session)?);
        self.sources[0].flags.splice(..0, header_flags);
        if generated.needs_file() && !self.streams.wanted.contains(&Stream::File) {
            self.streams.wanted.push(Stream::File);
        }
        self.harness = Some(generated);
        Ok(())
    }

    /// A source with the flags that the build gives it.
    fn unit(&self, source: &Source) -> Unit {
        let mut flags: Vec<OsString> = dialect(self.kind).map(Into::into).collect();
        flags.extend(includes::flags_of(source));
        flags.extend(split_flags(&self.clang_flags).0);
        flags.push(if self.data_model == DataModel::Ilp32 { "-m32" } else { "-m64" }.into());
        flags.retain(|flag| Language::of(&source.path).takes(flag));
        Unit { path: source.path.clone(), flags }
    }

    /// The files that were named, with the sources that a database gave in its place.
    pub fn files(&self) -> Vec<PathBuf> {
        let Some(database) = &self.database else { return self.named.clone() };
        let is_binary =
            |file: &&PathBuf| !is_source(file) && slalom_cc::database::find(file).is_none();
        database.chosen.iter().chain(self.named.iter().filter(is_binary)).cloned().collect()
    }

    /// The sources as the build gets them.
    pub fn compiled_sources(&self) -> Result<Vec<Source>, Error> {
        let own = match self.has_mcdc {
            true => self.sources.iter().map(mcdc::prepared).collect::<Result<_, _>>()?,
            false => self.sources.clone(),
        };
        Ok(own.into_iter().chain(self.cxx_library.clone()).collect())
    }

    /// Whether it has C++ in it, and so needs that library.
    pub fn has_cxx(&self) -> bool {
        self.cxx_library.is_some() || self.clang_flags.iter().any(|flag| flag == "-lstdc++")
    }

    /// The functions that it calls, if it makes sequences of calls.
    pub fn library(&self) -> Option<&Arc<Library>> {
        self.harness.as_ref()?.library()
    }

    /// The functions that it calls, if its tests can be written as unit tests.
    pub fn unit_library(&self) -> Option<&Arc<Library>> {
        self.harness.as_ref()?.unit_library()
    }

    /// What is tested: the functions, or else the files that were named.
    pub fn title(&self) -> String {
        if let Some(harness) = &self.harness {
            return harness.title();
        }
        let files = &self.options.files;
        let names = files.iter().take(TITLE_FILES).map(|file| file.display().to_string());
        let names = names.collect::<Vec<_>>().join(", ");
        match files.len().saturating_sub(TITLE_FILES) {
            0 => names,
            more => format!("{names} and {more} more"),
        }
    }

    /// The metadata of a suite with this goal.
    pub fn metadata(&self, property: Property) -> Metadata {
        Metadata {
            program: self.main_file.clone(),
            data_model: self.data_model,
            property,
            version: env!("CARGO_PKG_VERSION").into(),
        }
    }

    /// The sources by which findings are grouped. Nothing is parsed until there is a finding.
    pub fn triage_sources(&self) -> Sources {
        let units = self.sources.iter().map(|source| slalom_triage::Unit {
            path: source.path.clone(),
            flags: self.unit(source).flags,
            is_generated: harness::is_generated(&source.path),
        });
        let mut files = self.files();
        // A generated harness is in the output folder, which can be anywhere.
        files.retain(|file| is_source(file) && !harness::is_generated(file));
        files.extend(self.sources.iter().flat_map(|it| self.originals.get(&it.path).cloned()));
        Sources::new(units.collect(), &files)
    }

    /// The sanitizers of this program, which has this way in.
    pub fn sanitizers(&self, entry: &Entry) -> Sanitizers {
        sanitize::resolve(
            &self.options.sanitize,
            self.kind,
            &self.options.clang_flags,
            entry,
            self.library().is_some(),
        )
    }

    /// Refuses sanitizers that contradict each other, or that this machine lacks.
    pub fn check_sanitizers(&self) -> Result<(), Error> {
        sanitize::check(&self.options.sanitize)?;
        Ok(self.sanitizers(&Entry::default()).check(self.data_model)?)
    }
}

/// Tells a project of `slalom-cc` binaries which symbols a source beside them defines and needs.
fn add_to_project(
    project: &mut Project,
    source: &Path,
    flags: &[OsString],
    data_model: DataModel,
    session: &Session,
) -> Result<(), Error> {
    let mut own = Vec::new();
    for name in includes::as_harness(source)?.into_iter().flat_map(|outline| outline.includes) {
        own.extend(project.include(&name, &session.temporary().join("included"))?);
        own.extend(["-idirafter".into(), ".".into()]);
    }
    let symbols = slalom_cc::symbols_of(source, &[&own, flags].concat(), data_model);
    // Ctrl-C reaches the compiler too, and its death is not the program's fault.
    session.check_signal()?;
    project.add_source(&symbols?);
    Ok(())
}

fn read_contracts(options: &ProgramOptions) -> Result<Contracts, Error> {
    let Some(path) = &options.contracts else { return Ok(Contracts::default()) };
    let bytes = slalom_output::read_bytes(path, MAX_CONTRACTS_BYTES)?;
    let contracts = Contracts::parse(&slalom_output::decode(&bytes));
    contracts.map_err(|(line, why)| Error::Usage(format!("{}:{line}: {why}", path.display())))
}

fn no_code(options: &ProgramOptions) -> Error {
    let advice = match options.functions.first() {
        Some(function) => format!("check that it defines `{function}`"),
        None => "name a harness beside it, or give --api HEADER or --function NAME".into(),
    };
    Error::Usage(format!(
        "{} has no code to start from: if slalom-cc built it, {advice}; if not, build it from \
         clean with CC=slalom-cc",
        options.files[0].display()
    ))
}
