//! One job array: its tasks, its script, and what `sbatch` is told.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use crate::folder::Folder;

/// Seconds that a job gets beyond its task's time, to start and to end.
const SLACK: u64 = 120;

/// The options of `sbatch` that would hide the jobs from the campaign, or change what they run.
const OWN_OPTIONS: [&str; 9] =
    ["array", "chdir", "clusters", "job-name", "output", "quiet", "test-only", "wait", "wrap"];

/// Checks an option that the user gives for `sbatch`.
pub fn check_option(option: &str) -> Result<String, String> {
    let name = option.strip_prefix("--").and_then(|rest| rest.split('=').next());
    match name.filter(|name| !name.is_empty() && !name.contains(' ')) {
        None => Err("give one long option with its value, as in --sbatch=--mem=4G".into()),
        // sbatch takes the start of a name for the name.
        Some(name) if OWN_OPTIONS.iter().any(|own| own.starts_with(name)) => {
            Err(format!("a campaign cannot pass --{name} to sbatch: leave it out"))
        }
        Some(_) => Ok(option.into()),
    }
}

/// The start of the names of a campaign's jobs. The number of an array's first task follows it.
pub fn name_prefix(id: &str) -> String {
    format!("slalom-{id}-")
}

/// The script of every array. Its argument is the number of the array's first task.
pub fn script(slalom: &Path, folder: &Folder) -> Vec<u8> {
    let here = env::current_dir().unwrap_or_else(|_| "/".into());
    let element = format!(" --element {}:$(($1 + SLURM_ARRAY_TASK_ID))\n", folder.plan.id);
    // The folder matters only for the paths in further flags.
    let otherwise = if folder.plan.settings.directory.is_some() { "exit" } else { "cd /" };
    let parts: [&[u8]; 9] = [
        b"#!/bin/sh\ncd ",
        &quoted(&here),
        b" || ",
        otherwise.as_bytes(),
        b"\nexec ",
        &quoted(slalom),
        b" campaign --out ",
        &quoted(folder.root()),
        element.as_bytes(),
    ];
    parts.concat()
}

fn quoted(path: &Path) -> Vec<u8> {
    [b"'", &replaced(path, b'\'', br"'\''")[..], b"'"].concat()
}

fn replaced(path: &Path, old: u8, new: &[u8]) -> Vec<u8> {
    path.as_os_str().as_bytes().split(|&byte| byte == old).collect::<Vec<_>>().join(new)
}

/// Tasks that are submitted together. An element's index is its task's distance from the first.
pub struct Array<'a> {
    first: usize,
    pub tasks: &'a [usize],
}

impl<'a> Array<'a> {
    /// As many of the sorted `tasks` as have indexes below `span`.
    pub fn first_of(tasks: &'a [usize], span: usize) -> Option<Self> {
        let first = *tasks.first()?;
        Some(Self { first, tasks: &tasks[..tasks.partition_point(|task| task - first < span)] })
    }

    pub fn indexes(&self) -> impl Iterator<Item = usize> {
        self.tasks.iter().map(|task| task - self.first)
    }

    /// The indexes as in `0-3,7`.
    fn ranges(&self) -> String {
        let indexes: Vec<_> = self.indexes().collect();
        let ranges = indexes.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        ranges.collect::<Vec<_>>().join(",")
    }

    /// The arguments of `sbatch`. The user's `options` follow the defaults, and so override them.
    pub fn arguments(
        &self,
        folder: &Folder,
        script: &Path,
        options: &[String],
        jobs: Option<usize>,
    ) -> Vec<OsString> {
        let mut words = ["--ntasks=1", "--cpus-per-task=1"].map(String::from).to_vec();
        let seconds = folder.plan.settings.time().map(|time| time.as_secs().saturating_add(SLACK));
        words.extend(seconds.map(|seconds| format!("--time={}", seconds.div_ceil(60))));
        words.extend_from_slice(options);
        let at_once = jobs.map(|jobs| format!("%{jobs}")).unwrap_or_default();
        words.push(format!("--array={}{at_once}", self.ranges()));
        words.push(format!("--job-name={}{}", name_prefix(&folder.plan.id), self.first));
        words.extend(["--parsable", "--open-mode=append", "--chdir=/"].map(String::from));
        let logs = replaced(&folder.slurm(), b'%', b"%%");
        let output = OsString::from_vec([b"--output=", &logs[..], b"/%A_%a.log"].concat());
        let last = [output, script.into(), self.first.to_string().into()];
        words.into_iter().map(OsString::from).chain(last).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_stays_below_the_limit_on_indexes() {
        let array = Array::first_of(&[100, 101, 102, 105, 108, 109, 110], 10).unwrap();
        assert_eq!(array.ranges(), "0-2,5,8-9");
        assert!(Array::first_of(&[], 10).is_none());
    }

    #[test]
    fn only_options_that_leave_the_array_alone_are_passed() {
        for option in ["--mem=4G", "--time=5", "--exclusive", "--comment=a b", "--wait-all-nodes=1"]
        {
            assert!(check_option(option).is_ok(), "{option}");
        }
        for option in ["--array=1", "--job=x", "--wait", "-p", "main", "--", "--mem 4G"] {
            assert!(check_option(option).is_err(), "{option}");
        }
    }
}
