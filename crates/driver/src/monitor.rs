//! Where progress and remarks go.

use std::time::Instant;

use slalom_cluster::WorkerCounts;
use slalom_engine::Progress;

/// Is told what happens while a command works. Any thread may call it.
pub trait Monitor: Send + Sync {
    /// Takes a remark for the user.
    fn note(&self, text: &str);

    /// Takes a warning that cannot wait for the command's result.
    fn warn(&self, text: &str) {
        self.note(&format!("warning: {text}"));
    }

    /// A command starts to build its program, with this `heading` for the user.
    fn build_started(&self, heading: &str, deadline: Option<Instant>);

    /// Takes the number of a build's sources that have been compiled, and of all of them.
    fn compile_progress(&self, done: usize, sources: usize);

    /// The run starts to search a program with this many branches.
    fn search_started(&self, branches: usize);

    /// Takes the figures of this process's search, many thousand times a second.
    fn progress(&self, progress: &Progress);

    /// Takes the figures of the workers and clients.
    fn team_progress(&self, team: WorkerCounts);
}
