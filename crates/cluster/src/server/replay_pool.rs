//! The server's own processes of the replay build. There are several, so that one slow find holds up no others.

use parking_lot::{Condvar, Mutex};
use slalom_exec::Target;
use slalom_model::ExecError;

/// The most that are started.
const MAX_PROCESSES: usize = 8;

#[derive(Default)]
pub(super) struct ReplayPool {
    /// Those that are idle, and how many are at work.
    pool: Mutex<(Vec<Target>, usize)>,
    returns: Condvar,
}

impl ReplayPool {
    /// Lends `work` an idle process, or a new one from `start`.
    pub fn with<T>(
        &self,
        start: impl FnOnce() -> Result<Target, ExecError>,
        work: impl FnOnce(&mut Target) -> Result<T, ExecError>,
    ) -> Result<T, ExecError> {
        let mut pool = self.pool.lock();
        self.returns.wait_while(&mut pool, |(_, busy)| *busy == MAX_PROCESSES);
        pool.1 += 1;
        let idle = pool.0.pop();
        drop(pool);
        let result = idle.map_or_else(start, Ok).and_then(|mut target| {
            let result = work(&mut target);
            self.pool.lock().0.push(target);
            result
        });
        self.pool.lock().1 -= 1;
        self.returns.notify_one();
        result
    }
}
