//! `slalom report`, and the data that `slalom run` leaves for it.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use clap::Args;
use serde::Serialize;
use slalom_model::{Obstacle, Program};
pub use slalom_output::report::Recorder;
use slalom_output::report::{
    Commands, DATA_FILE, Data, DataError, Invocation, LCOV_START, PAGE_START, Report,
};
use slalom_output::{Extras, Output, OutputError};

use crate::cli::RunArgs;
use crate::console;
use crate::failure::Failure;
use crate::macros;
use crate::session::Session;
use crate::subject::{Subject, check_replaceable, folder_of, replay_command};
use crate::text::quoted;

#[derive(Debug, Args)]
pub struct ReportArgs {
    /// The output folder of a run
    #[arg(value_name = "OUT", default_value = "slalom-out")]
    out: PathBuf,
    /// Where to write the page [default: OUT/report.html]
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Where to write the coverage as LCOV [default: OUT/coverage.lcov]
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
}

/// Runs the command.
pub fn report(args: &ReportArgs, _session: &Session) -> Result<(), Failure> {
    let folder = Extras::open(&args.out)?;
    let data = read(&args.out)?;
    let html = Destination::new("--html", &args.html, &folder, "report.html", PAGE_START)?;
    let lcov = Destination::new("--lcov", &args.lcov, &folder, "coverage.lcov", LCOV_START)?;
    if identity(&html.path) == identity(&lcov.path) {
        return Err(Failure::Usage("--html and --lcov name one file: give each its own".into()));
    }

    let replays = Replays::new(data.invocation(), &args.out);
    let report = Report::new(data);
    let page = report.page(&replays).map_err(|error| Failure::fault("make the page", error))?;
    let coverage = report.lcov();
    html.write(&page, &folder)?;
    lcov.write(&coverage.text, &folder)?;
    console::warn(&coverage.warnings);
    console::say(&format!("Page  {}\nLCOV  {}", quoted(&html.path), quoted(&lcov.path)))
}

fn read(out: &Path) -> Result<Data, Failure> {
    const RESUME: &str = "repeat the `slalom run` command with --resume, which keeps the tests";
    let path = out.join(DATA_FILE);
    if !path.is_file() {
        return Err(Failure::Usage(format!(
            "{} has no {DATA_FILE}, since no search in it has come to its end: {RESUME}",
            out.display()
        )));
    }
    let unreadable = |why: String| Failure::Usage(format!("cannot read {}: {why}", path.display()));
    let bytes = fs::read(&path).map_err(|error| unreadable(error.to_string()))?;
    Data::parse(&bytes).map_err(|error| match error {
        DataError::TooNew(_) => unreadable(error.to_string()),
        DataError::Damaged(_) => unreadable(format!("{error}; {RESUME}")),
    })
}

/// Where one of the two files goes.
struct Destination {
    flag: &'static str,
    path: PathBuf,
    /// Its name, if it is in its usual place and so one of the folder's results.
    name: Option<&'static str>,
}

impl Destination {
    /// Refuses a `given` path that holds anything but an earlier file that begins with `start`.
    fn new(
        flag: &'static str,
        given: &Option<PathBuf>,
        folder: &Extras,
        name: &'static str,
        start: &str,
    ) -> Result<Self, Failure> {
        let usual = folder.dir().join(name);
        let Some(path) = given.clone().filter(|path| identity(path) != identity(&usual)) else {
            return Ok(Self { flag, path: usual, name: Some(name) });
        };
        check_replaceable(flag, &path, start.as_bytes())?;
        if !folder_of(&path).is_dir() {
            let path = path.display();
            return Err(Failure::Usage(format!("{flag} {path}: its folder does not exist")));
        }
        Ok(Self { flag, path, name: None })
    }

    fn write(&self, text: &str, folder: &Extras) -> Result<(), Failure> {
        let written = match self.name {
            Some(name) => folder.write(name, text.as_bytes()).map(drop),
            None => fs::write(&self.path, text)
                .map_err(|error| OutputError::Io(self.path.clone(), error)),
        };
        written.map_err(|error| match error {
            OutputError::Io(_, cause) | OutputError::Full(_, cause) => Failure::Usage(format!(
                "cannot write {}: {cause}; give another place with {}",
                self.path.display(),
                self.flag
            )),
            other => other.into(),
        })
    }
}

/// One path for all names of a file, which need not exist yet.
fn identity(path: &Path) -> PathBuf {
    let in_folder = || Some(fs::canonicalize(folder_of(path)).ok()?.join(path.file_name()?));
    fs::canonicalize(path).ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}

/// Replay commands that work in the run's directory, wherever its output folder has gone.
struct Replays {
    around: (String, String),
    then: PathBuf,
    now: PathBuf,
}

impl Replays {
    fn new(invocation: &Invocation, out: &Path) -> Self {
        let (directory, then) = (Path::new(&invocation.directory), PathBuf::from(&invocation.out));
        let full = identity(out);
        let now = if identity(&directory.join(&then)) == full {
            then.clone()
        } else if !directory.exists() {
            // The sources have moved too, and the best guess is that the user is with them.
            out.to_owned()
        } else {
            full.strip_prefix(directory).unwrap_or(&full).to_owned()
        };
        Self { around: invocation.replay.clone(), then, now }
    }
}

impl Commands for Replays {
    fn replay(&self, test: &str) -> String {
        format!("{}{}{}", self.around.0, quoted(self.now.join(test)), self.around.1)
    }

    fn update(&self, command: &str, test: &str) -> String {
        command.replacen(&quoted(self.then.join(test)), &quoted(self.now.join(test)), 1)
    }

    fn publish(&self, command: &str) -> String {
        macros::without_values(command)
    }
}

/// A recorder for the search that is about to begin.
pub fn recorder(
    args: &RunArgs,
    subject: &Subject,
    program: &Program,
    session: &Session,
) -> Recorder {
    // No argument can hold a zero byte, so this path is found nowhere else in the command.
    let test = Path::new("\0");
    let replay = replay_command(&args.subject, &args.clang, test, &[]);
    let (before, after) = replay.split_once(&quoted(test)).unwrap_or((&replay, ""));
    let words = ["slalom".into()].into_iter().chain(env::args_os().skip(1).map(quoted));
    let invocation = Invocation {
        command: words.collect::<Vec<String>>().join(" "),
        directory: env::current_dir().unwrap_or_default().to_string_lossy().into_owned(),
        out: args.out.to_string_lossy().into_owned(),
        replay: (before.into(), after.into()),
    };
    let compiled = subject.sources.iter().map(|source| source.path.as_path());
    Recorder::new(invocation, program, compiled, session.temporary())
}

/// Writes the data file, once the suite has been reduced. A failure is only a warning, since the
/// summary matters more.
pub fn save(
    mut recorder: Recorder,
    obstacles: &[Obstacle],
    summary: &impl Serialize,
    output: &Output,
) -> Option<String> {
    let folder = folder_of(output.suite_dir());
    for test in output.files_showing() {
        let path = test.path.strip_prefix(folder).unwrap_or(&test.path);
        recorder.show(test.order, path.to_string_lossy().into_owned(), &test.outcomes);
    }
    recorder.count(output.orders());
    let write = || -> Result<PathBuf, Box<dyn Error>> {
        let data = recorder.finish(obstacles, serde_json::to_value(summary)?)?;
        Ok(output.extras().write(DATA_FILE, &data)?)
    };
    write().err().map(|error| format!("`slalom report` cannot show this run: {error}"))
}
