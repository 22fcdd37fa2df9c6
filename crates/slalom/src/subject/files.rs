//! Turns the files that were named into sources and flags.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use slalom_cc::{Project, is_binary};
use slalom_compile::Source;
use slalom_model::{DataModel, Kind};

use super::{ProgramArgs, Subject, folder_of};
use crate::failure::Failure;
use crate::session::Session;
use crate::{console, harness};

/// Where in the session's temporary folder the sources from binaries are put.
pub const EXTRACTED: &str = "sources";

impl Subject {
    /// The program as its files give it, without a generated harness.
    pub(super) fn from_files(
        args: &ProgramArgs,
        user_flags: &[OsString],
        session: &Session,
    ) -> Result<Self, Failure> {
        let name = args.first().display();
        let (named, stated) = match &args.files[..] {
            [task] if is_task(task) => {
                let task = slalom_output::read_task(task)?;
                (task.sources, task.data_model)
            }
            files => (files.to_vec(), None),
        };
        let files = named.iter().map(|file| locate(file)).collect::<Result<Vec<_>, _>>()?;
        let (sources, binaries): (Vec<_>, Vec<_>) = files.into_iter().partition(|one| is_c(one));
        let Some(program) = sources.first().or(binaries.first()).cloned() else {
            return Err(Failure::Usage(format!("{name} names no input file")));
        };
        let mut project = Project::read(&binaries, user_flags)?;
        let data_model = data_model(args, stated, project.data_model())?;

        if project.data_model().is_some() {
            for source in &sources {
                let mut flags = Vec::new();
                for name in harness::includes::included_sources(source) {
                    flags.extend(project.include(&name, &session.temporary().join("included"))?);
                    flags.extend(["-idirafter".into(), ".".into()]);
                }
                flags.extend([user_flags.to_vec(), harness::header_flags(session)?].concat());
                let symbols = slalom_cc::symbols_of(source, &flags, data_model);
                // Ctrl-C reaches the compiler too, and its death is not the program's fault.
                session.signal().map_or(Ok(()), |signal| Err(Failure::Signal(signal)))?;
                project.add_source(&symbols?);
            }
        }
        let folder = session.temporary().join(EXTRACTED);
        let extracted = project.extract(args.harness.function(), &folder)?;
        if sources.is_empty() && extracted.sources.is_empty() {
            let advice = match args.harness.function() {
                Some(function) => format!("check that it defines `{function}`"),
                None => "name a harness beside it or give --function NAME".into(),
            };
            return Err(Failure::Usage(format!(
                "{name} has no code to start from: if slalom-cc built it, {advice}; if not, build \
                 it from clean with CC=slalom-cc"
            )));
        }
        console::warn(&extracted.warnings);
        let kept = extracted.sources.into_iter().map(|(path, flags)| Source { path, flags });
        let sources: Vec<_> = sources.into_iter().map(Source::from).chain(kept).collect();
        let flags = [extracted.flags.clone(), harness::header_flags(session)?].concat();
        let names_goal =
            || slalom_compile::is_task(&sources, &flags, session.temporary(), &session.stop_flag());
        let kind = if is_task(args.first()) || names_goal() {
            Kind::Task
        } else if args.harness.function().is_some()
            || sources.iter().any(|source| harness::is_generated(&source.path))
        {
            Kind::Function
        } else {
            Kind::Program
        };
        Ok(Self {
            sources,
            program,
            streams: args.input.streams(),
            harness: None,
            data_model,
            clang_flags: extracted.flags,
            kind,
            named,
            user_flags: user_flags.to_vec(),
        })
    }
}

/// The data model that the flag, the task file and the binaries agree on.
fn data_model(
    args: &ProgramArgs,
    stated: Option<DataModel>,
    built: Option<(DataModel, &Path)>,
) -> Result<DataModel, Failure> {
    let asked = match (stated, args.m32) {
        (Some(DataModel::Lp64), true) => {
            return Err(Failure::Usage(format!(
                "{} asks for the LP64 data model, and --m32 for ILP32: leave out --m32",
                args.first().display()
            )));
        }
        (_, true) => Some(DataModel::Ilp32),
        (stated, false) => stated,
    };
    match (asked, built) {
        (Some(asked), Some((built, path))) if asked != built => {
            let (bits, flag) = if built == DataModel::Lp64 { (64, "-m32") } else { (32, "-m64") };
            Err(Failure::Usage(format!(
                "{} has {bits}-bit code, but the other data model was asked for: build it again \
                 with {flag}",
                path.display()
            )))
        }
        _ => Ok(asked.or(built.map(|(model, _)| model)).unwrap_or(DataModel::Lp64)),
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|&known| found == known))
}

fn is_task(path: &Path) -> bool {
    has_extension(path, &["yml", "yaml"])
}

pub fn is_c(path: &Path) -> bool {
    has_extension(path, &["c", "i"])
}

/// The source or binary that `path` stands for, which can be read.
fn locate(path: &Path) -> Result<PathBuf, Failure> {
    let name = path.display();
    let unreadable = |error| Failure::Usage(format!("cannot read {name}: {error}"));
    if fs::metadata(path).map_err(unreadable)?.is_file() {
        File::open(path).map_err(unreadable)?;
        if is_c(path) || is_binary(path) {
            return Ok(path.to_owned());
        }
        // libtool leaves a script or a `.la` file where the binary is expected.
        let hidden = folder_of(path).join(".libs").join(path.file_name().unwrap_or_default());
        let places = match has_extension(path, &["la"]) {
            true => vec![hidden.with_extension("a"), hidden.with_extension("so")],
            false => vec![hidden],
        };
        if let Some(binary) = places.into_iter().find(|place| is_binary(place)) {
            return Ok(binary);
        }
    }
    if has_extension(path, &["xml", "bin", "zip"]) {
        return Err(Failure::Usage(format!(
            "{name} is not a C program, and looks like a test: `slalom replay` takes one test or \
             one folder of them, after the program, and `slalom run` takes them with --seeds"
        )));
    }
    Err(Failure::Usage(format!(
        "{name} is not a C program: give .c or .i files and libraries, a binary that slalom-cc \
         built, or one .yml task"
    )))
}

impl From<slalom_cc::Error> for Failure {
    fn from(error: slalom_cc::Error) -> Self {
        match error {
            slalom_cc::Error::File(..) => Self::Usage(error.to_string()),
            slalom_cc::Error::Compile(message) => Self::Build(message),
            other => Self::Fault(other.to_string()),
        }
    }
}
