//! `--known`: the list of accepted findings.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use slalom_triage::{Bug, Known};

use crate::Error;

const MAX_BYTES: u64 = 16 << 20;

/// The accepted findings, and the file that lists them. By default there are none.
#[derive(Default)]
pub struct KnownList {
    path: PathBuf,
    known: Known,
}

impl KnownList {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let (name, mut bytes) = (path.display(), Vec::new());
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| Error::Usage(format!("--known: cannot read {name}: {error}")))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Error::Usage(format!(
                "--known: {name} is too large for a list of findings"
            )));
        }
        let known = Known::parse(&bytes)
            .map_err(|(line, cause)| Error::Usage(format!("{name}:{line}: {cause}")))?;
        Ok(Self { path: path.to_owned(), known })
    }

    pub fn has(&self, id: &str) -> bool {
        self.known.has(id)
    }

    /// The ids of the bugs that the list accepts. Warns of its ids that have been replaced.
    pub fn review(&self, bugs: &[&Bug], warnings: &mut Vec<String>) -> HashSet<String> {
        let (review, path) = (self.known.review(bugs), self.path.display());
        warnings.extend(review.outdated.iter().map(|text| format!("in {path}, {text}")));
        review.accepted
    }
}
