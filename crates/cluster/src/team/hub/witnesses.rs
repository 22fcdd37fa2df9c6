//! The hub's own witnesses. There are several, so that one slow find holds up no others.

use std::sync::{Condvar, Mutex, PoisonError};

use slalom_exec::Target;
use slalom_model::ExecError;

use crate::team::lock;

/// The most that are started.
const MOST: usize = 8;

#[derive(Default)]
pub(super) struct Witnesses {
    /// Those that are idle, and how many are at work.
    pool: Mutex<(Vec<Target>, usize)>,
    returns: Condvar,
}

impl Witnesses {
    /// Lends `work` an idle witness, or a new one from `start`.
    pub fn with<T>(
        &self,
        start: impl FnOnce() -> Result<Target, ExecError>,
        work: impl FnOnce(&mut Target) -> Result<T, ExecError>,
    ) -> Result<T, ExecError> {
        let waited = self.returns.wait_while(lock(&self.pool), |(_, busy)| *busy == MOST);
        let mut pool = waited.unwrap_or_else(PoisonError::into_inner);
        pool.1 += 1;
        let idle = pool.0.pop();
        drop(pool);
        let result = idle.map_or_else(start, Ok).and_then(|mut target| {
            let result = work(&mut target);
            lock(&self.pool).0.push(target);
            result
        });
        lock(&self.pool).1 -= 1;
        self.returns.notify_one();
        result
    }
}
