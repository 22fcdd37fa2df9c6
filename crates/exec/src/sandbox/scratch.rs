//! The scratch folder, and how to empty it.
//!
//! Emptying allocates nothing, because the guardian does it after a fork. It follows no link and
//! never opens `..`, so a target cannot lead it outside. Folders two levels down are moved to the
//! top instead of being entered, so depth costs neither stack nor descriptors.

use std::ffi::{CStr, CString, OsStr};
use std::io::{self, ErrorKind, Write};
use std::mem::{self, offset_of};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::time::{Duration, Instant};

use libc::{AT_FDCWD, AT_REMOVEDIR, AT_SYMLINK_NOFOLLOW};

use super::sys::{self, check};

const PRIVATE: libc::mode_t = 0o700;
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
        let top = match Folder::open(AT_FDCWD, &self.0) {
            // A target that is not confined can remove the folder, or put something in its place.
            Err(error) if is(&error, &[libc::ENOENT, libc::ENOTDIR, libc::ELOOP]) => {
                let _ = unlink(AT_FDCWD, &self.0, 0);
                // SAFETY: the path is a C string.
                return check(unsafe { libc::mkdir(self.0.as_ptr(), PRIVATE) }).map(drop);
            }
            opened => opened?,
        };
        let start = Instant::now();
        let mut moved = 0;
        while top.for_each(|name| remove_from_top(&top, name, &mut moved))? {
            if start.elapsed() > PATIENCE {
                return Err(ErrorKind::TimedOut.into());
            }
            // SAFETY: the call takes no pointers.
            check(unsafe { libc::lseek(top.raw(), 0, libc::SEEK_SET) })?;
        }
        Ok(())
    }

    /// A folder that is already gone is no error.
    pub fn remove(&self) -> io::Result<()> {
        match unlink(AT_FDCWD, &self.0, AT_REMOVEDIR) {
            Err(error) if !is(&error, &[libc::ENOENT]) => self.clean()?,
            _ => return Ok(()),
        }
        unlink(AT_FDCWD, &self.0, AT_REMOVEDIR)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = self.remove();
    }
}

/// Removes an entry of the top folder or, if it is a folder with contents, empties it.
fn remove_from_top(top: &Folder, name: &CStr, moved: &mut u64) -> io::Result<()> {
    if top.remove_leaf(name)? {
        return Ok(());
    }
    let folder = Folder::open(top.raw(), name)?;
    let remove = |name: &CStr| {
        if folder.remove_leaf(name)? { Ok(()) } else { folder.move_to(top, name, moved) }
    };
    folder.for_each(remove).map(drop)
}

struct Folder(OwnedFd);

impl Folder {
    /// Opens a real folder, and makes it private and writable.
    fn open(parent: RawFd, name: &CStr) -> io::Result<Folder> {
        let flags = libc::O_RDONLY | libc::O_DIRECTORY | libc::O_NOFOLLOW | libc::O_CLOEXEC;
        // SAFETY: `name` is a C string, and the descriptor is new.
        let open = || unsafe { sys::own(libc::openat(parent, name.as_ptr(), flags)) };
        let folder = Folder(match open() {
            Err(error) if is(&error, &[libc::EACCES]) => {
                // SAFETY: `name` is a C string.
                check(unsafe {
                    libc::fchmodat(parent, name.as_ptr(), PRIVATE, AT_SYMLINK_NOFOLLOW)
                })?;
                open()?
            }
            opened => opened?,
        });
        // SAFETY: `stat` is plain numbers, and is valid for writing.
        unsafe {
            let mut status: libc::stat = mem::zeroed();
            check(libc::fstat(folder.raw(), &mut status))?;
            if status.st_mode & 0o7777 != PRIVATE {
                // Some file systems have no modes. Where this matters, the next step fails.
                libc::fchmod(folder.raw(), PRIVATE);
            }
        }
        Ok(folder)
    }

    fn raw(&self) -> RawFd {
        self.0.as_raw_fd()
    }

    /// Visits the entries, and tells whether there were any. One that vanishes is no error.
    fn for_each(&self, mut visit: impl FnMut(&CStr) -> io::Result<()>) -> io::Result<bool> {
        const LENGTH: usize = offset_of!(libc::dirent64, d_reclen);
        const NAME: usize = offset_of!(libc::dirent64, d_name);
        let mut buffer = [0u8; 2048];
        let mut any = false;
        loop {
            // SAFETY: the buffer has the length given.
            let filled = check(unsafe {
                libc::syscall(libc::SYS_getdents64, self.raw(), buffer.as_mut_ptr(), buffer.len())
            })?;
            if filled == 0 {
                return Ok(any);
            }
            let mut rest = &buffer[..filled as usize];
            while !rest.is_empty() {
                let entry;
                (entry, rest) =
                    rest.split_at(u16::from_ne_bytes([rest[LENGTH], rest[LENGTH + 1]]).into());
                let name = c_string(&entry[NAME..])?;
                if name != c"." && name != c".." {
                    any = true;
                    visit(name)
                        .or_else(|e| if is(&e, &[libc::ENOENT]) { Ok(()) } else { Err(e) })?;
                }
            }
        }
    }

    /// Removes an entry, unless it is a folder with contents. Tells whether it did.
    fn remove_leaf(&self, name: &CStr) -> io::Result<bool> {
        let removed = match unlink(self.raw(), name, 0) {
            Err(error) if is(&error, &[libc::EISDIR]) => unlink(self.raw(), name, AT_REMOVEDIR),
            result => result,
        };
        match removed {
            Err(error) if is(&error, &[libc::ENOTEMPTY, libc::EEXIST]) => Ok(false),
            result => result.map(|()| true),
        }
    }

    /// Moves the folder `name` to `top`, where its name is the next free number.
    fn move_to(&self, top: &Folder, name: &CStr, moved: &mut u64) -> io::Result<()> {
        // Only a writable folder can be moved.
        Folder::open(self.raw(), name)?;
        loop {
            *moved += 1;
            let mut digits = [0u8; 24];
            write!(&mut digits[..], "{moved}")?;
            let to = c_string(&digits)?;
            // SAFETY: both names are C strings.
            match check(unsafe {
                libc::renameat(self.raw(), name.as_ptr(), top.raw(), to.as_ptr())
            }) {
                Err(error) if is(&error, &[libc::ENOTEMPTY, libc::EEXIST, libc::ENOTDIR]) => {}
                result => return result.map(drop),
            }
        }
    }
}

fn unlink(parent: RawFd, name: &CStr, flags: i32) -> io::Result<()> {
    // SAFETY: `name` is a C string.
    check(unsafe { libc::unlinkat(parent, name.as_ptr(), flags) }).map(drop)
}

fn c_string(bytes: &[u8]) -> io::Result<&CStr> {
    CStr::from_bytes_until_nul(bytes).map_err(|_| ErrorKind::InvalidData.into())
}

fn is(error: &io::Error, codes: &[i32]) -> bool {
    error.raw_os_error().is_some_and(|code| codes.contains(&code))
}
