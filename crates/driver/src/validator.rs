//! gcc's build of a task as the search's validator. It is made when it is first asked.

use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use slalom_exec::Options;
use slalom_exec::sandbox::{Jail, Launch};
use slalom_model::{Cost, ExecError, Literal, Validator, Value};

/// The shortest and the longest wait before a run is looked at again.
const POLL: [Duration; 2] = [Duration::from_micros(200), Duration::from_millis(10)];

/// How a search gets the build.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub cost: Cost,
    pub binary: &'a dyn Fn() -> Result<PathBuf, ExecError>,
}

pub struct LazyValidator<'a> {
    source: Source<'a>,
    sandbox: bool,
    memory: u64,
    stop: Arc<AtomicBool>,
    started: Option<(Jail, PathBuf)>,
    failure: Option<String>,
}

impl<'a> LazyValidator<'a> {
    pub fn new(source: Source<'a>, options: Options) -> Self {
        let Options { sandbox, memory, stop, .. } = options;
        Self { source, sandbox, memory, stop, started: None, failure: None }
    }

    /// Why the search had to do without it.
    pub fn warning(self) -> Option<String> {
        let failure = self.failure?;
        // A line starts with the name of a file, which may be a temporary one.
        let start = failure.find("undefined reference").or_else(|| failure.find("error: "));
        let cause = failure[start.unwrap_or(0)..].lines().next().unwrap_or_default();
        Some(format!("gcc cannot build the task, so a validator may not reach its error: {cause}"))
    }

    fn ask(&mut self, values: &[Value], time: Duration) -> Result<bool, ExecError> {
        let fault = |error: &dyn std::error::Error| ExecError::Fault(error.to_string());
        let (jail, binary) = match &mut self.started {
            Some(started) => started,
            None => {
                let jail = Jail::new(self.sandbox, self.memory).map_err(|error| fault(&error))?;
                self.started.insert((jail, (self.source.binary)()?))
            }
        };
        let answer = run(jail, binary, values, time, &self.stop).map_err(|error| fault(&error))?;
        answer.ok_or(ExecError::Interrupted)
    }
}

/// Whether a run calls `reach_error` in time. One that is stopped first, or is asleep then, cannot tell.
fn run(
    jail: &Jail,
    binary: &Path,
    values: &[Value],
    time: Duration,
    stop: &AtomicBool,
) -> io::Result<Option<bool>> {
    let mut literals = Vec::new();
    values.iter().for_each(|&value| Literal::from(value).encode(&mut literals));
    let mut file = tempfile::tempfile_in(binary.parent().unwrap_or(binary))?;
    file.write_all(&[&literals[..], &[0]].concat())?;
    let launch =
        Launch { binary, args: &[], env: &[], descriptor: file.as_fd(), show_output: false };
    let (mut process, start) = (jail.spawn(&launch)?, Instant::now());
    while process.try_wait()?.is_none() && start.elapsed() < time && !stop.load(Ordering::Relaxed) {
        thread::sleep((start.elapsed() / 4).clamp(POLL[0], POLL[1]));
    }
    let is_asleep = || slalom_tools::process::state(process.id()) == Some('S');
    let cannot_tell = start.elapsed() >= time && is_asleep() || stop.load(Ordering::Relaxed);
    let has_ended = process.try_wait()?.is_some();
    drop(process);
    jail.clean_scratch()?;
    let mut flag = [0];
    file.read_at(&mut flag, literals.len() as u64)?;
    match flag {
        [2] => Ok(Some(true)),
        [0] if has_ended => Err(io::Error::other("its build ends before the task starts")),
        _ => Ok(Some(false).filter(|_| !cannot_tell)),
    }
}

impl Validator for LazyValidator<'_> {
    fn setup_cost(&self) -> Cost {
        if self.started.is_some() { Cost(0) } else { self.source.cost }
    }

    fn reaches_error(&mut self, values: &[Value], time: Duration) -> Option<bool> {
        match self.ask(values, time) {
            Ok(is_reached) => return Some(is_reached),
            Err(ExecError::Fault(why)) => self.failure = Some(why),
            Err(ExecError::Interrupted) => {}
        }
        None
    }
}
