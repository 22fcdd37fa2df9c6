//! Files outside stay as they are, and the scratch folder can always be emptied.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use libc::{EACCES, ENOSYS, EPERM, EXDEV};
use slalom_exec::sandbox::{Jail, SandboxError};
use tempfile::TempDir;

use crate::probe::{MEMORY, confined, on_each_kernel, probes, unconfined};

/// Actions that work wherever there is no sandbox.
const CHANGES: &str = "write append write-through-symlink write-through-proc create mkdir mkfifo
    symlink link-in rename rename-in rename-out unlink rmdir truncate truncate-on-open
    truncate-on-odd-open truncate-on-old-open chmod fchmod fchmodat chown lchown fchown fchownat
    utime utimes utimensat futimens i386-unlink i386-chmod i386-truncate fchmod-through-symlink";
/// Actions that not every kernel or file system has.
const RARER_CHANGES: &str =
    "create-unnamed fchmodat2 setxattr fsetxattr removexattr set-flags lease";

fn outside() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("file"), "kept").unwrap();
    fs::create_dir(folder.path().join("empty")).unwrap();
    folder
}

fn name(folder: &TempDir) -> &str {
    folder.path().to_str().unwrap()
}

/// Any change of an entry's attributes shows in its change time.
fn snapshot(folder: &TempDir) -> (String, Vec<[i64; 6]>) {
    let attributes = ["", "file", "empty"].map(|entry| {
        let m = fs::symlink_metadata(folder.path().join(entry)).unwrap();
        [m.mode().into(), m.nlink() as i64, m.mtime(), m.mtime_nsec(), m.ctime(), m.ctime_nsec()]
    });
    assert_eq!(entries(folder.path()), 2);
    (fs::read_to_string(folder.path().join("file")).unwrap(), attributes.to_vec())
}

fn entries(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn nothing_outside_can_be_changed() {
    let folder = outside();
    let before = snapshot(&folder);
    for jail in on_each_kernel() {
        for probe in probes("files") {
            for action in CHANGES.split_whitespace().chain(RARER_CHANGES.split_whitespace()) {
                probe.assert_fails(&jail, &[action, name(&folder)], &[EPERM, EACCES, EXDEV]);
                assert_eq!(snapshot(&folder), before, "{action}");
                jail.clean_scratch().unwrap();
            }
            probe.assert_fails(&jail, &["truncate-on-openat2", name(&folder)], &[ENOSYS]);
            assert_eq!(snapshot(&folder), before);
        }
    }
}

#[test]
fn the_same_changes_work_without_confinement() {
    let jail = unconfined();
    for probe in probes("files") {
        for action in CHANGES.split_whitespace() {
            assert_eq!(probe.errno(&jail, &[action, name(&outside())]), 0, "{action}");
            jail.clean_scratch().unwrap();
        }
    }
}

#[test]
fn a_target_reads_outside_and_works_in_its_scratch_folder() {
    let folder = outside();
    for jail in on_each_kernel() {
        for probe in probes("files") {
            assert_eq!(probe.errno(&jail, &["ordinary-work", name(&folder)]), 0);
            assert_eq!(fs::read(jail.scratch().join("result")).unwrap().len(), 9);
            jail.clean_scratch().unwrap();
        }
    }
}

#[test]
fn any_mess_is_cleaned_and_no_link_is_followed() {
    // Modes must bind the thread that cleans, even if the tests are run by root.
    let (mut this_thread, no_capabilities) = ([0x2008_0522u32, 0], [0u32; 6]);
    let [probe, _] = probes("files");
    let folder = outside();
    let before = snapshot(&folder);
    for (jail, action) in [
        (confined(), "make-a-mess"),
        (unconfined(), "lock-everything"),
        (unconfined(), "replace-scratch"),
    ] {
        assert_eq!(probe.errno(&jail, &[action, name(&folder)]), 0, "{action}");
        std::thread::scope(|scope| {
            scope.spawn(|| {
                // SAFETY: the arrays have the layouts that the call takes.
                let dropped = unsafe {
                    libc::syscall(libc::SYS_capset, this_thread.as_mut_ptr(), &no_capabilities)
                };
                assert_eq!(dropped, 0);
                jail.clean_scratch().unwrap();
            });
        });
        let scratch = jail.scratch().to_owned();
        assert_eq!(fs::symlink_metadata(&scratch).unwrap().mode(), libc::S_IFDIR | 0o700);
        assert_eq!(entries(&scratch), 0, "{action}");

        assert_eq!(probe.errno(&jail, &[action, name(&folder)]), 0, "{action}");
        drop(jail);
        assert!(fs::symlink_metadata(scratch).is_err(), "{action}");
        assert_eq!(snapshot(&folder), before, "{action}");
    }
}

#[test]
fn an_old_kernel_is_refused_with_advice() {
    let error = Jail::with_landlock_up_to(1, true, MEMORY).err().unwrap();
    assert!(matches!(error, SandboxError::Unavailable(_)));
    let message = error.to_string();
    assert!(message.contains("ABI 1") && message.contains("--no-sandbox"), "{message}");
    assert!(Jail::with_landlock_up_to(0, false, MEMORY).is_ok());
}
