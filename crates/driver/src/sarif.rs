//! `--sarif`: a run's findings for code scanning.

use std::path::Path;
use std::{env, fs};

use slalom_output::redact;
use slalom_triage::SARIF_START;

use crate::Error;
use crate::paths::{check_replaceable, folder_of};
use crate::summary::Summary;

/// Checks before a run that `path` can be written. Its folder need not exist yet.
pub fn check(path: &Path) -> Result<(), Error> {
    check_replaceable("--sarif", path, SARIF_START.as_bytes())?;
    let attempt = match path.ancestors().find(|place| place.exists()).unwrap_or(Path::new(".")) {
        file if file == path && !file.is_file() => Ok(()),
        file if file == path => fs::File::options().append(true).open(file).map(drop),
        folder => tempfile::tempfile_in(folder).map(drop),
    };
    attempt
        .map_err(|error| Error::Usage(format!("--sarif: cannot write {}: {error}", path.display())))
}

/// Writes the findings of a run that has ended.
pub fn write(path: &Path, summary: &Summary) -> Result<(), Error> {
    let mut findings = summary.findings.clone();
    findings.iter_mut().for_each(|one| one.command = redact::without_values(&one.command));
    let (version, here) = (env!("CARGO_PKG_VERSION"), env::current_dir().unwrap_or_default());
    let log = slalom_triage::sarif(&findings, version, &here, summary.first_source());
    (fs::create_dir_all(folder_of(path)).and_then(|()| fs::write(path, log)))
        .map_err(|error| Error::fault(format!("write {}", path.display()), error))
}
