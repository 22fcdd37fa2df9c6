//! Slurm's commands, and what their answers mean.

use std::collections::BTreeSet;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use slalom_tools::process::end_with_parent;

use super::array::name_prefix;
use crate::Runner;

/// Slurm's default for `MaxArraySize`.
const DEFAULT_SPAN: usize = 1001;
/// Variables that would filter the queue, or make `sbatch` wait or use another cluster.
const REMOVED_VARIABLES: [&str; 4] = ["SQUEUE_", "SCANCEL_", "SBATCH_WAIT", "SBATCH_CLUSTERS"];
/// How `sbatch` says that the controller cannot be reached. It has one exit code for everything.
const UNREACHABLE: [&str; 5] =
    ["Unable to contact", "timed out", "Zero Bytes", "standby mode", "Connection re"];
/// How it says that the queue has no room for so many jobs.
const FULL: [&str; 3] = ["MaxSubmit", "job submit limit", "temporarily un"];

/// Why a command gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum SlurmError {
    #[error(
        "cannot run {0}: {1}. --backend slurm needs Slurm's commands on PATH, as on a cluster's \
         login node"
    )]
    Missing(&'static str, std::io::Error),
    #[error("Slurm does not answer: {0}")]
    Unreachable(String),
    #[error("{0}")]
    Full(String),
    #[error("{0}")]
    Refused(String),
}

/// One task in the queue.
#[derive(Debug, PartialEq, Eq)]
pub struct Element {
    pub task: usize,
    /// The id of its array.
    job: u64,
    pub is_waiting: bool,
    pub reason: String,
}

pub struct Commands<'a>(pub &'a Runner<'a>);

impl Commands<'_> {
    fn call(&self, name: &'static str, words: &[impl AsRef<OsStr>]) -> Result<String, SlurmError> {
        let mut command = self.0.command(Path::new(name));
        for (variable, _) in env::vars_os() {
            if REMOVED_VARIABLES
                .iter()
                .any(|start| variable.as_encoded_bytes().starts_with(start.as_bytes()))
            {
                command.env_remove(variable);
            }
        }
        let output = end_with_parent(&mut command).args(words).output();
        let output = output.map_err(|error| SlurmError::Missing(name, error))?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let said = match String::from_utf8_lossy(&output.stderr).trim() {
            "" => format!("{name} ended with {}", output.status),
            said => said.to_owned(),
        };
        let has = |signs: &[&str]| signs.iter().any(|sign| said.contains(sign));
        Err(if name != "sbatch" || has(&UNREACHABLE) || output.status.code().is_none() {
            SlurmError::Unreachable(said)
        } else if has(&FULL) {
            SlurmError::Full(said)
        } else {
            SlurmError::Refused(said)
        })
    }

    /// How many indexes an array may span.
    pub fn array_limit(&self) -> Result<usize, SlurmError> {
        self.call("scontrol", &["show", "config"]).map(|config| array_limit(&config))
    }

    /// The tasks of campaign `id` that wait, run or are being cleaned up.
    pub fn queue(&self, id: &str) -> Result<Vec<Element>, SlurmError> {
        let words = ["--me", "--all", "--array", "--noheader", "--format=%j|%F|%K|%T|%r"];
        let (listing, prefix) = (self.call("squeue", &words)?, name_prefix(id));
        Ok(listing.lines().filter_map(|line| element(line.strip_prefix(&prefix)?)).collect())
    }

    /// Submits an array, and gives its id.
    pub fn submit(&self, arguments: &[OsString]) -> Result<u64, SlurmError> {
        let answer = self.call("sbatch", arguments)?;
        let job = answer.lines().rev().find_map(|line| line.split(';').next()?.parse().ok());
        job.ok_or_else(|| SlurmError::Refused(format!("sbatch gave no job id: {}", answer.trim())))
    }

    /// Cancels every job of campaign `id`.
    pub fn cancel(&self, id: &str) -> Result<(), SlurmError> {
        let jobs: BTreeSet<_> = self.queue(id)?.iter().map(|one| one.job.to_string()).collect();
        if !jobs.is_empty() {
            self.call("scancel", &Vec::from_iter(jobs))?;
        }
        Ok(())
    }
}

fn array_limit(config: &str) -> usize {
    let value = |name: &str| {
        let rest = config.split_once(name)?.1.trim_start_matches([' ', '=']);
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    };
    let span = value("MaxArraySize").unwrap_or(DEFAULT_SPAN);
    value("max_array_tasks").map_or(span, |tasks: usize| tasks.min(span))
}

/// Reads a line of the queue, from the number in the job's name on.
fn element(line: &str) -> Option<Element> {
    let [first, job, index, state, reason] = line.splitn(5, '|').collect::<Vec<_>>()[..] else {
        return None;
    };
    Some(Element {
        task: first.parse::<usize>().ok()?.checked_add(index.parse().ok()?)?,
        job: job.parse().ok()?,
        is_waiting: state == "PENDING",
        reason: reason.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lower_of_two_limits_bounds_an_array() {
        assert_eq!(array_limit("MaxArraySize            = 50\nMaxJobCount = 9\n"), 50);
        assert_eq!(
            array_limit("MaxArraySize = 50\nSchedulerParameters = a,max_array_tasks=7,b"),
            7
        );
        assert_eq!(array_limit(""), DEFAULT_SPAN);
    }
}
