//! Asks git which lines differ from a revision.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Error;
use crate::paths::canonical;

/// A working tree, and the commit that it is compared with.
pub struct Comparison {
    root: PathBuf,
    commit: String,
    /// The files that differ, and those that git does not track.
    edited: BTreeSet<PathBuf>,
    untracked: BTreeSet<PathBuf>,
}

impl Comparison {
    /// Compares the repository that has the first of the `folders` that is in one.
    pub fn new(revision: &str, folders: &[&Path]) -> Result<Self, Error> {
        let refuse = |why: String| Error::Usage(format!("--changed {revision}: {why}"));
        let top = |folder: &&Path| git(folder, ["rev-parse", "--show-toplevel"]);
        let root = folders
            .iter()
            .map(top)
            .reduce(Result::or)
            .unwrap_or(Err(String::new()))
            .map_err(refuse)?;
        let root = canonical(OsStr::from_bytes(root.trim_ascii_end()).as_ref());
        let name = format!("{revision}^{{commit}}");
        let commit = git(&root, ["rev-parse", "--verify", "--end-of-options", &name]).map_err(|_| {
            refuse(format!(
                "the repository in {} has no such revision. A shallow clone may lack it: fetch it first",
                root.display()
            ))
        })?;
        let commit = String::from_utf8_lossy(commit.trim_ascii()).into_owned();
        let files = |words: &[&str]| {
            let list = git(&root, words).map_err(refuse)?;
            let names = list.split(|&byte| byte == 0).filter(|name| !name.is_empty());
            Ok::<_, Error>(names.map(|name| root.join(OsStr::from_bytes(name))).collect())
        };
        let edited = files(&["diff", "--name-only", "--no-renames", "-z", &commit, "--"])?;
        let untracked = files(&["ls-files", "--others", "--exclude-standard", "-z"])?;
        Ok(Self { root, commit, edited, untracked })
    }

    /// The lines of a file that are new or changed. Removed ones stand for the line after them.
    pub fn lines(&self, file: &Path) -> Result<Vec<RangeInclusive<u32>>, Error> {
        let file = canonical(file);
        if self.untracked.contains(&file) {
            return Ok(vec![1..=u32::MAX]);
        } else if !self.edited.contains(&file) {
            return Ok(Vec::new());
        }
        let words = [
            "diff",
            "-U0",
            "--inter-hunk-context=0",
            "--text",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
            &self.commit,
            "--",
        ];
        let patch = git(&self.root, words.map(OsStr::new).into_iter().chain([file.as_os_str()]))
            .map_err(|why| Error::fault(format!("compare {}", file.display()), why))?;
        Ok(String::from_utf8_lossy(&patch).lines().filter_map(hunk).collect())
    }
}

/// The new lines of a header such as `@@ -3,2 +4,5 @@`.
fn hunk(header: &str) -> Option<RangeInclusive<u32>> {
    let new = header.strip_prefix("@@ -")?.split(' ').nth(1)?.strip_prefix('+')?;
    let (first, count) = new.split_once(',').unwrap_or((new, "1"));
    match (first.parse::<u32>().ok()?, count.parse::<u32>().ok()?) {
        (before, 0) => Some(before.checked_add(1)?..=before + 1),
        (first, count) => Some(first..=first.checked_add(count - 1)?),
    }
}

/// What git prints, or why it has failed.
fn git(
    folder: &Path,
    words: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Result<Vec<u8>, String> {
    let mut command = Command::new("git");
    command.args(["--literal-pathspecs", "--no-optional-locks", "-C"]).arg(folder).args(words);
    let output = command.env_remove("GIT_DIFF_OPTS").stdin(Stdio::null()).output();
    let output = output
        .map_err(|error| format!("cannot run git: {error}; install it with `apt install git`"))?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(String::from_utf8_lossy(&output.stderr).trim().replace("fatal: ", "")),
    }
}
