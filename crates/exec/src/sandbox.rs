//! Starts targets so that they can harm nothing outside a scratch folder, and leave nothing behind.
//!
//! A [`Jail`] has three helpers. The *launcher* is a thread that carries the seccomp filter and
//! starts every target. The *supervisor* is a thread that answers the calls that a filter cannot
//! judge. The *guardian* is a process that cleans up if Slalom is killed.

mod attributes;
mod bpf;
mod child;
mod error;
mod groups;
mod guardian;
mod launcher;
mod limits;
mod output;
mod policy;
mod process;
mod ruleset;
mod scratch;
mod supervisor;
mod sys;
mod temporary;

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;
use std::sync::Arc;

use rustix::process::{getpid, set_child_subreaper};

pub use child::Launch;
use child::{Command, Plan};
pub use error::SandboxError;
use groups::Groups;
use guardian::Guardian;
use launcher::Launcher;
use limits::Limits;
use output::Output;
use policy::Policy;
pub use process::Process;
use scratch::Scratch;
use supervisor::Supervisor;
pub use temporary::TemporaryFolder;

/// A place to run targets in. Its scratch folder is removed once it and its processes are dropped.
pub struct Jail(Arc<Parts>);

/// What a jail shares with its processes. The fields are dropped in this order.
struct Parts {
    launcher: Launcher,
    _supervisor: Option<Supervisor>,
    scratch: Scratch,
    _guardian: Guardian,
    groups: Arc<Groups>,
    /// The Landlock rules, if targets are confined.
    ruleset: Option<OwnedFd>,
    limits: Limits,
    empty_input: File,
    no_output: File,
}

impl Jail {
    /// Makes a jail for targets that may use `memory` bytes. Without `confine`, they only get the
    /// process group, the caps and the scratch folder.
    ///
    /// The calling process becomes the reaper of its orphaned descendants.
    pub fn new(confine: bool, memory: u64) -> Result<Jail, SandboxError> {
        Jail::with_landlock_up_to(u32::MAX, confine, memory)
    }

    /// Like [`Jail::new`] on a kernel whose Landlock ABI is at most `newest`.
    #[doc(hidden)]
    pub fn with_landlock_up_to(
        newest: u32,
        confine: bool,
        memory: u64,
    ) -> Result<Jail, SandboxError> {
        let abi = confine.then(|| ruleset::Abi::detect(newest)).transpose()?;
        let parent = std::env::temp_dir();
        let scratch = Scratch::new(&parent, "slalom-scratch-")
            .map_err(|cause| SandboxError::Scratch { parent, cause })?;
        let groups = Arc::new(Groups::new()?);
        let guardian = Guardian::start(&groups, &scratch)?;
        let ruleset = abi.map(|abi| ruleset::build(abi, scratch.path())).transpose()?;
        // Orphans can then be waited for, and leave no zombies whatever the machine's first process
        // does. Where this fails, they go to that process as usual.
        let _ = set_child_subreaper(Some(getpid()));
        let (launcher, listener) = Launcher::start(Policy::new(abi))?;
        let supervisor = listener
            .map(|listener| Supervisor::start(listener, groups.clone(), scratch.path().into()))
            .transpose()?;
        Ok(Jail(Arc::new(Parts {
            launcher,
            limits: Limits::new(memory, supervisor.is_some()),
            _supervisor: supervisor,
            scratch,
            _guardian: guardian,
            groups,
            ruleset,
            empty_input: File::open("/dev/null")?,
            no_output: File::options().write(true).open("/dev/null")?,
        })))
    }

    /// Starts a target in the scratch folder, in a process group of its own, without address
    /// randomisation, with an empty stdin and a fixed environment. It runs on the cores that the
    /// calling thread may use.
    pub fn spawn(&self, launch: &Launch<'_>) -> io::Result<Process> {
        let parts = &self.0;
        let command = Command::new(launch)?;
        let output =
            launch.show_output.then(|| Output::open(parts.ruleset.is_some())).transpose()?;
        let [stdout, stderr] =
            output.as_ref().map_or([parts.no_output.as_raw_fd(); 2], Output::descriptors);
        let slot = parts.groups.reserve()?;
        let started = parts.launcher.launch(Plan {
            command,
            descriptors: [
                parts.empty_input.as_raw_fd(),
                stdout,
                stderr,
                launch.descriptor.as_raw_fd(),
            ],
            folder: parts.scratch.c_path().to_owned(),
            ruleset: parts.ruleset.as_ref().map(AsRawFd::as_raw_fd),
            limits: parts.limits,
            groups: parts.groups.clone(),
            slot,
        });
        let relays = output.map(Output::into_relays).unwrap_or_default();
        // A child that has failed to start is reaped when this is dropped.
        let process = Process::of_slot(parts.groups.clone(), slot, relays, parts.clone());
        started?;
        process.ok_or_else(|| io::Error::other("the target died before it could start"))
    }

    /// Empties the scratch folder, whatever a target left there. Cheap when it is empty.
    pub fn clean_scratch(&self) -> io::Result<()> {
        self.0.scratch.clean()
    }

    /// The scratch folder.
    pub fn scratch(&self) -> &Path {
        self.0.scratch.path()
    }
}
