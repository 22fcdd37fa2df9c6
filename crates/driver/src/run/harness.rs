//! Saves a generated harness in the output folder, from where it is then built.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use slalom_harness::{CALLS_HEADER, HEADER};
use slalom_model::DataModel;
use slalom_output::{Extras, redact};

use crate::subject::{CALLS_HEADER_FILE, ProgramOptions, Subject};
use crate::{Error, Session};

/// The files of the output folder that a new harness has replaced, with what they held.
#[derive(Default)]
pub struct Backup(Vec<(String, Vec<u8>)>);

impl Backup {
    fn replace(&mut self, extras: &Extras, name: &str, text: &str) -> Result<PathBuf, Error> {
        self.0.extend(extras.read(name)?.map(|earlier| (name.to_owned(), earlier)));
        Ok(extras.write(name, text.as_bytes())?)
    }

    /// Puts the files back, since the folder's tests are still for the earlier harness.
    pub fn restore(self, extras: &Extras) -> Result<(), Error> {
        self.0.iter().try_for_each(|(name, bytes)| Ok(extras.write(name, bytes).map(drop)?))
    }
}

/// Saves the subject's generated harness, if it has one. A harness with gaps is saved too, and
/// ends the run.
pub fn save(
    subject: &mut Subject,
    out: &Path,
    extras: &Extras,
    session: &Session,
) -> Result<Backup, Error> {
    let mut backup = Backup::default();
    let Some(generated) = subject.harness.as_ref().filter(|it| it.edited.is_none()) else {
        return Ok(backup);
    };
    let command = |name: &str| resume_command(subject, out, &extras.dir().join(name));
    let text = |name: &str| generated.text(&redact::without_values(&command(name)));
    let mut name = "harness.c".to_owned();
    for number in 2.. {
        if !extras.is_users(&name)? || extras.read(&name)? == Some(text(&name).into_bytes()) {
            break;
        }
        let path = extras.dir().join(&name);
        let note = format!("{} has your changes, so it is kept and not used.", path.display());
        session.monitor().note(&note);
        name = format!("harness-{number}.c");
    }
    let path = backup.replace(extras, &name, &text(&name))?;
    if !extras.is_users("slalom.h")? {
        backup.replace(extras, "slalom.h", HEADER)?;
    }
    if generated.library().is_some() && !extras.is_users(CALLS_HEADER_FILE)? {
        backup.replace(extras, CALLS_HEADER_FILE, CALLS_HEADER)?;
    }
    let tested = generated.tested();
    let function = tested.trim_end_matches("()");
    if !generated.gaps().is_empty() {
        session.warn(generated.warnings());
        return Err(Error::Usage(format!(
            "cannot make every argument of `{function}`\n  {}\n\
             Fill in each TODO in {}, and then run:\n  {}",
            generated.gaps().join("\n  "),
            path.display(),
            command(&name)
        )));
    }
    session.monitor().note(&format!("Saved a harness for {tested} as {}", path.display()));
    generated.build_as(path, &mut subject.sources[0], session)?;
    Ok(backup)
}

/// The command that goes on with this run, with the saved harness. One that makes a single call
/// takes the place of the flags that name its function.
fn resume_command(subject: &Subject, out: &Path, harness: &Path) -> String {
    let mut words: Vec<OsString> = vec!["slalom".into(), "run".into(), harness.into()];
    words.extend(subject.named.iter().map(Into::into));
    words.extend(["--out".into(), out.into(), "--resume".into()]);
    let m32 = subject.data_model == DataModel::Ilp32;
    let mut options = ProgramOptions { m32, ..subject.options.clone() };
    if subject.library().is_none() {
        (options.functions, options.skipped, options.contracts) = Default::default();
    }
    let mut extra = options.sanitize_flag();
    if subject.streams.wanted != options.streams(&[]).wanted {
        extra.splice(..0, ["--input".into(), "file".into()]);
    }
    options.command(words, &extra)
}
