//! Runs a campaign's tasks on this machine.

use std::sync::atomic::Ordering;
use std::sync::{Mutex, PoisonError};
use std::thread;

use crate::progress::Progress;
use crate::{Error, Runner};

/// Runs the pending tasks, `jobs` at a time, until all have ended or the campaign is stopped.
pub fn run(progress: &mut Progress<'_>, runner: &Runner<'_>, jobs: usize) -> Result<(), Error> {
    let (folder, pending) = (progress.folder, progress.pending());
    let threads = jobs.min(pending.len());
    let shared = Mutex::new((pending.into_iter(), progress));
    let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    let next = || lock().0.next();
    let work = || {
        while let Some(task) = next() {
            while lock().1.is_pending(task) {
                match runner.attempt(folder, task)? {
                    Err(_) if runner.is_stopped() => return Ok(()),
                    attempt => lock().1.add(task, attempt),
                }
            }
        }
        Ok(())
    };
    let work = || work().inspect_err(|_: &Error| runner.stop.store(true, Ordering::SeqCst));
    thread::scope(|scope| {
        // If the machine refuses more threads, fewer tasks run at once.
        let others: Vec<_> = (1..threads)
            .map_while(|_| thread::Builder::new().spawn_scoped(scope, work).ok())
            .collect();
        others.into_iter().fold(work(), |result, other| {
            result.and(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    })
}
