//! The caps on the memory and the files of all of a target's processes together.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use slalom_model::{Kind, Limit};

use crate::{Role, protocol, tasks};

/// The most that the scratch folder, and the open files that have no name, may hold.
const SCRATCH_BYTES: u64 = 256 << 20;
const SCRATCH_ENTRIES: usize = 10_000;
/// What a target may use beyond its limit: for its code and the runtime, and for a task's variables.
const OVERHEAD: u64 = 64 << 20;
const TASK_OVERHEAD: u64 = 1 << 30;
const PAGE: u64 = 4096;

/// What one target may use.
#[derive(Clone, Copy, Debug)]
pub struct Caps {
    /// The limit on memory from which the jail caps each process's address space.
    pub address_space: u64,
    resident: u64,
}

impl Caps {
    /// Only a task's allocations fail at the limit on `memory`. Real code may reserve what it likes.
    pub fn new(kind: Kind, role: Role, memory: u64) -> Self {
        let (address_space, resident) = match (kind, role) {
            // Shadow memory, red zones and freed blocks that are held back.
            (_, Role::Sanitized) => {
                (u64::MAX, memory.saturating_mul(2).saturating_add(4 * OVERHEAD))
            }
            (Kind::Task, _) => (memory, memory.saturating_add(TASK_OVERHEAD)),
            _ => (u64::MAX, memory.saturating_add(OVERHEAD)),
        };
        Self { address_space, resident }
    }

    /// The cap that `process` and its descendants have passed, if they have.
    pub fn exceeded_by(&self, process: u32, scratch: &Path) -> Option<Limit> {
        let processes = tasks::descendants(process);
        let total =
            |size: fn(u32) -> Option<u64>| processes.iter().filter_map(|&id| size(id)).sum::<u64>();
        // The first sum is quick, and counts a page once for each process that shares it.
        if total(resident_bytes) > self.resident && total(proportional_bytes) > self.resident {
            return Some(Limit::Memory);
        }
        let bytes = bytes_in(scratch).map(|bytes| bytes + nameless_bytes(&processes));
        bytes.is_none_or(|bytes| bytes > SCRATCH_BYTES).then_some(Limit::Scratch)
    }
}

fn resident_bytes(process: u32) -> Option<u64> {
    let sizes = fs::read_to_string(format!("/proc/{process}/statm")).ok()?;
    Some(sizes.split(' ').nth(1)?.parse::<u64>().ok()? * PAGE)
}

/// A process's share of its pages. One that hides this is charged for all of them.
fn proportional_bytes(process: u32) -> Option<u64> {
    let share = || {
        let sums = fs::read_to_string(format!("/proc/{process}/smaps_rollup")).ok()?;
        let line = sums.lines().find_map(|line| line.strip_prefix("Pss:"))?;
        Some(line.split_whitespace().next()?.parse::<u64>().ok()? << 10)
    };
    share().or_else(|| resident_bytes(process))
}

/// The space that a folder's files take. There is none if they are too many.
fn bytes_in(folder: &Path) -> Option<u64> {
    let (mut pending, mut bytes, mut entries) = (vec![folder.to_owned()], 0, 0);
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let Ok(file) = entry.metadata() else { continue };
            (bytes, entries) = (bytes + 512 * file.blocks(), entries + 1);
            if entries > SCRATCH_ENTRIES {
                return None;
            }
            pending.extend(file.is_dir().then(|| entry.path()));
        }
    }
    Some(bytes)
}

/// The space of the open files that have been removed, or that were made in memory.
fn nameless_bytes(processes: &[u32]) -> u64 {
    let mut seen = HashSet::new();
    let descriptors =
        processes.iter().flat_map(|id| fs::read_dir(format!("/proc/{id}/fd"))).flatten();
    (descriptors.flatten().filter(|entry| entry.file_name() != protocol::HELD_SHARED))
        .filter_map(|entry| fs::metadata(entry.path()).ok())
        .filter(|file| file.is_file() && file.nlink() == 0 && seen.insert((file.dev(), file.ino())))
        .map(|file| 512 * file.blocks())
        .sum()
}
