//! `slalom report`, and the data that `slalom run` leaves for it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use slalom_model::Obstacle;
use slalom_output::report::{
    DATA_FILE, Data, Invocation, LCOV_START, PAGE_START, Recorder, Report,
};
use slalom_output::text::quoted;
use slalom_output::{Extras, Output, OutputError};

use crate::builds::Builds;
use crate::paths::{canonical, check_replaceable, folder_of};
use crate::summary::Summary;
use crate::{Error, Session};

/// Writes the page and the LCOV file of the run in `out`, and gives their paths. Each goes into
/// that folder unless it is given another place.
pub fn write(
    out: &Path,
    html: Option<&Path>,
    lcov: Option<&Path>,
    session: &Session,
) -> Result<(PathBuf, PathBuf), Error> {
    let folder = Extras::open(out)?;
    let data = read(out)?;
    let html = Destination::new("--html", html, &folder, "report.html", PAGE_START)?;
    let lcov = Destination::new("--lcov", lcov, &folder, "coverage.lcov", LCOV_START)?;
    if canonical(&html.path) == canonical(&lcov.path) {
        return Err(Error::Usage("--html and --lcov name one file: give each its own".into()));
    }

    let shown = from_run(&data.invocation, out);
    let report = Report::new(data);
    let page = report.page(&shown).map_err(|error| Error::fault("make the page", error))?;
    let coverage = report.lcov();
    html.write(&page, &folder)?;
    lcov.write(&coverage.text, &folder)?;
    session.warn(&coverage.warnings);
    Ok((html.path, lcov.path))
}

fn read(out: &Path) -> Result<Data, Error> {
    let path = out.join(DATA_FILE);
    if !path.is_file() {
        return Err(Error::Usage(format!(
            "{} has no {DATA_FILE}, since no search in it has come to its end: repeat the `slalom run` \
             command with --resume, which keeps the tests",
            out.display()
        )));
    }
    let unreadable = |why: String| Error::Usage(format!("cannot read {}: {why}", path.display()));
    let bytes = fs::read(&path).map_err(|error| unreadable(error.to_string()))?;
    Data::parse(&bytes).map_err(unreadable)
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
        given: Option<&Path>,
        folder: &Extras,
        name: &'static str,
        start: &str,
    ) -> Result<Self, Error> {
        let usual = folder.dir().join(name);
        let Some(path) = given.filter(|path| canonical(path) != canonical(&usual)) else {
            return Ok(Self { flag, path: usual, name: Some(name) });
        };
        check_replaceable(flag, path, start.as_bytes())?;
        if !folder_of(path).is_dir() {
            let path = path.display();
            return Err(Error::Usage(format!("{flag} {path}: its folder does not exist")));
        }
        Ok(Self { flag, path: path.to_owned(), name: None })
    }

    fn write(&self, text: &str, folder: &Extras) -> Result<(), Error> {
        let written = match self.name {
            Some(name) => folder.write(name, text.as_bytes()).map(drop),
            None => fs::write(&self.path, text)
                .map_err(|error| OutputError::Io(self.path.clone(), error)),
        };
        written.map_err(|error| match error {
            OutputError::Io(_, cause) | OutputError::Full(_, cause) => Error::Usage(format!(
                "cannot write {}: {cause}; give another place with {}",
                self.path.display(),
                self.flag
            )),
            other => other.into(),
        })
    }
}

/// The path of the output folder from the run's directory, wherever that folder has gone.
fn from_run(invocation: &Invocation, out: &Path) -> PathBuf {
    let (directory, full) = (Path::new(&invocation.directory), canonical(out));
    if canonical(&directory.join(&invocation.out)) == full {
        invocation.out.clone().into()
    } else if !directory.exists() {
        // The sources have moved too, and the best guess is that the user is with them.
        out.to_owned()
    } else {
        full.strip_prefix(directory).unwrap_or(&full).to_owned()
    }
}

/// A recorder for the search that is about to begin.
pub(crate) fn recorder(
    builds: &Builds<'_>,
    command: &str,
    out: &Path,
    session: &Session,
) -> Recorder {
    let subject = builds.subject();
    // No argument can hold a zero byte, so this path is found nowhere else in the command.
    let test = Path::new("\0");
    let replay = subject.options.replay_command(test, &[]);
    let (before, after) = replay.split_once(&quoted(test)).unwrap_or((&replay, ""));
    let invocation = Invocation {
        command: command.to_owned(),
        directory: env::current_dir().unwrap_or_default().to_string_lossy().into_owned(),
        out: out.to_string_lossy().into_owned(),
        replay: (before.into(), after.into()),
    };
    let compiled = subject.sources.iter().map(|source| source.path.as_path());
    Recorder::new(invocation, builds.program(), compiled, session.temporary())
}

/// Writes the data file, once the suite has been reduced. A failure is only a warning, since the
/// summary matters more.
pub(crate) fn save(
    mut recorder: Recorder,
    obstacles: &[Obstacle],
    summary: &Summary,
    output: &Output,
) -> Option<String> {
    let folder = folder_of(output.suite_dir());
    for test in output.files_showing() {
        let path = test.path.strip_prefix(folder).unwrap_or(&test.path);
        recorder.show(test.order, path.to_string_lossy().into_owned(), &test.outcomes);
    }
    recorder.count(output.orders());
    let write = || -> Result<PathBuf, Box<dyn std::error::Error>> {
        let data = recorder.finish(obstacles, serde_json::to_value(summary)?)?;
        Ok(output.extras().write(DATA_FILE, &data)?)
    };
    write().err().map(|error| format!("`slalom report` cannot show this run: {error}"))
}
