//! Finds the folder that a project's paths are relative to.

use std::path::{Path, PathBuf};

/// The nearest folder at or above `folder` that has a `.git`, or else `folder` itself.
///
/// `folder` should be absolute. In a worktree or a submodule `.git` is a file, which counts too.
pub fn project_root(folder: &Path) -> PathBuf {
    checkout(folder).unwrap_or(folder).to_owned()
}

fn checkout(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// Gives files names that depend neither on where the project is nor on the working folder.
#[derive(Debug, Default)]
pub struct Project {
    /// The innermost folder that holds all of the program's C files.
    folder: Option<PathBuf>,
}

impl Project {
    pub fn of(files: &[PathBuf]) -> Self {
        let files: Vec<_> =
            files.iter().map(|file| file.canonicalize().unwrap_or(file.clone())).collect();
        let holds_all = |folder: &&Path| files.iter().all(|file| file.starts_with(folder));
        let folder = files.first().and_then(|first| first.ancestors().skip(1).find(holds_all));
        Self { folder: folder.map(Path::to_owned) }
    }

    /// The name of a file, whose path is canonical if it exists.
    pub fn name(&self, file: &Path) -> String {
        let folder = self.folder.as_deref();
        // The program's checkout comes first, so that files in two submodules differ.
        let roots = [
            folder.and_then(checkout),
            checkout(file).filter(|_| file.is_absolute()),
            folder,
            file.parent(),
        ];
        let relative = roots.into_iter().flatten().find_map(|root| file.strip_prefix(root).ok());
        relative.unwrap_or(file).to_string_lossy().into_owned()
    }
}
