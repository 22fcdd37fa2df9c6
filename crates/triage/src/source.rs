//! The lines of source files.

use std::fs;
use std::path::Path;

/// The largest source file that is read.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// The lines of a file as clang counts them. One that is gone has none.
pub fn read_lines(path: &Path) -> Vec<Vec<u8>> {
    let fits = fs::metadata(path).is_ok_and(|it| it.is_file() && it.len() < MAX_FILE_BYTES);
    let bytes = fits.then(|| fs::read(path).ok()).flatten().unwrap_or_default();
    let lines = bytes.split(|&byte| byte == b'\n');
    let lines = lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    lines.flat_map(|line| line.split(|&byte| byte == b'\r')).map(<[u8]>::to_vec).collect()
}
