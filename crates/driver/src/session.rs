//! What lasts as long as one command: its clock, its temporary folder, its cache and its stop flag.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use slalom_compile::Cache;
use slalom_exec::sandbox::TemporaryFolder;

use crate::{Error, Monitor};

/// How long a build gets to end its compilers once it has been told to stop.
pub(crate) const BUILD_GRACE: Duration = Duration::from_millis(150);
/// LLVM recurses as deeply as the program nests.
const BUILD_STACK: usize = 256 << 20;

/// The surroundings of one command.
pub struct Session {
    start: Instant,
    stop: Arc<AtomicBool>,
    signal: Arc<OnceLock<i32>>,
    temporary: TemporaryFolder,
    /// The cache of builds, or why it cannot be used.
    cache: OnceLock<Result<Cache, String>>,
    monitor: Arc<dyn Monitor>,
}

impl Session {
    /// A session whose time counts from `start`, with a temporary folder in `parent`.
    pub fn new(start: Instant, parent: &Path, monitor: Arc<dyn Monitor>) -> Result<Self, Error> {
        let temporary = TemporaryFolder::new(parent).map_err(|error| {
            Error::fault(format!("make a folder in {} (TMPDIR)", parent.display()), error)
        })?;
        let (stop, signal, cache) = Default::default();
        Ok(Self { start, stop, signal, temporary, cache, monitor })
    }

    /// Lets builds use the cache in `dir`, of at most `size` bytes. They do without one that cannot
    /// be opened.
    pub fn open_cache(&self, dir: &Path, size: u64) {
        let describe = |error| format!("cannot use {}: {error}", dir.display());
        self.cache.get_or_init(|| Cache::open(dir.to_owned(), size).map_err(describe));
    }

    pub(crate) fn cache(&self) -> Option<&Cache> {
        self.cache.get()?.as_ref().ok()
    }

    /// The folder that has all that was built so far, or why there is none.
    pub(crate) fn cache_dir(&self) -> Result<&Path, String> {
        let cache =
            self.cache.get().ok_or("the cache is turned off, or has no folder")?.as_ref()?;
        match cache.failure() {
            Some(error) => Err(format!("cannot write to {}: {error}", cache.dir().display())),
            None => Ok(cache.dir()),
        }
    }

    /// A function that stops the session because of a signal. Any thread can call it.
    pub fn interrupter(&self) -> impl Fn(i32) + Send + use<> {
        let (stop, first) = (self.stop_flag(), Arc::clone(&self.signal));
        move |signal| {
            first.get_or_init(|| signal);
            stop.store(true, Ordering::SeqCst);
        }
    }

    /// Stops the session at `deadline`.
    pub(crate) fn stop_at(&self, deadline: Instant) -> Result<(), Error> {
        let stop = self.stop_flag();
        spawn(thread::Builder::new(), move || {
            thread::sleep(deadline.saturating_duration_since(Instant::now()));
            stop.store(true, Ordering::SeqCst);
        })
    }

    /// The flag that ends builds and executors.
    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.stop)
    }

    /// Whether a signal has come or the deadline has passed.
    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::SeqCst)
    }

    /// The first signal that stopped the session.
    pub fn signal(&self) -> Option<i32> {
        self.signal.get().copied()
    }

    /// Fails if a signal has come.
    pub(crate) fn check_signal(&self) -> Result<(), Error> {
        self.signal().map_or(Ok(()), |_| Err(Error::Interrupted))
    }

    pub(crate) fn start(&self) -> Instant {
        self.start
    }

    pub(crate) fn monitor(&self) -> &dyn Monitor {
        &*self.monitor
    }

    /// A function by which a build tells the monitor how far it is.
    pub(crate) fn compile_progress(&self) -> Arc<dyn Fn(usize, usize) + Send + Sync> {
        let monitor = Arc::clone(&self.monitor);
        Arc::new(move |done, sources| monitor.compile_progress(done, sources))
    }

    pub(crate) fn warn(&self, warnings: impl IntoIterator<Item = impl AsRef<str>>) {
        warnings.into_iter().for_each(|warning| self.monitor.warn(warning.as_ref()));
    }

    /// The folder for temporary files.
    pub fn temporary(&self) -> &Path {
        self.temporary.path()
    }

    /// Makes an empty folder for a build's executables.
    pub(crate) fn build_folder(&self) -> Result<PathBuf, Error> {
        let dir = tempfile::Builder::new().prefix("build").tempdir_in(self.temporary());
        Ok(dir.map_err(|error| Error::fault("make a temporary folder", error))?.keep())
    }

    /// Writes a file at a path below the temporary folder.
    pub(crate) fn write(&self, name: impl AsRef<Path>, text: &str) -> Result<PathBuf, Error> {
        let path = self.temporary().join(name);
        let made = path.parent().map_or(Ok(()), fs::create_dir_all);
        (made.and_then(|()| fs::write(&path, text)).map(|()| path))
            .map_err(|error| Error::fault("write a temporary file", error))
    }

    /// Does `work` that cannot be interrupted, such as LLVM's, on a thread of its own. The thread
    /// is left behind when the session stops, or once the work `is_needless`.
    pub fn in_background<T: Send + 'static, E: Into<Error> + Send + 'static>(
        &self,
        is_needless: impl Fn() -> bool,
        work: impl FnOnce() -> Result<T, E> + Send + 'static,
    ) -> Result<T, Error> {
        let (sender, receiver) = mpsc::channel();
        spawn(thread::Builder::new().stack_size(BUILD_STACK), move || drop(sender.send(work())))?;
        while !self.is_stopped() && !is_needless() {
            match receiver.recv_timeout(Duration::from_millis(20)) {
                // Ctrl-C reaches the compiler too, and its death is not the program's fault.
                Ok(Err(_)) if self.is_stopped() => return Err(Error::Interrupted),
                Ok(result) => return result.map_err(Into::into),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::Fault("the build hit a bug in Slalom".into()));
                }
            }
        }
        let _ = receiver.recv_timeout(BUILD_GRACE);
        Err(Error::Interrupted)
    }
}

fn spawn(builder: thread::Builder, work: impl FnOnce() + Send + 'static) -> Result<(), Error> {
    builder.spawn(work).map(drop).map_err(|error| Error::fault("start a thread", error))
}
