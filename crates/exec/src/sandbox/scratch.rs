//! The scratch folder, and how to empty it.
//!
//! Emptying allocates nothing, because the guardian does it after a fork. It follows no link and
//! never opens `..`, so a target cannot lead it outside. Folders two levels down are moved to the
//! top instead of being entered, so depth costs neither stack nor descriptors.

use std::ffi::{CStr, CString, OsStr};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::fs::{self, AtFlags, CWD, Mode, OFlags, RawDir, SeekFrom};
use rustix::io::{Errno, Result};
use rustix::path::DecInt;

const PRIVATE: Mode = Mode::RWXU;
/// How long to keep emptying a folder that a live target keeps filling.
const PATIENCE: Duration = Duration::from_secs(30);

/// A private folder, removed on drop. Its path has no links, so it is the one that `/proc` shows.
pub struct Scratch(CString);

impl Scratch {
    pub fn new(parent: &Path, prefix: &str) -> io::Result<Scratch> {
        let template = parent.canonicalize()?.join(format!("{prefix}XXXXXX"));
        let mut name = CString::new(template.into_os_string().into_vec())?.into_bytes_with_nul();
        // SAFETY: `name` is a C string that may be written.
        if unsafe { libc::mkdtemp(name.as_mut_ptr().cast()) }.is_null() {
            return Err(io::Error::last_os_error());
        }
        CString::from_vec_with_nul(name).map(Scratch).map_err(io::Error::other)
    }

    pub fn path(&self) -> &Path {
        Path::new(OsStr::from_bytes(self.0.to_bytes()))
    }

    pub fn c_path(&self) -> &CStr {
        &self.0
    }

    /// Leaves an empty folder with its first mode.
    pub fn clean(&self) -> io::Result<()> {
        let top = match open(CWD, &self.0) {
            // A target that is not confined can remove the folder, or put something in its place.
            Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => {
                let _ = fs::unlink(self.c_path());
                return Ok(fs::mkdir(self.c_path(), PRIVATE)?);
            }
            opened => opened?,
        };
        let start = Instant::now();
        let mut moved = 0;
        while for_each(&top, |name| remove_from_top(&top, name, &mut moved))? {
            if start.elapsed() > PATIENCE {
                return Err(io::ErrorKind::TimedOut.into());
            }
            fs::seek(&top, SeekFrom::Start(0))?;
        }
        Ok(())
    }

    /// A folder that is already gone is no error.
    pub fn remove(&self) -> io::Result<()> {
        if let Ok(()) | Err(Errno::NOENT) = fs::rmdir(self.c_path()) {
            return Ok(());
        }
        self.clean()?;
        Ok(fs::rmdir(self.c_path())?)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = self.remove();
    }
}

/// Removes an entry of the top folder or, if it is a folder with contents, empties it.
fn remove_from_top(top: &OwnedFd, name: &CStr, moved: &mut u64) -> Result<()> {
    if remove_leaf(top, name)? {
        return Ok(());
    }
    let folder = open(top.as_fd(), name)?;
    let remove = |name: &CStr| {
        if remove_leaf(&folder, name)? { Ok(()) } else { move_up(&folder, name, top, moved) }
    };
    for_each(&folder, remove).map(drop)
}

/// Opens a real folder, and makes it private and writable.
fn open(parent: BorrowedFd<'_>, name: &CStr) -> Result<OwnedFd> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let mut opened = fs::openat(parent, name, flags, Mode::empty());
    if let Err(Errno::ACCESS) = opened {
        // Only the C library can do this without following a link. If it fails, so does the open.
        // SAFETY: `name` is a C string.
        unsafe {
            let no_follow = libc::AT_SYMLINK_NOFOLLOW;
            libc::fchmodat(parent.as_raw_fd(), name.as_ptr(), PRIVATE.bits(), no_follow);
        }
        opened = fs::openat(parent, name, flags, Mode::empty());
    }
    let folder = opened?;
    if fs::fstat(&folder)?.st_mode & 0o7777 != PRIVATE.bits() {
        // Some file systems have no modes. Where this matters, the next step fails.
        let _ = fs::fchmod(&folder, PRIVATE);
    }
    Ok(folder)
}

/// Visits the entries, and tells whether there were any. One that vanishes is no error.
fn for_each(folder: &OwnedFd, mut visit: impl FnMut(&CStr) -> Result<()>) -> Result<bool> {
    let mut buffer = [MaybeUninit::uninit(); 2048];
    let (mut entries, mut any) = (RawDir::new(folder, &mut buffer), false);
    while let Some(entry) = entries.next().transpose()? {
        if ![c".", c".."].contains(&entry.file_name()) {
            any = true;
            match visit(entry.file_name()) {
                Err(Errno::NOENT) => {}
                result => result?,
            }
        }
    }
    Ok(any)
}

/// Removes an entry, unless it is a folder with contents. Tells whether it did.
fn remove_leaf(folder: &OwnedFd, name: &CStr) -> Result<bool> {
    let removed = match fs::unlinkat(folder, name, AtFlags::empty()) {
        Err(Errno::ISDIR) => fs::unlinkat(folder, name, AtFlags::REMOVEDIR),
        result => result,
    };
    match removed {
        Err(Errno::NOTEMPTY | Errno::EXIST) => Ok(false),
        result => result.map(|()| true),
    }
}

/// Moves the folder `name` from `parent` to `top`, where its name is the next free number.
fn move_up(parent: &OwnedFd, name: &CStr, top: &OwnedFd, moved: &mut u64) -> Result<()> {
    // Only a writable folder can be moved.
    open(parent.as_fd(), name)?;
    loop {
        *moved += 1;
        match fs::renameat(parent, name, top, DecInt::new(*moved)) {
            Err(Errno::NOTEMPTY | Errno::EXIST | Errno::NOTDIR) => {}
            result => return result,
        }
    }
}
