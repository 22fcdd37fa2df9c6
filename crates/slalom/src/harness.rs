//! `--function`, `slalom header`, and what any harness needs in order to build.

pub mod includes;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use slalom_compile::{Source, dialect, split_flags};
use slalom_harness::{Error, HEADER, Harness, Unit};
use slalom_model::{DataModel, Stream};
use slalom_output::Extras;

use crate::cli::RunArgs;
use crate::console;
use crate::failure::Failure;
use crate::macros;
use crate::session::Session;
use crate::subject::Subject;
use crate::text::quoted;

/// How a generated harness begins.
const MARK: &str = "/* A harness that Slalom wrote for ";

#[derive(Debug, Args)]
pub struct HarnessArgs {
    /// Test this function, through a harness that is generated from its signature
    #[arg(long, value_name = "NAME", value_parser = function_name)]
    function: Option<String>,
}

/// A harness that was generated. It is the subject's first source.
pub struct Generated {
    function: String,
    /// The name by which it includes the function's source.
    included: String,
    harness: Harness,
}

fn function_name(text: &str) -> Result<String, &'static str> {
    let is_word = |letter: char| letter.is_alphanumeric() || "_$".contains(letter);
    match text {
        "main" => Err("a program is run from `main` anyway; see --input for how to feed it"),
        "LLVMFuzzerTestOneInput" => Err("this function needs no harness; leave out --function"),
        _ if text.is_empty() || !text.chars().all(is_word) => Err("give only the function's name"),
        _ => Ok(text.to_owned()),
    }
}

impl HarnessArgs {
    /// The function that is to be tested.
    pub fn function(&self) -> Option<&str> {
        self.function.as_deref()
    }

    /// Lets the sources include `slalom.h`, and adds the harness that was asked for.
    pub fn apply(&self, subject: &mut Subject, session: &Session) -> Result<(), Failure> {
        subject.clang_flags.extend(header_flags(session)?);
        if let Some(function) = self.function() {
            let generated = Generated::new(function, subject, session)?;
            let dir = session.temporary().join("harness");
            let path = write_temporary(&dir.join("harness.c"), &generated.text("slalom run"))?;
            let mut flags = includes::shown_as(&dir, Path::new(""));
            flags.push(format!("-fno-builtin-{function}").into());
            subject.sources.insert(0, Source { path, flags });
            if generated.harness.has_file && !subject.streams.wanted.contains(&Stream::File) {
                subject.streams.wanted.push(Stream::File);
            }
            subject.harness = Some(generated);
        }
        includes::resolve(subject, session)
    }

    /// The flags again, for a command that repeats them.
    pub fn words(&self) -> Vec<OsString> {
        self.function.iter().flat_map(|name| ["--function".into(), name.into()]).collect()
    }
}

impl Generated {
    fn new(function: &str, subject: &Subject, session: &Session) -> Result<Self, Failure> {
        if let Some(source) = subject.sources.iter().find(|source| is_generated(&source.path)) {
            let path = source.path.display();
            return Err(Failure::Usage(format!(
                "{path} is a harness already: leave out --function"
            )));
        }
        let units: Vec<_> = subject.sources.iter().map(|source| unit(source, subject)).collect();
        let harness = slalom_harness::generate(&units, function, subject.streams.max_length)?;
        let included = includes::name_for(&units[harness.unit], session)?;
        Ok(Self { function: function.to_owned(), included, harness })
    }

    /// The function, and the source that defines it.
    pub fn title(&self) -> String {
        format!("{}() in {}", self.function, self.included)
    }

    /// The guesses that the user should check.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.harness.warnings.iter().map(|warning| format!("in the harness, {warning}"))
    }

    fn text(&self, command: &str) -> String {
        let Self { function, included, harness: Harness { entries, code, .. } } = self;
        // Those two characters are only ever between quotes.
        let command = command.replace("*/", "*''/");
        let hide = entries.iter().map(|name| format!("#define {name} original_{name}\n"));
        let show = entries.iter().map(|name| format!("#undef {name}\n"));
        let (hide, show): (String, String) = (hide.collect(), show.collect());
        format!(
            "{MARK}{function}(). Edit it as you like, and run it with:\n *\n \
             *   {command}\n */\n#include \"slalom.h\"\n\n\
             {hide}#include \"{included}\"\n{show}\n{code}"
        )
    }
}

/// Whether a file is a harness that Slalom wrote.
pub fn is_generated(path: &Path) -> bool {
    includes::text_of(path).starts_with(MARK)
}

/// A source with the flags that the build gives it.
pub fn unit(source: &Source, subject: &Subject) -> Unit {
    let mut flags: Vec<OsString> = dialect(subject.kind).map(Into::into).collect();
    flags.extend(includes::flags_of(source));
    flags.extend(split_flags(&subject.clang_flags).0);
    flags.push(if subject.data_model == DataModel::Ilp32 { "-m32" } else { "-m64" }.into());
    Unit { path: source.path.clone(), flags }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Compile(message) => Self::Build(message),
            Error::Missing(_) => Self::Fault(error.to_string()),
            _ => Self::Usage(error.to_string()),
        }
    }
}

/// The flags with which clang finds `slalom.h`, unless the user has a copy.
pub fn header_flags(session: &Session) -> Result<Vec<OsString>, Failure> {
    let dir = session.temporary().join("include");
    write_temporary(&dir.join("slalom.h"), HEADER)?;
    Ok(vec!["-idirafter".into(), dir.into()])
}

fn write_temporary(path: &Path, text: &str) -> Result<PathBuf, Failure> {
    let made = path.parent().map_or(Ok(()), fs::create_dir_all);
    (made.and_then(|()| fs::write(path, text)).map(|()| path.to_owned()))
        .map_err(|error| Failure::fault("write a temporary file", error))
}

/// `slalom header`.
pub fn print_header() -> Result<(), Failure> {
    console::say(HEADER.trim_end())
}

/// The files of the output folder that a new harness has replaced, with what they held.
#[derive(Default)]
pub struct Replaced(Vec<(String, Vec<u8>)>);

impl Replaced {
    fn write(&mut self, extras: &Extras, name: &str, text: &str) -> Result<PathBuf, Failure> {
        self.0.extend(extras.read(name)?.map(|earlier| (name.to_owned(), earlier)));
        Ok(extras.write(name, text.as_bytes())?)
    }

    /// Puts them back, since the folder's tests are still for the earlier harness.
    pub fn restore(self, extras: &Extras) -> Result<(), Failure> {
        self.0.iter().try_for_each(|(name, bytes)| Ok(extras.write(name, bytes).map(drop)?))
    }
}

/// Saves a generated harness in the output folder, from where it is then built. One that has gaps
/// is saved too, and ends the run.
pub fn save(subject: &mut Subject, args: &RunArgs, extras: &Extras) -> Result<Replaced, Failure> {
    let mut replaced = Replaced::default();
    let Some(generated) = &subject.harness else { return Ok(replaced) };
    let text = |name: &str| {
        generated.text(&macros::without_values(&command(subject, args, &extras.dir().join(name))))
    };
    let mut name = "harness.c".to_owned();
    for number in 2.. {
        if !extras.is_users(&name)? || extras.read(&name)? == Some(text(&name).into_bytes()) {
            break;
        }
        let path = extras.dir().join(&name);
        console::note(&format!("{} has your changes, so it is kept and not used.", path.display()));
        name = format!("harness-{number}.c");
    }
    let command = command(subject, args, &extras.dir().join(&name));
    let path = replaced.write(extras, &name, &text(&name))?;
    if !extras.is_users("slalom.h")? {
        replaced.write(extras, "slalom.h", HEADER)?;
    }
    let (function, gaps) = (&generated.function, &generated.harness.gaps);
    if !gaps.is_empty() {
        console::warn(&generated.warnings().collect::<Vec<_>>());
        return Err(Failure::Usage(format!(
            "cannot make every argument of `{function}`\n  {}\n\
             Fill in each TODO in {}, and then run:\n  {command}",
            gaps.join("\n  "),
            path.display()
        )));
    }
    console::note(&format!("Saved a harness for {function}() as {}", path.display()));
    subject.sources[0].path = path;
    Ok(replaced)
}

/// The command that goes on with this run, with the saved harness.
fn command(subject: &Subject, args: &RunArgs, harness: &Path) -> String {
    let mut words: Vec<OsString> = vec!["slalom".into(), "run".into(), harness.into()];
    words.extend(subject.named_sources().into_iter().map(Into::into));
    words.extend(["--out".into(), args.out.clone().into(), "--resume".into()]);
    words.extend((subject.data_model == DataModel::Ilp32).then(|| "--m32".into()));
    words.extend(args.subject.no_sandbox.then(|| "--no-sandbox".into()));
    words.extend(args.subject.input.words());
    if subject.streams.wanted != args.subject.input.streams().wanted {
        words.extend(["--input".into(), "file".into()]);
    }
    words.extend(args.findings.sanitize.words());
    let flags = subject.user_flags();
    words.extend((!flags.is_empty()).then(|| "--".into()));
    words.into_iter().chain(flags).map(quoted).collect::<Vec<_>>().join(" ")
}
