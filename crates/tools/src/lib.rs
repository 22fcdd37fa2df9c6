//! Where the tools are: on `PATH`, or in the bundle that `scripts/archive` puts beside `bin/`.
//!
//! A bundle is laid out like the root of a Debian system. Its clang learns that from configuration
//! files, so only the uses of libclang need to know.

mod language;
pub mod names;
pub mod process;

use std::env;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub use crate::language::{Language, is_cxx};

static BUNDLE: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let executable = env::current_exe().ok()?;
    Some(executable.parent()?.parent()?.join("slalom-tools")).filter(|root| root.is_dir())
});

/// The bundle's root, if this executable has one.
pub fn bundle() -> Option<&'static Path> {
    BUNDLE.as_deref()
}

/// The bundle's tool of this name, if there is one.
pub fn bundled(name: impl AsRef<Path>) -> Option<PathBuf> {
    Some(bundle()?.join("usr/bin").join(name)).filter(|path| path.is_file())
}

/// The executable of this name in the first folder of `PATH` that has one.
pub fn on_path(name: impl AsRef<Path>) -> Option<PathBuf> {
    let folders = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&folders).map(|folder| folder.join(&name)).find(|path| is_executable(path))
}

/// Whether a path leads to a file that someone may run.
pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// A command for the bundle's tool of this name, or else for the one on `PATH`.
pub fn command(name: &str) -> Command {
    Command::new(bundled(name).unwrap_or_else(|| name.into()))
}

/// Whether a file is one of the system's headers, or of the bundle's copies of them.
pub fn is_system_file(file: &str) -> bool {
    let folders = ["/usr/include", "/usr/lib"].map(Path::new).into_iter();
    // clang finds the C++ library's headers by a path that starts at its own folder.
    let file = Path::new(file);
    let real =
        (file.is_absolute() && file.iter().any(|part| part == "..")).then(|| file.canonicalize());
    let real = real.and_then(Result::ok);
    folders.chain(bundle()).any(|folder| real.as_deref().unwrap_or(file).starts_with(folder))
}

/// Whether the user wrote a function, which is not so in a system header, in `slalom.h` or among a
/// harness's helpers.
pub fn is_users(file: &str, function: &str) -> bool {
    !is_system_file(file)
        && !Path::new(file).ends_with("slalom.h")
        && !function.starts_with("slalom_")
}

/// The flags that lead libclang to the bundle's headers.
pub fn libclang_flags() -> Vec<OsString> {
    let Some(root) = bundle() else { return Vec::new() };
    let resources = root.join("usr/lib/clang/19");
    vec!["--sysroot".into(), root.into(), "-resource-dir".into(), resources.into()]
}

/// Makes the bundle's libclang the one that is loaded.
///
/// # Safety
///
/// The process must have one thread, since this changes the environment.
pub unsafe fn choose_libclang() {
    if let Some(root) = bundle() {
        // SAFETY: the caller guarantees that no other thread reads the environment.
        unsafe { env::set_var("LIBCLANG_PATH", root.join("host")) };
    }
}
