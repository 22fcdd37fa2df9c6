//! What the readers refuse as too large. `docs/reference/inputs.md` lists these for users.

/// The size of a task or property file.
pub const SETTINGS_BYTES: u64 = 1 << 20;
/// The size of a dictionary.
pub const DICTIONARY_BYTES: u64 = 16 << 20;
/// The bytes in the streams of all seeds at one path together.
pub const SEED_BYTES: u64 = 1 << 30;
/// The size of one test.
pub const TEST_BYTES: u64 = 512 << 20;
/// The size of a zip, and of the XML files in it once unpacked.
pub const ZIP_BYTES: u64 = 1 << 30;
/// The entries of a zip, of a folder tree, or of the folders that a task's wildcards search.
pub const ENTRIES: usize = 500_000;
/// The values in all tests of a suite together.
pub const VALUES: usize = 100_000_000;
/// The nesting of YAML collections, and of folders.
pub const DEPTH: usize = 32;

/// Refuses a `size` above `limit`.
pub fn check_size(size: u64, limit: u64) -> Result<(), String> {
    if size <= limit {
        return Ok(());
    }
    Err(format!("it has {size} bytes, and the limit is {} MiB", limit >> 20))
}
