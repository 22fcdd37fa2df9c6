//! A build that is made in the background, while the search runs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use crate::session::BUILD_GRACE;
use crate::{Error, Session};

const POLL: Duration = Duration::from_millis(2);

/// An executable that may not be finished yet. Dropping it ends its build.
pub struct Later {
    /// The stop flags of the session, and of the build.
    ended: Arc<AtomicBool>,
    stop: Arc<AtomicBool>,
    is_repeatable: bool,
    result: Arc<OnceLock<Result<PathBuf, Error>>>,
}

impl Later {
    /// One that needs no work.
    pub fn finished(result: Result<PathBuf, Error>) -> Self {
        let (ended, stop) = Default::default();
        Self { ended, stop, is_repeatable: false, result: Arc::new(result.into()) }
    }

    /// Starts to `build` on a thread of its own. The build is given its stop flag.
    pub fn start(
        is_repeatable: bool,
        session: &Session,
        build: impl FnOnce(Arc<AtomicBool>) -> Result<PathBuf, Error> + Send + 'static,
    ) -> Self {
        let (ended, (stop, result)) = (session.stop_flag(), Default::default());
        let later = Self { ended, stop, is_repeatable, result };
        let (stop, result) = (later.stop.clone(), later.result.clone());
        let work = move || {
            let bug = |_| Err(Error::Fault("the build hit a bug in Slalom".into()));
            result
                .get_or_init(|| catch_unwind(AssertUnwindSafe(|| build(stop))).unwrap_or_else(bug));
        };
        if let Err(error) = thread::Builder::new().spawn(work) {
            later.result.get_or_init(|| Err(Error::fault("start a thread", error)));
        }
        later
    }

    /// The result, if there is one yet. In a run that must be repeatable it waits, so that the
    /// answer does not depend on the clock.
    pub fn ready(&self) -> Option<Result<PathBuf, Error>> {
        if self.is_repeatable { Some(self.wait()) } else { self.result.get().cloned() }
    }

    /// The executable, if it is there.
    pub fn binary(&self) -> Option<&PathBuf> {
        self.result.get()?.as_ref().ok()
    }

    /// Waits for the result, or until the session stops.
    pub fn wait(&self) -> Result<PathBuf, Error> {
        self.wait_unless(|| self.ended.load(Ordering::SeqCst)).unwrap_or(Err(Error::Interrupted))
    }

    /// Waits for the result, or until the caller `gives_up`.
    pub fn wait_unless(&self, gives_up: impl Fn() -> bool) -> Option<Result<PathBuf, Error>> {
        while self.result.get().is_none() && !gives_up() {
            thread::sleep(POLL);
        }
        self.result.get().cloned()
    }
}

impl Drop for Later {
    /// The build kills its children at once. Only a thread that is inside LLVM is left behind.
    fn drop(&mut self) {
        self.stop.store(true, Ordering::SeqCst);
        let stopped = Instant::now();
        self.wait_unless(|| stopped.elapsed() > BUILD_GRACE);
    }
}
