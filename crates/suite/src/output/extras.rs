//! The files of an output folder beside the suite and the summary. SKELETON

use std::path::PathBuf;

use super::{Folder, OutputError};

/// Writes further files to an output folder. `--force` removes them with the other results.
#[derive(Clone, Debug)]
pub struct Extras {
    pub(super) root: PathBuf,
}

impl Extras {
    /// Writes a file whole or not at all, and returns its path. `name` is relative to the folder,
    /// and may start with one subfolder.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, OutputError> {
        let path = self.root.join(name);
        path.parent().map(std::fs::create_dir_all);
        Folder::new(&self.root).write(&path, |out| std::io::Write::write_all(out, bytes))?;
        Ok(path)
    }

    /// Writes values as a Test-Comp test that is not part of the suite.
    pub fn write_test(
        &self,
        name: &str,
        values: &[slalom_model::Value],
    ) -> Result<PathBuf, OutputError> {
        let mut text = Vec::new();
        let _ = super::xml::write_head(&mut text, name)
            .and_then(|()| super::xml::write_body(&mut text, values, false));
        self.write(name, &text)
    }

    /// Removes a file that this run or an earlier one wrote.
    pub fn remove(&self, name: &str) -> Result<(), OutputError> {
        super::folder::remove(&self.root.join(name))
    }
}
