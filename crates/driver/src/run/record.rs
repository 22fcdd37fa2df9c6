//! `--record`: one JSON line for each activation of an analysis.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use slalom_engine::{Activation, Part, Verdict};
use slalom_model::Program;
use slalom_output::{SUITE, SUMMARY};

use crate::Error;
use crate::paths::{canonical, check_replaceable, folder_of};

/// How every line starts.
const LINE_START: &[u8] = br#"{"analysis":"#;

#[derive(Serialize)]
struct Line {
    analysis: Part,
    position: Option<String>,
    executions: u64,
    outcome: Verdict,
    finds: u64,
}

/// An open record file.
pub struct Record {
    path: PathBuf,
    file: BufWriter<File>,
}

impl Record {
    /// Refuses a path that is no place for a record. Nothing is changed.
    pub fn check(path: &Path, out: &Path) -> Result<(), Error> {
        let refuse = |why| Err(Error::Usage(format!("--record {}: {why}", path.display())));
        let folder = folder_of(path);
        let in_out = canonical(folder) == canonical(out);
        let name = path.file_name().unwrap_or_default();
        let reserved = name == SUMMARY || name == SUITE;
        if (in_out && reserved) || canonical(folder) == canonical(&out.join(SUITE)) {
            return refuse("the results are written there; give another name");
        }
        if !in_out && !folder.is_dir() {
            return refuse("its folder does not exist");
        }
        check_replaceable("--record", path, LINE_START)
    }

    /// Starts the file afresh.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let file = File::create(path).map_err(|error| Error::Usage(cannot_write(path, error)))?;
        Ok(Self { path: path.to_owned(), file: BufWriter::new(file) })
    }

    /// Adds a line. It goes to the buffer in one piece, so the file never ends within one.
    pub fn add(&mut self, activation: &Activation, program: &Program) -> Result<(), String> {
        let line = Line {
            analysis: activation.part,
            position: activation.site.map(|site| program.position(site)),
            executions: activation.executions,
            outcome: activation.verdict,
            finds: activation.finds,
        };
        let mut text = serde_json::to_vec(&line).map_err(|error| error.to_string())?;
        text.push(b'\n');
        self.file.write_all(&text).map_err(|error| cannot_write(&self.path, error))
    }

    /// Writes the last lines.
    pub fn close(mut self) -> Result<(), Error> {
        self.file.flush().map_err(|error| Error::Fault(cannot_write(&self.path, error)))
    }
}

fn cannot_write(path: &Path, error: impl Display) -> String {
    format!("cannot write {}: {error}", path.display())
}
