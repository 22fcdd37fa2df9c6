//! The flags about findings, and what they do at the end of a run.

use std::collections::HashSet;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Args;
use slalom_triage::{Case, Finding, Known, SARIF_START};

use super::SanitizeArgs;
use crate::failure::Failure;
use crate::macros;
use crate::subject::{check_replaceable, folder_of};
use crate::text::counted;

/// The largest list of known findings.
const MAX_KNOWN_BYTES: u64 = 16 << 20;

#[derive(Debug, Args)]
#[command(next_help_heading = "Findings")]
pub struct FindingArgs {
    #[command(flatten)]
    pub sanitize: SanitizeArgs,
    /// Exit with 1 if there is a finding that is not known
    #[arg(long)]
    fail_on_finding: bool,
    /// The findings that are accepted: an id on each line, and comments after #
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Write the findings as SARIF 2.1.0
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    #[arg(skip)]
    read: OnceLock<Known>,
    #[arg(skip)]
    is_complete: AtomicBool,
}

impl FindingArgs {
    /// Checks the flags' files before the build.
    pub fn check(&self) -> Result<(), Failure> {
        if let Some(path) = &self.known {
            let known = read_known(path)?;
            self.read.get_or_init(|| known);
        }
        self.sarif.as_deref().map_or(Ok(()), check_sarif)
    }

    /// Whether a flag shows that findings are what the run is for.
    pub fn are_sought(&self) -> bool {
        self.sanitize.names_any()
            || self.fail_on_finding
            || self.known.is_some()
            || self.sarif.is_some()
    }

    /// Whether the list that [`Self::check`] has read accepts the finding with this id.
    pub fn accepts(&self, id: &str) -> bool {
        self.read.get().is_some_and(|known| known.has(id))
    }

    /// The ids of the cases that the list accepts. Warns of its ids that have been replaced.
    pub fn review(&self, cases: &[Case], warnings: &mut Vec<String>) -> HashSet<String> {
        let bugs: Vec<_> = cases.iter().map(|case| &case.bug).collect();
        warnings.extend(bugs.iter().find_map(|bug| bug.doubt.as_ref()).map(|cause| {
            format!("findings are told apart by their lines alone, so their ids may differ from other runs': {cause}")
        }));
        let (Some(path), Some(known)) = (&self.known, self.read.get()) else {
            return HashSet::new();
        };
        let review = known.review(&bugs);
        warnings
            .extend(review.outdated.iter().map(|text| format!("in {}, {text}", path.display())));
        review.accepted
    }

    /// Notes that there was a search, and that its crashes were all looked at.
    pub fn set_complete(&self) {
        self.is_complete.store(true, Ordering::Relaxed);
    }

    /// Under `--fail-on-finding`, a run that could not look for findings does not pass.
    pub fn check_complete(&self) -> Result<(), Failure> {
        if self.fail_on_finding && !self.is_complete.load(Ordering::Relaxed) {
            let text = "--fail-on-finding: findings may be missing, as the warning above says";
            return Err(Failure::Findings(text.into()));
        }
        Ok(())
    }

    /// Under `--fail-on-finding`, a run does not pass if there is a `reason` why it must not.
    pub fn check_reason(&self, reason: Option<&str>) -> Result<(), Failure> {
        let reason = reason.filter(|_| self.fail_on_finding);
        reason.map_or(Ok(()), |why| Err(Failure::Findings(format!("--fail-on-finding: {why}"))))
    }

    /// Writes what the flags ask for, and fails if they say that these findings must.
    pub fn conclude(&self, findings: &[Finding], first_source: &str) -> Result<(), Failure> {
        if let Some(path) = &self.sarif {
            let here = std::env::current_dir().unwrap_or_default();
            let mut public = findings.to_vec();
            public.iter_mut().for_each(|one| one.command = macros::without_values(&one.command));
            let log = slalom_triage::sarif(&public, env!("CARGO_PKG_VERSION"), &here, first_source);
            fs::create_dir_all(folder_of(path))
                .and_then(|()| fs::write(path, log))
                .map_err(|error| Failure::fault(format!("write {}", path.display()), error))?;
        }
        let new = findings.iter().filter(|finding| !finding.known);
        let lines: Vec<_> = new.map(Known::line).collect();
        if !self.fail_on_finding || lines.is_empty() {
            return self.check_complete();
        }
        let list = match &self.known {
            Some(path) => path.display().to_string(),
            None => "a file, and name that with --known".to_owned(),
        };
        Err(Failure::Findings(format!(
            "{}. To accept one, add its line to {list}:\n{}",
            counted(lines.len(), "new finding"),
            lines.join("\n")
        )))
    }
}

fn read_known(path: &Path) -> Result<Known, Failure> {
    let name = path.display();
    let mut bytes = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(MAX_KNOWN_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| Failure::Usage(format!("--known: cannot read {name}: {error}")))?;
    if bytes.len() as u64 > MAX_KNOWN_BYTES {
        return Err(Failure::Usage(format!("--known: {name} is too large for a list of findings")));
    }
    Known::parse(&bytes).map_err(|(line, cause)| Failure::Usage(format!("{name}:{line}: {cause}")))
}

/// Its folder may be one that does not exist yet, such as the output folder.
fn check_sarif(path: &Path) -> Result<(), Failure> {
    check_replaceable("--sarif", path, SARIF_START.as_bytes())?;
    let attempt = match path.ancestors().find(|place| place.exists()).unwrap_or(Path::new(".")) {
        file if file == path && !file.is_file() => Ok(()),
        file if file == path => fs::File::options().append(true).open(file).map(drop),
        folder => tempfile::tempfile_in(folder).map(drop),
    };
    attempt.map_err(|error| {
        Failure::Usage(format!("--sarif: cannot write {}: {error}", path.display()))
    })
}
