//! What lasts as long as the process: its clock, its temporary folder, and the flag that signals
//! and deadlines raise to end the work.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{env, fs, mem, ptr, thread};

use libc::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use slalom_compile::{Build, Variant};
use slalom_exec::sandbox::TemporaryFolder;

use crate::failure::Failure;
use crate::secret;

/// `timeout` and its like send one signal twice; a person's second Ctrl-C comes later than this.
const ECHO: Duration = Duration::from_millis(100);
/// How long a build gets to end its compilers once it has been told to stop.
const BUILD_GRACE: Duration = Duration::from_millis(150);
/// LLVM recurses as deeply as the program nests.
const BUILD_STACK: usize = 256 << 20;

/// The surroundings of one command.
pub struct Session {
    /// When the process started.
    pub start: Instant,
    stop: Arc<AtomicBool>,
    signal: Arc<OnceLock<i32>>,
    temporary: TemporaryFolder,
    secret: Option<OsString>,
}

impl Session {
    /// Makes the temporary folder and starts to listen for signals. The folder becomes `TMPDIR`,
    /// so that the files of a compiler or target that is cut short are removed with it. The join
    /// secret leaves the environment, so that no compiler or solver gets it.
    ///
    /// # Safety
    ///
    /// The process must have one thread, since this changes the environment.
    pub unsafe fn begin(start: Instant) -> Result<Self, Failure> {
        let hangup = (!is_ignored(SIGHUP)).then_some(SIGHUP);
        // Catching SIGXFSZ turns a limit on file sizes into an ordinary write error.
        let signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ].into_iter().chain(hangup))
            .map_err(|error| Failure::fault("handle signals", error))?;
        let parent = Some(env::temp_dir()).filter(|dir| !dir.as_os_str().is_empty());
        let parent = parent.unwrap_or_else(|| "/tmp".into());
        let temporary = TemporaryFolder::new(&parent).map_err(|error| {
            Failure::fault(format!("make a folder in {} (TMPDIR)", parent.display()), error)
        })?;
        let secret = env::var_os(secret::VARIABLE);
        // SAFETY: the caller guarantees that no other thread reads the environment.
        unsafe {
            env::set_var("TMPDIR", temporary.path());
            env::remove_var(secret::VARIABLE);
            slalom_tools::choose_libclang();
        }
        let session =
            Self { start, stop: Arc::default(), signal: Arc::default(), temporary, secret };
        session.listen(signals)?;
        Ok(session)
    }

    fn listen(&self, mut signals: Signals) -> Result<(), Failure> {
        let (stop, first) = (self.stop_flag(), Arc::clone(&self.signal));
        let temporary = self.temporary().to_owned();
        spawn(thread::Builder::new(), move || {
            let mut first_interrupt = None;
            for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
                first.get_or_init(|| signal);
                stop.store(true, Ordering::SeqCst);
                if signal == SIGINT
                    && first_interrupt.get_or_insert_with(Instant::now).elapsed() > ECHO
                {
                    let _ = fs::remove_dir_all(&temporary);
                    signal_hook::low_level::exit(128 + SIGINT);
                }
            }
        })
    }

    /// Raises the stop flag at `deadline`.
    pub fn stop_at(&self, deadline: Instant) -> Result<(), Failure> {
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
    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::SeqCst)
    }

    /// The first signal that asked the process to end.
    pub fn signal(&self) -> Option<i32> {
        self.signal.get().copied()
    }

    /// The join secret that the environment had.
    pub fn secret(&self) -> Option<&OsStr> {
        self.secret.as_deref()
    }

    /// The folder for temporary files.
    pub fn temporary(&self) -> &Path {
        self.temporary.path()
    }

    /// Builds the variants. There is no build if the stop flag is raised first.
    pub fn build(
        &self,
        options: slalom_compile::Options,
        variants: &[Variant],
    ) -> Result<Option<Build>, Failure> {
        let made = tempfile::Builder::new().prefix("build").tempdir_in(self.temporary());
        let dir = made.map_err(|error| Failure::fault("make a temporary folder", error))?.keep();
        let variants = variants.to_vec();
        self.until_stopped(move || slalom_compile::build(&options, &variants, &dir))
    }

    /// LLVM cannot be interrupted, so `work` gets a thread that can be left behind.
    pub fn until_stopped<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, slalom_compile::Error> + Send + 'static,
    ) -> Result<Option<T>, Failure> {
        self.until(|| false, work)
    }

    /// Like [`Self::until_stopped`], but also leaves the work behind once it `is_needless`.
    pub fn until<T: Send + 'static>(
        &self,
        is_needless: impl Fn() -> bool,
        work: impl FnOnce() -> Result<T, slalom_compile::Error> + Send + 'static,
    ) -> Result<Option<T>, Failure> {
        let (sender, receiver) = mpsc::channel();
        spawn(thread::Builder::new().stack_size(BUILD_STACK), move || drop(sender.send(work())))?;
        while !self.is_stopped() && !is_needless() {
            match receiver.recv_timeout(Duration::from_millis(20)) {
                Ok(Ok(done)) => return Ok(Some(done)),
                // Ctrl-C reaches the compiler too, and its death is not the program's fault.
                Ok(Err(_)) if self.is_stopped() => return Ok(None),
                Ok(Err(error)) => return Err(error.into()),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Failure::Fault("the build hit a bug in Slalom".into()));
                }
            }
        }
        let _ = receiver.recv_timeout(BUILD_GRACE);
        Ok(None)
    }
}

/// The binary of a variant that was asked for.
pub fn binary(build: &Build, variant: Variant) -> Result<&Path, Failure> {
    build.binary(variant).ok_or_else(|| Failure::Fault(format!("no {variant:?} binary was built")))
}

fn spawn(builder: thread::Builder, work: impl FnOnce() + Send + 'static) -> Result<(), Failure> {
    builder.spawn(work).map(drop).map_err(|error| Failure::fault("start a thread", error))
}

/// Whether the parent, such as `nohup`, has set `signal` to be ignored.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeroes are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
