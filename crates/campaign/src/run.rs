//! A campaign from start to end.

use std::path::Path;

use slalom_output::Opening;

use crate::folder::Folder;
use crate::progress::Progress;
use crate::slurm::Cluster;
use crate::{Error, Plan, Runner, local};

/// Where the tasks run.
pub enum Backend<'a> {
    /// On this machine.
    Local {
        /// How many run at once.
        jobs: usize,
    },
    /// As job arrays.
    Slurm {
        /// How many run at once, unless that is left to Slurm.
        jobs: Option<usize>,
        /// The user's options for `sbatch`.
        sbatch: &'a [String],
        /// Says at the end whether the jobs that are still in the queue are to be cancelled.
        cancels: &'a dyn Fn() -> bool,
    },
}

/// A campaign that has ended or was stopped.
pub struct Ended {
    /// Its table, as text.
    pub table: String,
    /// How many tasks have yet to run.
    pub pending: usize,
    /// How many have used up their attempts.
    pub failed: usize,
}

/// Runs the tasks that have no result in `out` yet, each up to `retries` more times if it is cut
/// short, and writes the table there.
pub fn run(
    plan: Plan,
    out: &Path,
    opening: Opening,
    backend: Backend<'_>,
    retries: u32,
    runner: &Runner<'_>,
) -> Result<Ended, Error> {
    // Slurm is asked before the folder is touched.
    let (mut cluster, mut threads) = (None, 1);
    match backend {
        Backend::Local { jobs } => threads = jobs,
        Backend::Slurm { jobs, sbatch, cancels } => {
            cluster = Some((Cluster::connect(runner, out, sbatch, jobs)?, cancels));
        }
    }
    let folder = Folder::open(out, opening, plan)?;
    let mut progress = Progress::new(&folder, retries, runner.note);
    let ran = match cluster {
        Some((mut cluster, cancels)) => (cluster.run(&mut progress))
            .and_then(|()| if cancels() { cluster.cancel(&folder) } else { Ok(()) }),
        None => local::run(&mut progress, runner, threads),
    };
    let table = progress.table();
    ran.and(folder.write_tables([table.text().into(), table.csv(), table.html().into()]))?;
    Ok(Ended { table: table.text(), pending: progress.pending().len(), failed: progress.failed() })
}
