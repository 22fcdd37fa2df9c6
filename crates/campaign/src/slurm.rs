//! Runs a campaign's tasks as Slurm job arrays.
//!
//! Nothing about the jobs is stored. Their names say whose they are and which tasks they run, so
//! the queue and the results on disk are the whole state, wherever a campaign was killed.

mod array;
mod commands;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{self, Path, PathBuf};
use std::time::{Duration, Instant};

use self::array::Array;
pub use self::array::check_option;
use self::commands::{Commands, Element, SlurmError};
use crate::folder::{self, Folder};
use crate::progress::Progress;
use crate::{Error, Runner};

/// How long the controller may be unreachable.
const MAX_OUTAGE: Duration = Duration::from_secs(15 * 60);
/// The queue is read after a 20th of the time so far, but within these bounds.
const POLLS: (Duration, Duration) = (Duration::from_millis(500), Duration::from_secs(30));

/// A cluster that has answered.
pub(crate) struct Cluster<'a> {
    runner: &'a Runner<'a>,
    commands: Commands<'a>,
    options: &'a [String],
    jobs: Option<usize>,
    /// The most indexes that one array may span.
    span: usize,
    /// The tasks that were submitted and have not left the queue, each with the name of its log.
    submitted: BTreeMap<usize, String>,
    /// What was last said about the queue.
    said: String,
}

impl<'a> Cluster<'a> {
    /// Asks Slurm for its limits. `options` are for `sbatch`, and `jobs` tasks may run at once.
    pub fn connect(
        runner: &'a Runner<'a>,
        out: &Path,
        options: &'a [String],
        jobs: Option<usize>,
    ) -> Result<Self, Error> {
        if path::absolute(out).is_ok_and(|out| out.to_string_lossy().contains('\\')) {
            let text = "Slurm cannot write logs to a path with a backslash: pass another --out";
            return Err(Error::Usage(text.into()));
        }
        let commands = Commands(runner);
        let span = commands.array_limit().map_err(|error| Error::Fault(error.to_string()))?;
        if span == 0 {
            return Err(Error::Fault("this cluster allows no job arrays (MaxArraySize=0)".into()));
        }
        let (submitted, said) = Default::default();
        Ok(Self { runner, commands, options, jobs, span, submitted, said })
    }

    /// Sees the pending tasks through, until all have ended or the campaign is stopped. Jobs that
    /// are in the queue then stay there.
    pub fn run(&mut self, progress: &mut Progress<'_>) -> Result<(), Error> {
        let folder = progress.folder;
        if let Some(replaced) = &folder.replaced {
            self.cancel_all(replaced)?;
        }
        let script = self.write_script(folder)?;
        let start = Instant::now();
        let mut answered = start;
        while !progress.pending().is_empty() && !self.runner.is_stopped() {
            match self.step(progress, &script) {
                Ok(()) => answered = Instant::now(),
                Err(_) if self.runner.is_stopped() => break,
                Err(SlurmError::Unreachable(why)) if answered.elapsed() < MAX_OUTAGE => {
                    self.say(format!("Slurm does not answer, and will be asked again: {why}"));
                }
                Err(SlurmError::Refused(why) | SlurmError::Full(why)) => {
                    return Err(Error::Usage(format!(
                        "Slurm refuses the jobs: {why}\nGive what it needs with --sbatch, and go \
                         on with --resume"
                    )));
                }
                Err(other) => {
                    return Err(Error::Fault(format!(
                        "{other}\nJobs that were submitted go on, and --resume collects them"
                    )));
                }
            }
            if !progress.pending().is_empty() {
                self.runner.pause((start.elapsed() / 20).clamp(POLLS.0, POLLS.1));
            }
        }
        for task in progress.pending() {
            folder.outcome(task).into_iter().for_each(|outcome| progress.add(task, Ok(outcome)));
        }
        Ok(())
    }

    /// Cancels the campaign's jobs.
    pub fn cancel(&self, folder: &Folder) -> Result<(), Error> {
        self.cancel_all(&folder.plan.id)
    }

    fn cancel_all(&self, id: &str) -> Result<(), Error> {
        self.commands.cancel(id).map_err(|error| {
            Error::Fault(format!("cannot cancel the jobs named slalom-{id}-*: {error}"))
        })
    }

    fn write_script(&self, folder: &Folder) -> Result<PathBuf, Error> {
        let (dir, script) = (folder.slurm(), folder.slurm().join("job.sh"));
        fs::create_dir_all(&dir).map_err(|error| Error::unwritable(&dir, error))?;
        folder::write(&script, &array::script(&self.runner.slalom, folder))?;
        Ok(script)
    }

    /// Collects what has left the queue, and submits what is not in it.
    fn step(&mut self, progress: &mut Progress<'_>, script: &Path) -> Result<(), SlurmError> {
        let folder = progress.folder;
        // The queue is read first: a job that has left it has written all that it ever will.
        let queue = self.commands.queue(&folder.plan.id)?;
        let queued: BTreeSet<_> = queue.iter().map(|element| element.task).collect();
        let mut due = progress.pending();
        due.retain(|task| !queued.contains(task));
        for &task in &due {
            match (folder.outcome(task), self.submitted.remove(&task)) {
                (Some(outcome), _) => progress.add(task, Ok(outcome)),
                (None, Some(job)) => progress.add(task, Err(lost(folder, &job))),
                (None, None) => {}
            }
        }
        due.retain(|&task| progress.is_pending(task));
        self.describe(&queue);

        // Slurm counts the running tasks of each array apart, so a limit allows one at a time.
        let (mut due, mut is_busy) = (&due[..], !queue.is_empty());
        while !(self.runner.is_stopped() || is_busy && self.jobs.is_some()) {
            let Some(array) = Array::first_of(due, self.span) else { break };
            let arguments = array.arguments(folder, script, self.options, self.jobs);
            match self.commands.submit(&arguments) {
                Ok(job) => {
                    let count = array.tasks.len();
                    (self.runner.note)(&format!("Submitted job array {job}, of size {count}."));
                    let elements = array.tasks.iter().zip(array.indexes());
                    self.submitted
                        .extend(elements.map(|(&t, index)| (t, format!("{job}_{index}"))));
                    (due, is_busy) = (&due[count..], true);
                }
                Err(SlurmError::Full(_)) if is_busy => break,
                Err(SlurmError::Full(_)) if array.tasks.len() > 1 => {
                    self.span = array.tasks.len() / 2
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Says why nothing runs, since Slurm may hold a job for ever.
    fn describe(&mut self, queue: &[Element]) {
        let Some(first) = queue.first() else { return };
        if self.submitted.is_empty() && self.said.is_empty() {
            self.say(format!("Waiting for the jobs from earlier, {} in all.", queue.len()));
        } else if queue.iter().all(|element| element.is_waiting) && first.reason != "None" {
            self.say(format!("No job runs. Slurm's reason is: {}", first.reason));
        }
    }

    fn say(&mut self, text: String) {
        if text != self.said {
            (self.runner.note)(&text);
            self.said = text;
        }
    }
}

/// Why a job that left the queue has no result.
fn lost(folder: &Folder, job: &str) -> String {
    let log = folder.slurm().join(format!("{job}.log"));
    if log.exists() {
        format!("job {job} ended early, as {} shows", log.display())
    } else {
        format!("job {job} was cancelled, or its node cannot write to {}", folder.root().display())
    }
}

/// The work of one element of an array. `element` is `ID:TASK`, as the job's script gives it.
pub fn work(runner: &Runner<'_>, out: &Path, element: &str) -> Result<(), Error> {
    let folder = Folder::open_for_job(out)?;
    let task = element.strip_prefix(&format!("{}:", folder.plan.id));
    let task = task.and_then(|task| task.parse().ok()).filter(|&t| t < folder.plan.tasks.len());
    let task = task.ok_or_else(|| Error::Usage("this job's campaign has been replaced".into()))?;
    // Else a node that lacks the tasks' file system would call each of them bad.
    let root = &folder.plan.root;
    fs::metadata(root).map_err(|error| Error::unreadable(root, error))?;
    runner.attempt(&folder, task)?.map(drop).map_err(Error::Fault)
}
