//! Finds the folder that a project's paths are relative to.

use std::path::{Path, PathBuf};

/// The nearest folder at or above `folder` that has a `.git`, or else `folder` itself.
///
/// `folder` should be absolute. In a worktree or a submodule `.git` is a file, which counts too.
pub fn project_root(folder: &Path) -> PathBuf {
    folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(folder).to_owned()
}
