//! Sets the process up for a command: its signals, its temporary folder and its environment.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs, mem, ptr, thread};

use libc::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use slalom_driver::{Error, Session};

use crate::terminal::Terminal;

/// The variable that can hold the secret of a server and its clients.
pub const SECRET_VARIABLE: &str = "SLALOM_SECRET";
/// `timeout` and its like send one signal twice; a person's second Ctrl-C comes later than this.
const ECHO: Duration = Duration::from_millis(100);

/// What every command gets.
pub struct Process {
    pub session: Session,
    pub terminal: Arc<Terminal>,
    /// The secret that the environment had.
    pub secret: Option<OsString>,
}

impl Process {
    /// Makes the temporary folder and starts to listen for signals. The folder becomes `TMPDIR`,
    /// so that the files of a compiler or target that is cut short are removed with it. The secret
    /// leaves the environment, so that no compiler or solver gets it.
    ///
    /// # Safety
    ///
    /// The process must have one thread, since this changes the environment.
    pub unsafe fn set_up(start: Instant) -> Result<Self, Error> {
        let hangup = (!is_ignored(SIGHUP)).then_some(SIGHUP);
        // Catching SIGXFSZ turns a limit on file sizes into an ordinary write error.
        let signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ].into_iter().chain(hangup))
            .map_err(|error| Error::fault("handle signals", error))?;
        let parent = Some(env::temp_dir()).filter(|dir| !dir.as_os_str().is_empty());
        let terminal = Arc::new(Terminal::new(start));
        let session = Session::new(start, &parent.unwrap_or("/tmp".into()), terminal.clone())?;
        let secret = env::var_os(SECRET_VARIABLE);
        // SAFETY: the caller guarantees that no other thread reads the environment.
        unsafe {
            env::set_var("TMPDIR", session.temporary());
            env::remove_var(SECRET_VARIABLE);
            slalom_tools::choose_libclang();
        }
        listen(signals, &session)?;
        Ok(Self { session, terminal, secret })
    }
}

/// Lets any signal stop the session, and a second Ctrl-C end the process at once.
fn listen(mut signals: Signals, session: &Session) -> Result<(), Error> {
    let (interrupt, temporary) = (session.interrupter(), session.temporary().to_owned());
    let handle = move || {
        let mut first_interrupt = None;
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            interrupt(signal);
            if signal == SIGINT && first_interrupt.get_or_insert_with(Instant::now).elapsed() > ECHO
            {
                let _ = fs::remove_dir_all(&temporary);
                signal_hook::low_level::exit(128 + SIGINT);
            }
        }
    };
    thread::Builder::new()
        .spawn(handle)
        .map(drop)
        .map_err(|error| Error::fault("start a thread", error))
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
