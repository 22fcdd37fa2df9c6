//! Where each task stands, how often it has been tried, and the lines of progress that say so.

use crate::attempt::Attempt;
use crate::folder::Folder;
use crate::outcome::State;
use crate::table::Table;

/// The state of a campaign that is under way.
pub struct Progress<'a> {
    pub(crate) folder: &'a Folder,
    note: &'a (dyn Fn(&str) + Sync),
    retries: u32,
    states: Vec<State>,
    failures: Vec<u32>,
}

impl<'a> Progress<'a> {
    /// Reads the results so far. Each other task gets one attempt, and `retries` more.
    pub fn new(folder: &'a Folder, retries: u32, note: &'a (dyn Fn(&str) + Sync)) -> Self {
        let count = folder.plan.tasks.len();
        let state = |task| folder.outcome(task).map_or(State::Pending, State::Ended);
        let states = (0..count).map(state).collect();
        let progress = Self { folder, note, retries, states, failures: vec![0; count] };
        note(&format!("Tasks to run: {} of {count}.", progress.pending().len()));
        let version = &folder.plan.slalom_version;
        if version != env!("CARGO_PKG_VERSION") && !progress.pending().is_empty() {
            note(&format!(
                "Slalom {version} started this campaign, so its table will mix versions."
            ));
        }
        progress
    }

    /// The tasks that need an attempt, in order.
    pub fn pending(&self) -> Vec<usize> {
        (0..self.states.len()).filter(|&task| self.is_pending(task)).collect()
    }

    /// How many tasks have used up their attempts.
    pub fn failed(&self) -> usize {
        self.states.iter().filter(|&&state| state == State::Failed).count()
    }

    /// The table as it stands.
    pub fn table(&self) -> Table {
        Table::new(&self.folder.plan, &self.states)
    }

    pub(crate) fn is_pending(&self, task: usize) -> bool {
        self.states[task] == State::Pending
    }

    /// Counts an attempt.
    pub(crate) fn add(&mut self, task: usize, attempt: Attempt) {
        let (name, log) = (&self.folder.plan.tasks[task], self.folder.log(task));
        let (state, reason) = match attempt {
            Ok(outcome) => (State::Ended(outcome), String::new()),
            Err(reason) if self.failures[task] < self.retries => {
                self.failures[task] += 1;
                return (self.note)(&format!("{name}: {reason}; trying again"));
            }
            Err(reason) => (State::Failed, format!(" ({reason})")),
        };
        self.states[task] = state;
        let detail = match state.stats() {
            Some(stats) => format!(", {} of {} branches", stats.covered, stats.branches),
            None if log.exists() => format!("{reason}; see {}", log.display()),
            None => reason,
        };
        let ended = self.states.iter().filter(|&&state| state != State::Pending).count();
        (self.note)(&format!("[{ended}/{}] {name}: {}{detail}", self.states.len(), state.name()));
    }
}
