//! Where the environment puts the cache of builds, and how large it lets it be.

use std::env;
use std::path::PathBuf;

use slalom_driver::Session;

use crate::args::units::Scale;
use crate::failure::Failure;

const SIZE_VARIABLE: &str = "SLALOM_CACHE_SIZE";
const DEFAULT_SIZE: u64 = 2 << 30;

/// Gives the session the user's cache, unless its size is 0.
pub fn open(session: &Session) -> Result<(), Failure> {
    let size = match env::var_os(SIZE_VARIABLE).filter(|text| !text.is_empty()) {
        Some(text) => Scale::Bytes.parser(0..=1 << 50)(&text.to_string_lossy())
            .map_err(|advice| Failure::usage(format!("{SIZE_VARIABLE}: {advice}")))?,
        None => DEFAULT_SIZE,
    };
    let folder = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let caches = folder("XDG_CACHE_HOME").or_else(|| Some(folder("HOME")?.join(".cache")));
    if let Some(caches) = caches.filter(|_| size > 0) {
        session.open_cache(&caches.join("slalom"), size);
    }
    Ok(())
}
