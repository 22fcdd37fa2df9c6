//! Changes the mode, owner or times of a target's own open file.
//!
//! Landlock does not judge these calls, and a target could swap the descriptor after a check. So
//! the supervisor opens the file itself, checks that it is in the scratch folder, and changes it.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use libc::seccomp_notif;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, utimensat};

use super::bpf;

/// Makes the call with this name, whose first argument is a descriptor.
pub fn change(name: &str, call: &seccomp_notif, scratch: &Path) -> io::Result<()> {
    let [descriptor, first, second, ..] = call.data.args;
    let theirs = format!("/proc/{}/fd/{}", call.pid, descriptor as i32);
    let file = File::options().read(true).custom_flags(libc::O_PATH).open(theirs)?;
    let link = format!("/proc/thread-self/fd/{}", file.as_raw_fd());
    let path = fs::read_link(&link)?;
    if !path.starts_with(scratch) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    match name {
        "fchmod" if !file.metadata()?.is_symlink() => {
            // The scratch folder itself stays closed to other users.
            let allowed = if path == scratch { 0o700 } else { 0o7777 };
            fs::set_permissions(link, Permissions::from_mode(first as u32 & allowed))
        }
        "fchown" | "fchown32" => {
            std::os::unix::fs::chown(link, Some(first as u32), Some(second as u32))
        }
        "utimensat" | "utimensat_time64" => {
            let is_narrow = call.data.arch == bpf::I386 && name == "utimensat";
            let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
            let [last_access, last_modification] =
                if second == 0 { [now; 2] } else { read_times(call.pid, second, is_narrow)? };
            let times = Timestamps { last_access, last_modification };
            Ok(utimensat(CWD, link, &times, AtFlags::empty())?)
        }
        _ => Err(io::ErrorKind::PermissionDenied.into()),
    }
}

/// Reads two `struct timespec` of a target's, whose fields have 32 bits if it `is_narrow`.
fn read_times(task: u32, address: u64, is_narrow: bool) -> io::Result<[Timespec; 2]> {
    let memory = File::open(format!("/proc/{task}/mem")).map_err(io::Error::other)?;
    let size = if is_narrow { 4 } else { 8 };
    let field = |index: usize| {
        let mut bytes = [0; 8];
        memory.read_exact_at(&mut bytes[..size], address.wrapping_add((index * size) as u64))?;
        let value = i64::from_le_bytes(bytes);
        // Nanoseconds fit in 32 bits, and i386 may leave anything above those.
        io::Result::Ok(if is_narrow || index % 2 == 1 { (value as i32).into() } else { value })
    };
    let time =
        |first| io::Result::Ok(Timespec { tv_sec: field(first)?, tv_nsec: field(first + 1)? });
    Ok([time(0)?, time(2)?])
}
