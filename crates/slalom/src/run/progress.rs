//! Progress on standard error: one live line in a terminal, infrequent lines anywhere else.
//!
//! A thread of its own draws it, so the clock keeps moving during a build or a long execution.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use slalom_cluster::WorkerCounts;
use slalom_engine::{Part, Progress};
use terminal_size::terminal_size_of;

use crate::console;
use crate::failure::Failure;
use crate::text::{counted, printable, rounded};

const REDRAW: Duration = Duration::from_millis(200);
/// Plain lines start this far apart, and the gap doubles up to [`LONGEST_GAP`].
const FIRST_GAP: Duration = Duration::from_secs(5);
const LONGEST_GAP: Duration = Duration::from_secs(300);
const ERASE_LINE: &str = "\r\x1b[K";

/// A search that has begun.
#[derive(Clone, Copy)]
struct Search {
    began: Instant,
    total_branches: usize,
    progress: Progress,
}

/// Shows progress until it is dropped.
pub struct Display {
    search: Arc<Mutex<Option<Search>>>,
    team: Arc<Mutex<WorkerCounts>>,
    live: bool,
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Display {
    /// Starts to show that the program with this `title` is being built.
    pub fn start(title: &str, start: Instant, end: Option<Instant>) -> Result<Self, Failure> {
        console::note(&format!("Testing {}", printable(title)));
        let live = io::stderr().is_terminal() && std::env::var("TERM").is_ok_and(|t| t != "dumb");
        let search = Arc::new(Mutex::new(None));
        let team = Arc::new(Mutex::default());
        let shared = (Arc::clone(&search), Arc::clone(&team));
        let (sender, dropped) = mpsc::channel();
        let paint = move || {
            let mut gap = if live { REDRAW } else { FIRST_GAP };
            while dropped.recv_timeout(gap) == Err(RecvTimeoutError::Timeout) {
                let (search, team) = (*lock(&shared.0), *lock(&shared.1));
                let line = status(search, team, start, end, Instant::now());
                if live {
                    redraw(&line);
                } else {
                    console::note(&line);
                    gap = (2 * gap).min(LONGEST_GAP);
                }
            }
            if live {
                redraw("");
            }
        };
        let thread = thread::Builder::new()
            .spawn(paint)
            .map_err(|error| Failure::fault("start a thread", error))?;
        Ok(Self { search, team, live, painter: Some((sender, thread)) })
    }

    /// Goes from the build to the search.
    pub fn begin_search(&self, total_branches: usize) {
        let (began, progress) = (Instant::now(), Progress::default());
        *lock(&self.search) = Some(Search { began, total_branches, progress });
    }

    /// Takes the latest figures.
    pub fn update(&self, progress: &Progress) {
        if let Some(search) = &mut *lock(&self.search) {
            search.progress = *progress;
        }
    }

    /// Takes the latest figures of the other jobs and of the clients.
    pub fn update_team(&self, team: WorkerCounts) {
        *lock(&self.team) = team;
    }

    /// Writes a remark above the live line.
    pub fn note(&self, text: &str) {
        if self.live {
            redraw("");
        }
        console::note(text);
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.painter.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Replaces the live line, cut so that it never wraps.
fn redraw(line: &str) {
    let width = terminal_size_of(io::stderr()).map_or(80, |(width, _)| usize::from(width.0));
    let line: String = line.chars().take(width.saturating_sub(1)).collect();
    let _ = io::stderr().write_all(format!("{ERASE_LINE}{line}").as_bytes());
}

fn status(
    search: Option<Search>,
    team: WorkerCounts,
    start: Instant,
    end: Option<Instant>,
    now: Instant,
) -> String {
    let time = match end {
        Some(end) => format!("{} left", clock(end.saturating_duration_since(now))),
        None => clock(now - start),
    };
    let Some(Search { began, total_branches, progress }) = search else {
        return format!("{time} | building");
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
        let alone = WorkerCounts::default();
        assert_eq!(
            status(Some(search), alone, start, Some(at(68)), at(3)),
            "1:05 left | 7/10 branches | 1.5M/s | 3 tests, 1 crash | bitshare"
        );
        let team = WorkerCounts { workers: 1, clients: 3, executions: 5_000_000 };
        assert_eq!(
            status(Some(search), team, start, None, at(3)),
            "0:03 | 7/10 branches | 4.0M/s | 3 tests, 1 crash | 2 jobs, 3 clients"
        );
        assert_eq!(status(None, alone, start, None, at(3700)), "1:01:40 | building");
    }
}
