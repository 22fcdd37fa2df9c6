//! The harness that is generated for `--function`, for `--api`, and for sources that have no way in.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use similar::{Algorithm, DiffTag};
use slalom_compile::Source;
use slalom_harness::{CALLS_HEADER, Harness, Include, Library, Request, Unit};
use slalom_output::export::Units;
use slalom_output::text::counted;

use super::includes::{self, Originals};
use crate::paths::{folder_of, source_text};
use crate::{Error, Session};

/// How a generated harness begins.
const MARK: &str = "/* A harness that Slalom wrote for ";
/// What a harness of sequences includes beside `slalom.h`.
pub const CALLS_HEADER_FILE: &str = "slalom-calls.h";
/// Without this macro, such a harness is no more than the files that it includes.
const SEARCH: &str = "SLALOM_SEARCH";

/// Where a harness is built from, in the temporary folder, if not from the output folder.
const TEMPORARY: &str = "harness/harness.c";

/// How many stubs a warning names.
const LISTED_STUBS: usize = 12;

/// A harness that Slalom has written.
pub struct Generated {
    /// What it tests, such as `parse()`.
    tested: String,
    /// The functions that are not to be taken for the compiler's own.
    functions: Vec<String>,
    /// The names by which it includes its files.
    included: Vec<String>,
    harness: Harness,
    is_sequence: bool,
    /// The user's own version of it, which is built in its place.
    pub edited: Option<PathBuf>,
}

impl Generated {
    pub fn new(
        request: &Request<'_>,
        originals: &Originals,
    ) -> Result<Self, slalom_harness::Error> {
        let harness = slalom_harness::generate(request)?;
        let name = |include: &Include| match include {
            Include::Unit(unit) => includes::name_for(&request.units[*unit], originals),
            Include::Header(path) => includes::name_for(
                &Unit { path: path.clone(), flags: request.header_flags.to_vec() },
                originals,
            ),
        };
        let included = harness.includes.iter().map(name).collect::<Result<_, _>>()?;
        let is_sequence = harness.noted_code.is_none();
        let functions: Vec<_> = match is_sequence {
            true => harness.library.targets().map(str::to_owned).collect(),
            false => request.functions.to_vec(),
        };
        let tested = match &functions[..] {
            [name] => format!("{name}()"),
            all => counted(all.len(), "function"),
        };
        Ok(Self { tested, functions, included, harness, is_sequence, edited: None })
    }

    /// Has a single call built as it is saved. Its tests are then exported as a program's are.
    pub fn take_no_notes(&mut self) {
        self.harness.noted_code = None;
    }

    /// Whether what is built is not the saved harness, but its twin that takes notes.
    fn has_twin(&self) -> bool {
        self.harness.noted_code.is_some() && self.harness.gaps.is_empty()
    }

    /// The twin. Each line has the number of its counterpart in the harness, and the name under which
    /// that is `saved`, so that findings point into a file that the user has.
    fn twin(&self, saved: Option<&Path>) -> Option<String> {
        let code = self.harness.noted_code.as_ref().filter(|_| self.has_twin())?;
        let texts = [self.text("slalom run"), self.with_code("slalom run", code, true)];
        let [plain, noted] = texts.each_ref().map(|text| text.lines().collect::<Vec<_>>());
        let name = saved.map_or(String::new(), |path| {
            let bytes = path.as_os_str().as_encoded_bytes().iter();
            format!(" \"{}\"", bytes.map(|byte| format!("\\{byte:03o}")).collect::<String>())
        });
        let mut text = format!("#line 1{name}\n");
        for change in similar::capture_diff_slices(Algorithm::Myers, &plain, &noted) {
            let (tag, old, new) = change.as_tag_tuple();
            let lines = if tag == DiffTag::Equal { new.len().max(1) } else { 1 };
            for lines in noted[new].chunks(lines) {
                text += &format!("#line {}\n{}\n", old.start + 1, lines.join("\n"));
            }
        }
        Some(text)
    }

    /// Makes the harness that was `saved` the one that is built, or that its twin stands for.
    pub fn build_as(
        &self,
        saved: PathBuf,
        source: &mut Source,
        session: &Session,
    ) -> Result<(), Error> {
        source.path = match self.twin(Some(&saved)) {
            Some(text) => session.write(TEMPORARY, &text)?,
            None => saved,
        };
        Ok(())
    }

    /// Writes the harness to a temporary file, unless the user has their own.
    pub fn source(&self, session: &Session) -> Result<Source, Error> {
        let (path, mut flags) = match &self.edited {
            Some(path) => (path.clone(), Vec::new()),
            None => {
                let text = self.twin(None).unwrap_or_else(|| self.text("slalom run"));
                let path = session.write(TEMPORARY, &text)?;
                let flags = includes::shown_as(folder_of(&path), Path::new(""));
                (path, flags)
            }
        };
        flags.extend(self.functions.iter().map(|name| format!("-fno-builtin-{name}").into()));
        if self.unit_library().is_some() {
            session.write(Path::new("include").join(CALLS_HEADER_FILE), CALLS_HEADER)?;
            flags.extend([&format!("-D{SEARCH}"), "-idirafter", "."].map(Into::into));
            flags.extend(includes::shown_as(Path::new("."), Path::new("")));
        }
        Ok(Source { path, flags })
    }

    /// What it tests, such as `parse()` or `12 functions`.
    pub fn tested(&self) -> &str {
        &self.tested
    }

    /// That, and the files that have it.
    pub fn title(&self) -> String {
        format!("{} in {}", self.tested, self.included.join(", "))
    }

    /// Its functions, if it makes sequences of calls.
    pub fn library(&self) -> Option<&Arc<Library>> {
        self.is_sequence.then_some(&self.harness.library)
    }

    /// Its functions, if it takes notes of its calls.
    pub fn unit_library(&self) -> Option<&Arc<Library>> {
        (self.is_sequence || self.has_twin()).then_some(&self.harness.library)
    }

    /// The user's files that its sources are made of.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.harness.files.iter()
    }

    /// Whether it reads the file of `--input file`.
    pub fn needs_file(&self) -> bool {
        self.harness.has_file
    }

    /// The arguments that could not be generated, each with its reason.
    pub fn gaps(&self) -> &[String] {
        &self.harness.gaps
    }

    /// The guesses that the user should check.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let stubs: Vec<_> = self.library().iter().flat_map(|it| it.stubs()).collect();
        let more = stubs.len().saturating_sub(LISTED_STUBS);
        let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
        let names = stubs[..stubs.len() - more].join(", ");
        let stubs = format!(
            "these functions are never defined, so they are stubs whose results are searched: {names}{rest}"
        );
        let guesses =
            self.harness.warnings.iter().map(|warning| format!("in the harness, {warning}"));
        guesses.chain((!names.is_empty()).then_some(stubs))
    }

    /// What an exported file needs to make the same calls, with no tests yet.
    pub fn units(&self) -> Units {
        let Harness { entries, externals, macros, has_main, library, .. } = &self.harness;
        Units {
            includes: self.included.clone(),
            entries: entries.iter().map(|&name| name.to_owned()).collect(),
            externals: (externals.iter())
                .map(|(name, &is_own)| (name.clone(), is_own && !macros.contains(name)))
                .collect(),
            macros: macros.iter().filter(|name| Units::takes(name)).cloned().collect(),
            has_main: *has_main,
            is_single: !self.is_sequence,
            has_stubs: library.stubs().next().is_some(),
            support: library.support(),
            ..Units::default()
        }
    }

    /// Its C code, with a comment that says to run it with `command`.
    pub fn text(&self, command: &str) -> String {
        self.with_code(command, &self.harness.code, self.is_sequence)
    }

    fn with_code(&self, command: &str, code: &str, takes_notes: bool) -> String {
        let Self { tested, included, harness: Harness { entries, .. }, .. } = self;
        // Those two characters are only ever between quotes.
        let command = command.replace("*/", "*''/");
        let hide = entries.iter().map(|name| format!("#define {name} original_{name}\n"));
        let show = entries.iter().map(|name| format!("#undef {name}\n"));
        let files = included.iter().map(|name| format!("#include \"{name}\"\n"));
        let files: String = hide.chain(files).chain(show).collect();
        let head = format!(
            "{MARK}{tested}. Edit it as you like, and run it with:\n *\n *   {command}\n */\n"
        );
        match takes_notes {
            false => format!("{head}#include \"slalom.h\"\n\n{files}\n{code}"),
            true => format!(
                "{head}{files}\n{}\n#include \"slalom.h\"\n\n{code}#endif\n",
                start_of_sequences()
            ),
        }
    }
}

/// The lines by which a harness of sequences is known.
fn start_of_sequences() -> String {
    format!("#ifdef {SEARCH}\n#include \"{CALLS_HEADER_FILE}\"")
}

/// Whether a file is a harness that Slalom wrote.
pub fn is_generated(path: &Path) -> bool {
    source_text(path).starts_with(MARK)
}

/// Whether it is one that makes sequences of calls.
pub fn makes_sequences(path: &Path) -> bool {
    let text = source_text(path);
    text.starts_with(MARK) && text.contains(CALLS_HEADER_FILE)
}

/// Whether `path` is, or is in, an output folder whose tests are for a harness with a single call.
pub fn has_single_calls(path: &Path) -> bool {
    let folder = path.ancestors().take(3).find(|it| it.join(slalom_output::SUITE).is_dir());
    // An edited harness stays when a later run changes over to sequences.
    let folder = folder.filter(|it| !it.join(CALLS_HEADER_FILE).exists());
    folder.is_some_and(|it| is_generated(&it.join("harness.c")))
}
