//! The Landlock rules: read anything but devices, write only in the scratch folder.

use std::error::Error;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::{fs, ptr};

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    Scope, path_beneath_rules,
};

use super::{SandboxError, sys};

/// What can be read in `/dev`. Merely opening or reading other devices can have effects.
const HARMLESS_DEVICES: [&str; 5] =
    ["/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/shm"];

/// A version of Landlock that is good enough.
#[derive(Clone, Copy)]
pub struct Abi(u32);

impl Abi {
    pub const OLDEST: Abi = Abi(2);
    /// Later versions add nothing that the seccomp filter leaves open.
    const NEWEST: Abi = Abi(6);

    /// The kernel's version, or `newest` if that is lower.
    pub fn detect(newest: u32) -> Result<Abi, SandboxError> {
        const ASK_VERSION: u32 = 1;
        // SAFETY: with this flag the call reads no memory.
        let answer = unsafe {
            libc::syscall(libc::SYS_landlock_create_ruleset, ptr::null::<u8>(), 0usize, ASK_VERSION)
        };
        let reason = match sys::check(answer).map(|version| newest.min(version as u32)) {
            Ok(version) if version >= Abi::OLDEST.0 => return Ok(Abi(version.min(Abi::NEWEST.0))),
            Ok(version) => format!(
                "the kernel has Landlock ABI {version}, and ABI 2 (Linux 5.19) or later is needed"
            ),
            Err(error) if error.raw_os_error() == Some(libc::EOPNOTSUPP) => {
                "Landlock is turned off (add `landlock` to the kernel's `lsm=` boot option)".into()
            }
            Err(error) => {
                format!("the kernel has no Landlock, or a container hides it ({error})")
            }
        };
        Err(SandboxError::Unavailable(reason))
    }

    pub fn covers_truncation(self) -> bool {
        self.0 >= 3
    }

    pub fn covers_signals(self) -> bool {
        self.0 >= 6
    }
}

/// Makes the rules. Each target applies them itself, and so gets a domain of its own.
pub fn build(abi: Abi, scratch: &Path) -> Result<OwnedFd, SandboxError> {
    try_build(abi, scratch)
        .map_err(|error| SandboxError::Unavailable(format!("Landlock refused its rules ({error})")))
}

fn try_build(abi: Abi, scratch: &Path) -> Result<OwnedFd, Box<dyn Error>> {
    let version = ABI::from(abi.0 as i32);
    let (all, read) = (AccessFs::from_all(version), AccessFs::from_read(version));
    let mut ruleset =
        Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(all)?;
    if abi.covers_signals() {
        ruleset = ruleset.scope(Scope::from_all(version))?;
    }
    // `path_beneath_rules` leaves out paths that do not exist, and rights that do not fit a file.
    let created = ruleset
        .create()?
        .add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(top_level_without_devices()?, read))?
        .add_rules(path_beneath_rules(HARMLESS_DEVICES, AccessFs::ReadFile))?
        .add_rules(path_beneath_rules(["/dev/null"], all))?
        .add_rules(path_beneath_rules(
            [scratch],
            all & !(AccessFs::MakeChar | AccessFs::MakeBlock),
        ))?;
    Option::from(created).ok_or_else(|| "no ruleset was made".into())
}

fn top_level_without_devices() -> std::io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir("/")?.flatten().filter(|entry| {
        entry.file_name() != "dev" && entry.file_type().is_ok_and(|t| t.is_dir() || t.is_file())
    });
    Ok(entries.map(|entry| entry.path()).collect())
}
