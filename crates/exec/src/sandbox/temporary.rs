//! A folder for Slalom's own temporary files.

use std::io;
use std::path::Path;

use super::groups::Groups;
use super::guardian::Guardian;
use super::scratch::Scratch;

/// A private folder that is removed on drop, or by a guardian if the process is killed.
pub struct TemporaryFolder {
    folder: Scratch,
    _guardian: Guardian,
}

impl TemporaryFolder {
    /// Makes a `slalom-*` folder in `parent`.
    pub fn new(parent: &Path) -> io::Result<Self> {
        let folder = Scratch::new(parent, "slalom-")?;
        let guardian = Guardian::start(&Groups::new()?, &folder)?;
        Ok(Self { folder, _guardian: guardian })
    }

    /// The folder's absolute path.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}
