//! Progress on standard error: one live line in a terminal, infrequent lines anywhere else.
//!
//! A thread of its own draws it, so the clock keeps moving during a build or a long execution.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{env, thread};

use slalom_cluster::WorkerCounts;
use slalom_driver::{Error, Monitor};
use slalom_engine::{Part, Progress};
use slalom_output::text::{counted, printable};
use terminal_size::terminal_size_of;

use super::streams;
use super::summary::rounded;

const REDRAW: Duration = Duration::from_millis(200);
/// Plain lines start this far apart, and the gap doubles up to [`LONGEST_GAP`].
const FIRST_GAP: Duration = Duration::from_secs(5);
const LONGEST_GAP: Duration = Duration::from_secs(300);
const BAR_WIDTH: usize = 20;
const ERASE_LINE: &str = "\r\x1b[K";

/// A search that has begun.
#[derive(Clone, Copy)]
struct Search {
    began: Instant,
    total_branches: usize,
    progress: Progress,
}

/// What the line of progress shows.
#[derive(Clone, Copy, Default)]
struct State {
    /// There is no line until the build has begun.
    is_shown: bool,
    deadline: Option<Instant>,
    /// How many of the sources have been compiled, and how many there are.
    sources: (usize, usize),
    search: Option<Search>,
    team: WorkerCounts,
}

/// Shows what the driver reports.
pub struct Terminal {
    start: Instant,
    is_live: bool,
    state: Mutex<State>,
}

impl Terminal {
    pub fn new(start: Instant) -> Self {
        let is_live = io::stderr().is_terminal() && env::var("TERM").is_ok_and(|t| t != "dumb");
        Self { start, is_live, state: Mutex::default() }
    }

    /// Shows progress for as long as `work` takes.
    pub fn with_progress<T>(&self, work: impl FnOnce() -> T) -> Result<T, Error> {
        thread::scope(|scope| {
            let (_working, ended) = mpsc::channel();
            let painter = thread::Builder::new().spawn_scoped(scope, || self.paint(ended));
            painter.map(|_| work()).map_err(|error| Error::fault("start a thread", error))
        })
    }

    fn paint(&self, ended: Receiver<()>) {
        let mut gap = if self.is_live { REDRAW } else { FIRST_GAP };
        while ended.recv_timeout(gap) == Err(RecvTimeoutError::Timeout) {
            let state @ State { is_shown: true, .. } = *self.state() else { continue };
            let line = status(state, self.start, Instant::now());
            if self.is_live {
                redraw(&line);
            } else {
                streams::note(&line);
                gap = (2 * gap).min(LONGEST_GAP);
            }
        }
        self.erase();
    }

    fn erase(&self) {
        if self.is_live && self.state().is_shown {
            redraw("");
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Monitor for Terminal {
    fn note(&self, text: &str) {
        self.erase();
        streams::note(text);
    }

    fn build_started(&self, heading: &str, deadline: Option<Instant>) {
        self.note(&printable(heading));
        *self.state() = State { is_shown: true, deadline, ..State::default() };
    }

    fn compile_progress(&self, done: usize, sources: usize) {
        self.state().sources = (done, sources);
    }

    fn search_started(&self, total_branches: usize) {
        let (began, progress) = (Instant::now(), Progress::default());
        self.state().search = Some(Search { began, total_branches, progress });
    }

    fn progress(&self, progress: &Progress) {
        if let Some(search) = &mut self.state().search {
            search.progress = *progress;
        }
    }

    fn team_progress(&self, team: WorkerCounts) {
        self.state().team = team;
    }
}

/// Replaces the live line, cut so that it never wraps.
fn redraw(line: &str) {
    let width = terminal_size_of(io::stderr()).map_or(80, |(width, _)| usize::from(width.0));
    let line: String = line.chars().take(width.saturating_sub(1)).collect();
    let _ = io::stderr().write_all(format!("{ERASE_LINE}{line}").as_bytes());
}

fn status(state: State, start: Instant, now: Instant) -> String {
    let State { deadline, sources, search, team, .. } = state;
    let time = match deadline {
        Some(end) => format!("{} left", clock(end.saturating_duration_since(now))),
        None => clock(now - start),
    };
    let Some(Search { began, total_branches, progress }) = search else {
        return format!("{time} | {}", building(sources));
    };
    let executions = progress.executions.saturating_add(team.executions);
    let speed = executions as f64 / (now - began).as_secs_f64().max(1e-3);
    let mut found = counted(progress.tests, "test");
    if progress.crashes > 0 {
        found = format!("{found}, {}", counted(progress.crashes, "crash"));
    }
    let at_work = match (counted(1 + team.workers, "job"), team.clients) {
        (_, 0) if team.workers == 0 => progress.part.map_or("first inputs", Part::name).into(),
        (jobs, 0) => jobs,
        (jobs, clients) => format!("{jobs}, {}", counted(clients, "client")),
    };
    let (branches, speed) = (progress.branches, rounded(speed));
    format!("{time} | {branches}/{total_branches} branches | {speed}/s | {found} | {at_work}")
}

fn building((done, sources): (usize, usize)) -> String {
    if done >= sources {
        return "building".into();
    }
    let bar = "#".repeat(BAR_WIDTH * done / sources);
    format!("compiling [{bar:BAR_WIDTH$}] {done}/{sources} files")
}

fn clock(time: Duration) -> String {
    let seconds = time.as_secs_f64().round() as u64;
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, minutes, seconds) => format!("{minutes}:{seconds:02}"),
        (hours, minutes, seconds) => format!("{hours}:{minutes:02}:{seconds:02}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_has_time_coverage_speed_tests_and_the_analysis() {
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let progress = Progress {
            executions: 3_000_000,
            branches: 7,
            tests: 3,
            crashes: 1,
            part: Some(Part::Bitshare),
            ..Progress::default()
        };
        let search = Search { began: at(1), total_branches: 10, progress };
        let alone = State { search: Some(search), ..State::default() };
        assert_eq!(
            status(State { deadline: Some(at(68)), ..alone }, start, at(3)),
            "1:05 left | 7/10 branches | 1.5M/s | 3 tests, 1 crash | bitshare"
        );
        let team = WorkerCounts { workers: 1, clients: 3, executions: 5_000_000 };
        assert_eq!(
            status(State { team, ..alone }, start, at(3)),
            "0:03 | 7/10 branches | 4.0M/s | 3 tests, 1 crash | 2 jobs, 3 clients"
        );
    }

    #[test]
    fn the_line_has_a_bar_until_all_sources_are_compiled() {
        let start = Instant::now();
        let now = start + Duration::from_secs(3700);
        let line = |done| status(State { sources: (done, 40), ..State::default() }, start, now);
        assert_eq!(line(11), "1:01:40 | compiling [#####               ] 11/40 files");
        assert_eq!(line(40), "1:01:40 | building");
    }
}
