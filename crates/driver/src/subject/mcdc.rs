//! Has MC/DC measure what a harness includes, and not the harness that Slalom has written.

use std::ffi::OsString;
use std::path::{Component, PathBuf};

use slalom_compile::{Source, UNMEASURED};

use super::harness::is_generated;
use crate::Error;
use crate::paths::source_text;

/// A source with the flags that it needs for MC/DC.
pub fn prepared(source: &Source) -> Result<Source, Error> {
    let Source { path, mut flags } = source.clone();
    // clang takes what it finds through this flag for system headers, which have no decisions.
    if flags.iter().any(|flag| flag == "-idirafter") {
        let names = slalom_harness::outline(&source_text(&path))?.includes;
        let flag = |name: PathBuf| {
            OsString::from_iter(["--no-system-header-prefix=".into(), name.into_os_string()])
        };
        flags.extend(names.into_iter().filter(|name| name.is_file()).map(flag));
    }
    let name: PathBuf = path.components().filter(|&part| part != Component::CurDir).collect();
    if is_generated(&path) && !name.as_os_str().as_encoded_bytes().contains(&b'=') {
        let parts = [
            "-fcoverage-prefix-map=".as_ref(),
            name.as_os_str(),
            "=".as_ref(),
            UNMEASURED.as_ref(),
        ];
        flags.push(OsString::from_iter(parts));
    }
    Ok(Source { path, flags })
}
