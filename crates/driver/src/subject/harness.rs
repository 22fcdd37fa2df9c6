//! The harness that `--function` generates.

use std::path::Path;

use slalom_compile::Source;
use slalom_harness::{Harness, Unit};

use super::includes::{self, Originals};
use crate::paths::{folder_of, source_text};
use crate::{Error, Session};

/// How a generated harness begins.
const MARK: &str = "/* A harness that Slalom wrote for ";

/// A harness for one function.
pub struct Generated {
    function: String,
    /// The name by which it includes the function's source.
    included: String,
    harness: Harness,
}

impl Generated {
    pub fn new(
        function: &str,
        units: &[Unit],
        max_length: u32,
        originals: &Originals,
    ) -> Result<Self, Error> {
        let harness = slalom_harness::generate(units, function, max_length)?;
        let included = includes::name_for(&units[harness.unit], originals)?;
        Ok(Self { function: function.to_owned(), included, harness })
    }

    /// Writes the harness to a temporary file.
    pub fn source(&self, session: &Session) -> Result<Source, Error> {
        let path = session.write("harness/harness.c", &self.text("slalom run"))?;
        let mut flags = includes::shown_as(folder_of(&path), Path::new(""));
        flags.push(format!("-fno-builtin-{}", self.function).into());
        Ok(Source { path, flags })
    }

    pub fn function(&self) -> &str {
        &self.function
    }

    /// The function, and the source that defines it.
    pub fn title(&self) -> String {
        format!("{}() in {}", self.function, self.included)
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
        self.harness.warnings.iter().map(|warning| format!("in the harness, {warning}"))
    }

    /// Its C code, with a comment that says to run it with `command`.
    pub fn text(&self, command: &str) -> String {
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
    source_text(path).starts_with(MARK)
}
