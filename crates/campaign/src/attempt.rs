//! One attempt at one task: a `slalom run` of its own, and what its end means.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use slalom_tools::process::Supervised;

use crate::Error;
use crate::folder::{self, Folder};
use crate::outcome::Outcome;

/// How often a wait looks at the stop flag.
const TICK: Duration = Duration::from_millis(10);
/// A run that is this far past its time hangs.
const OVERTIME: Duration = Duration::from_secs(60);
/// How long a run gets to end once it has been told to.
const GRACE: Duration = Duration::from_secs(5);
/// A signal for a whole job may end the compiler this much before it reaches us.
const SIGNAL_LAG: Duration = Duration::from_millis(250);

/// What an attempt came to: an outcome, or the reason why it was cut short.
pub type Attempt = Result<Outcome, String>;

/// Starts processes for a campaign.
pub struct Runner<'a> {
    /// The `slalom` binary.
    pub slalom: PathBuf,
    /// The children's `TMPDIR`.
    pub temporary: PathBuf,
    /// Raised when the campaign must end.
    pub stop: Arc<AtomicBool>,
    /// Where progress goes.
    pub note: &'a (dyn Fn(&str) + Sync),
}

impl Runner<'_> {
    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::SeqCst)
    }

    /// Sleeps, unless the campaign is stopped.
    pub(crate) fn pause(&self, time: Duration) {
        let start = Instant::now();
        while start.elapsed() < time && !self.is_stopped() {
            thread::sleep(TICK);
        }
    }

    /// A command with the campaign's `TMPDIR` and no input.
    pub(crate) fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.stdin(Stdio::null()).env("TMPDIR", &self.temporary);
        command
    }

    /// Runs a task, unless it has ended already and its folder is whole, and records its outcome.
    pub(crate) fn attempt(&self, folder: &Folder, task: usize) -> Result<Attempt, Error> {
        let stopped = || Ok(Err("the campaign was stopped".into()));
        let unwritable = |error| Error::unwritable(&folder.log(task), error);
        let Some(mut log) = self.lock_log(folder, task).map_err(unwritable)? else {
            return stopped();
        };
        if let Some(outcome) = folder.outcome(task) {
            return Ok(Ok(outcome));
        }
        let (plan, out) = (&folder.plan, folder.out(task));
        let summary = out.join(slalom_output::SUMMARY);
        // A search that had ended has results to keep, and only its folder needs repair.
        let repairs = matches!(folder.recorded(task), Some(Outcome::Done(_)));
        if !repairs {
            // `--force` keeps an old summary if the new run ends early.
            slalom_output::remove(&summary)?;
        }
        let mut command = self.command(&self.slalom);
        command.arg("run").arg(plan.root.join(&plan.tasks[task])).arg("--out").arg(&out);
        command.args(out.exists().then_some(if repairs { "--resume" } else { "--force" }));
        command.args(plan.settings.words());
        let words: Vec<_> = command.get_args().map(|word| word.to_string_lossy()).collect();
        writeln!(log, "==> slalom {}", words.join(" ")).map_err(unwritable)?;
        command.stdout(log.try_clone().map_err(unwritable)?);
        command.stderr(log.try_clone().map_err(unwritable)?);

        let (start, time) = (Instant::now(), plan.settings.time());
        let hangs = || time.is_some_and(|time| start.elapsed().saturating_sub(time) > OVERTIME);
        let wait = |run: Supervised| run.wait(GRACE, || self.is_stopped() || hangs());
        let status = match Supervised::spawn(command).and_then(wait) {
            Ok(status) => status,
            Err(error) => return Ok(Err(format!("cannot run {}: {error}", self.slalom.display()))),
        };
        let is_late = time.is_some_and(|time| start.elapsed() >= time.mul_f64(0.99));
        let outcome = match (status.code(), folder::read_json(&summary)) {
            (Some(0), Some(summary)) => Outcome::of_summary(&summary),
            (Some(0), None) => is_late.then_some(Outcome::BuildTimeout),
            (Some(2), _) => Some(Outcome::BadTask),
            (Some(3), _) => Some(Outcome::BuildError),
            _ => None,
        };
        if !matches!(outcome, Some(Outcome::Done(_))) {
            self.pause(SIGNAL_LAG);
        }
        match outcome {
            // The signal may have cut a last step short, such as the confirmation of findings.
            _ if self.is_stopped() => stopped(),
            Some(outcome) => folder.record(task, outcome).map(|()| Ok(outcome)),
            None if status.success() => Ok(Err("a signal stopped the run".into())),
            None => Ok(Err(format!("the run ended with {status}"))),
        }
    }

    /// The log is the task's lock. The run inherits it, so it is held until the run is gone too.
    fn lock_log(&self, folder: &Folder, task: usize) -> io::Result<Option<File>> {
        fs::create_dir_all(folder.task(task))?;
        let log = File::options().create(true).append(true).open(folder.log(task))?;
        for round in (0..).take_while(|_: &u64| !self.is_stopped()) {
            match log.try_lock() {
                Ok(()) => return Ok(Some(log)),
                Err(TryLockError::WouldBlock) => self.pause(10 * TICK),
                Err(TryLockError::Error(error)) => return Err(error),
            }
            if round == 20 {
                let name = &folder.plan.tasks[task];
                (self.note)(&format!("{name}: waiting for an earlier run of it to end"));
            }
        }
        Ok(None)
    }
}
