//! What `/proc` says about the threads of a process and of its descendants.

use std::fs;

/// More threads than a jail allows. A walk gives up past this.
const MAX_TASKS: usize = 1024;

/// One thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Task {
    pub process: u32,
    pub thread: u32,
}

impl Task {
    /// The calling thread. `None` if `/proc` is missing or numbers processes differently.
    pub fn current() -> Option<Self> {
        let link = fs::read_link("/proc/thread-self").ok()?;
        let (process, thread) = link.to_str()?.split_once("/task/")?;
        let task = Self { process: process.parse().ok()?, thread: thread.parse().ok()? };
        (task.process == std::process::id()).then_some(task)
    }

    /// A thread's name can hold any bytes.
    fn read(self, file: &str) -> Option<String> {
        let bytes = fs::read(format!("/proc/{}/task/{}/{file}", self.process, self.thread)).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The thread's name.
    pub fn name(self) -> Option<String> {
        Some(self.read("comm")?.trim_end().to_owned())
    }

    /// The processes that this thread has started or adopted.
    pub fn children(self) -> Option<Vec<u32>> {
        self.read("children")?.split_whitespace().map(|id| id.parse().ok()).collect()
    }

    /// If the thread is asleep, stopped or dead: how often it has gone to sleep.
    pub fn sleeps(self) -> Option<u64> {
        let status = self.read("status")?;
        let field = |name| status.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
        let asleep = field("State:")?.starts_with(['S', 'T', 'Z']);
        field("voluntary_ctxt_switches:")?.parse().ok().filter(|_| asleep)
    }

    /// The clock ticks that the thread has run for, and those of its process's reaped children.
    pub fn ticks(self) -> Option<(u64, u64)> {
        let stat = self.read("stat")?;
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace().skip(11);
        let mut next = || fields.next()?.parse::<u64>().ok();
        Some((next()? + next()?, next()? + next()?))
    }
}

/// The threads of one process.
pub fn threads(process: u32) -> Option<Vec<Task>> {
    let entries = fs::read_dir(format!("/proc/{process}/task")).ok()?;
    let thread = |entry: fs::DirEntry| entry.file_name().to_str()?.parse().ok();
    entries.map(|entry| Some(Task { process, thread: thread(entry.ok()?)? })).collect()
}

/// The threads of `processes` and of all their descendants. `None` if one ends meanwhile.
pub fn family(mut processes: Vec<u32>) -> Option<Vec<Task>> {
    let mut tasks = Vec::new();
    while let Some(process) = processes.pop() {
        for task in threads(process)? {
            processes.extend(task.children()?);
            tasks.push(task);
        }
        if tasks.len() > MAX_TASKS {
            return None;
        }
    }
    Some(tasks)
}

/// A process and those of its descendants that can be found, however many come and go meanwhile.
pub fn descendants(process: u32) -> Vec<u32> {
    let (mut found, mut next) = (vec![process], 0);
    while let Some(&process) = found.get(next).filter(|_| next < MAX_TASKS) {
        found.extend(threads(process).into_iter().flatten().filter_map(Task::children).flatten());
        next += 1;
    }
    found
}

/// Whether a process and its descendants all sleep, with none left to wake the others.
///
/// One look is not enough, since a thread can wake another and fall asleep between two reads. A
/// thread may also be waiting for the sandbox's supervisor, which is then at work.
pub fn is_stuck(process: u32) -> bool {
    let look = || -> Option<Vec<_>> {
        family(vec![process])?.into_iter().map(|task| Some((task, task.sleeps()?))).collect()
    };
    let supervisors_sleep = || {
        let is_supervisor = |task: &Task| task.name().is_some_and(|n| n.ends_with("supervisor"));
        let own = Task::current().and_then(|task| threads(task.process));
        own.is_some_and(|own| own.into_iter().filter(is_supervisor).all(|t| t.sleeps().is_some()))
    };
    look().is_some_and(|first| supervisors_sleep() && look() == Some(first))
}
