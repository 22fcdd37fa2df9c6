//! What a run leaves in its output folder for `slalom export`.

use std::env;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use slalom_build::Build;
use slalom_export::Recipe;
use slalom_model::Limits;
use slalom_suite::{Extras, OutputError};

use super::RECIPE;
use crate::failure::Failure;
use crate::subject::Subject;

/// Saves how the program is built and started. It gives a warning if a file is in the way.
pub fn save(
    subject: &Subject,
    build: &Build,
    limits: Limits,
    extras: &Extras,
) -> Result<Option<String>, Failure> {
    let (binaries, files): (Vec<_>, Vec<_>) =
        subject.named_sources().into_iter().partition(|file| is_executable(file));
    let recipe = Recipe {
        directory: env::current_dir().unwrap_or_default().into(),
        files: files.into_iter().map(PathBuf::into_os_string).collect(),
        binaries: binaries.into_iter().map(PathBuf::into_os_string).collect(),
        flags: subject.user_flags(),
        data_model: subject.data_model,
        entry: build.program.entry.clone(),
        max_length: subject.streams.max_length,
        arguments: subject.streams.arguments.clone(),
        stand_ins: build.stand_ins.clone(),
        memory: limits.memory,
        time: limits.time,
    };
    let json = serde_json::to_vec(&recipe).map_err(|e| Failure::fault("write JSON", e))?;
    match extras.write(RECIPE, &json) {
        Ok(_) => Ok(None),
        Err(OutputError::Foreign(path)) => Ok(Some(format!(
            "{} has been changed, so it is kept: remove it and run again before `slalom export`",
            path.display()
        ))),
        Err(error) => Err(error.into()),
    }
}

/// Whether a file is a linked program, which a linker does not take as input.
fn is_executable(path: &Path) -> bool {
    const RELOCATABLE: u8 = 1;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_library = name.ends_with(".so") || name.contains(".so.");
    let mut head = [0; 17];
    let is_read = File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok();
    is_read && head.starts_with(b"\x7fELF") && head[16] != RELOCATABLE && !is_library
}
