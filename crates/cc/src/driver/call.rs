//! One call of `slalom-cc`, and its temporary files.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use slalom_model::DataModel;
use tempfile::TempDir;

use crate::Error;
use crate::arguments::{Arguments, Input};
use crate::clang::CLANG;

/// One call of `slalom-cc`.
pub struct Call<'a> {
    words: &'a [OsString],
    pub arguments: Arguments,
    pub data_model: DataModel,
    scratch: TempDir,
    /// A copy of standard input, if that is a source: it is read more than once.
    stdin: Option<PathBuf>,
}

impl<'a> Call<'a> {
    pub fn new(
        words: &'a [OsString],
        arguments: Arguments,
        data_model: DataModel,
    ) -> io::Result<Self> {
        let scratch = tempfile::Builder::new().prefix("slalom-cc").tempdir()?;
        let reads_stdin = arguments.inputs().any(Input::is_stdin);
        let stdin = reads_stdin.then(|| scratch.path().join("stdin"));
        if let Some(copy) = &stdin {
            io::copy(&mut io::stdin(), &mut File::create(copy)?)?;
        }
        Ok(Self { words, arguments, data_model, scratch, stdin })
    }

    /// clang as the user called it, with some objects linked in `first`.
    pub fn clang(&self, first: &[&Path]) -> Result<Command, Error> {
        let mut command = slalom_tools::command(CLANG);
        for object in first {
            command.arg("-Xlinker").arg(object);
        }
        command.args(self.words);
        // Bitcode has no sections to keep a source in.
        if self.arguments.switches().any(|switch| switch.starts_with("-flto")) {
            command.arg("-fno-lto");
        }
        self.give_stdin(&mut command)?;
        Ok(command)
    }

    pub fn give_stdin(&self, command: &mut Command) -> io::Result<()> {
        if let Some(copy) = &self.stdin {
            command.stdin(File::open(copy)?);
        }
        Ok(())
    }

    /// A new file in the scratch folder.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> io::Result<PathBuf> {
        let path = std::path::absolute(self.scratch.path().join(name))?;
        fs::write(&path, content).map(|()| path)
    }
}
