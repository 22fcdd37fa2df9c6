//! Sorts the files that were named into sources and binaries.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use slalom_cc::{database, is_binary};
use slalom_model::DataModel;
use slalom_output::is_task_file;

use super::database::Database;
use super::options::ProgramOptions;
use crate::Error;
use crate::paths::{folder_of, has_extension, is_source};

/// The files of a program. All of them can be read.
pub struct Files {
    /// As the user or the task file names them.
    pub named: Vec<PathBuf>,
    pub sources: Vec<PathBuf>,
    pub binaries: Vec<PathBuf>,
    pub database: Option<Database>,
    /// The first source, or else the first binary.
    pub main_file: PathBuf,
    /// The data model that the task file states.
    stated: Option<DataModel>,
}

impl Files {
    pub fn new(options: &ProgramOptions) -> Result<Self, Error> {
        let (named, stated) = match &options.files[..] {
            [task] if is_task_file(task) => {
                let task = slalom_output::read_task(task)?;
                (task.sources, task.data_model)
            }
            files => (files.to_vec(), None),
        };
        let (database, others) =
            match Vec::from_iter(named.iter().filter_map(|it| database::find(it)))[..] {
                [] => (None, named.clone()),
                [ref path] => {
                    let others = named.iter().filter(|it| database::find(it).is_none());
                    (Some(Database::read(path)?), others.cloned().collect())
                }
                [_, ref second, ..] => {
                    let name = second.display();
                    return Err(Error::Usage(format!(
                        "{name} is a second compilation database: give only one"
                    )));
                }
            };
        let stated = stated.or(database.as_ref().and_then(Database::data_model));
        let files = others.iter().map(|file| locate(file)).collect::<Result<Vec<_>, _>>()?;
        let (sources, binaries): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|one| is_source(one));
        let Some(main_file) =
            sources.first().or(database.as_ref().map(|it| &it.path)).or(binaries.first()).cloned()
        else {
            let name = options.files.first().map_or(Path::new("the command"), PathBuf::as_path);
            return Err(Error::Usage(format!("{} names no input file", name.display())));
        };
        Ok(Self { named, sources, binaries, database, main_file, stated })
    }

    /// The data model that `--m32`, the task file and the binary that was `built` agree on.
    pub fn data_model(
        &self,
        options: &ProgramOptions,
        built: Option<(DataModel, &Path)>,
    ) -> Result<DataModel, Error> {
        if self.stated == Some(DataModel::Lp64) && options.m32 {
            return Err(Error::Usage(format!(
                "{} asks for the LP64 data model, and --m32 for ILP32: leave out --m32",
                options.files[0].display()
            )));
        }
        match (options.m32.then_some(DataModel::Ilp32).or(self.stated), built) {
            (Some(asked), Some((built, path))) if asked != built => {
                let (bits, flag) =
                    if built == DataModel::Lp64 { (64, "-m32") } else { (32, "-m64") };
                Err(Error::Usage(format!(
                    "{} has {bits}-bit code, but the other data model was asked for: build it \
                     again with {flag}",
                    path.display()
                )))
            }
            (asked, _) => Ok(asked.or(built.map(|(model, _)| model)).unwrap_or(DataModel::Lp64)),
        }
    }
}

/// The source or binary that `path` stands for, which can be read.
fn locate(path: &Path) -> Result<PathBuf, Error> {
    let name = path.display();
    let unreadable = |error| Error::Usage(format!("cannot read {name}: {error}"));
    if fs::metadata(path).map_err(unreadable)?.is_file() {
        File::open(path).map_err(unreadable)?;
        if is_source(path) || is_binary(path) {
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
    if path.is_dir() {
        return Err(Error::Usage(format!(
            "{name} is not a C program, but a folder with no {}: give C or C++ sources, or \
             generate that file",
            database::FILE
        )));
    }
    if has_extension(path, &["xml", "bin", "zip"]) {
        return Err(Error::Usage(format!(
            "{name} is not a C program, and looks like a test: `slalom replay` takes one test or \
             one folder of them, after the program, and `slalom run` takes them with --seeds"
        )));
    }
    Err(Error::Usage(format!(
        "{name} is not a C program: give C or C++ sources and libraries, a binary that slalom-cc \
         built, or one .yml task"
    )))
}
