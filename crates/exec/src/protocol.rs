//! The layout of shared memory: the twin of the runtime's `protocol.h`, which describes it.

use slalom_model::{Cause, Limit, Termination};

/// The most inputs that the target is given at once.
pub const MAX_REQUESTS: usize = 2048;
pub const MAX_NOTICES: usize = 64;
pub const MAX_FAULTS: u32 = 64;
/// The longest path that the runtime deals with.
pub const MAX_PATH: usize = 1024;
pub const EVENT_SIZE: usize = 24;
pub const REQUEST_SIZE: usize = 24;
/// The bytes of events after which the target hands the turn over. A turn costs as much as
/// thousands of events, which outweighs what a smaller log would gain in the cache.
pub const LOG_SIZE: usize = 32_768 * EVENT_SIZE;

// Offsets in the shared file.
pub const RESULTS: usize = 0x100;
pub const NOTICES: usize = 0x1_1000;
pub const FAULTS: usize = 0x1_5000;
pub const LOG: usize = 0x2_e000;
pub const HITS: usize = 0x380_0000;
pub const ORDERS: usize = 0x400_0000;
pub const REQUESTS: usize = 0x400_0100;
pub const FOLDER: usize = 0x400_f000;
pub const SCRATCH_FOLDER: usize = FOLDER + MAX_PATH;
pub const WARM_UP: usize = 0x400_f800;
pub const DOMAINS: usize = 0x401_0000;
pub const INPUTS: usize = 0x600_0000;
/// The file's size. It is mapped at a multiple of this, so a cursor's low bits are an offset.
pub const SIZE: usize = 0x1000_0000;

/// The descriptor by which a target holds the shared file.
pub const HELD_SHARED: &str = "252";

pub const RESULT_MEMORY_REFUSED: u8 = 1;
pub const RESULT_DIRTY: u8 = 2;
pub const RESULT_FAULTY: u8 = 4;
pub const RESULT_IGNORED_INPUT: u8 = 8;
pub const RESULT_NOVEL: u8 = 16;
pub const RESULT_FAILED_CALL: u8 = 32;
/// What is sent to a target that has an [`Interrupt`] in its orders.
pub const INTERRUPT_SIGNAL: i32 = libc::SIGURG;

/// The words of `struct report` that the executor uses.
#[derive(Clone, Copy)]
pub enum Report {
    Cursor = 0,
    Turn = 2,
    Pause = 3,
    Status = 4,
    Started = 5,
    Finished = 6,
    TimedWaits = 7,
    HasTimer = 8,
    HasAlarm = 9,
    IsSettingUp = 10,
    Faults = 11,
    Notices = 12,
}

/// The words of `struct orders`. The limits on steps, memory and time take two words each.
#[derive(Clone, Copy)]
pub enum Order {
    Turn = 0,
    Batch,
    Count,
    PauseAfterRun,
    Mode,
    ShowOutput,
    LogSize,
    LogSlack,
    Literals,
    Readers,
    InputsSize,
    MaxDepth,
    MaxInput,
    MaxExtraSteps,
    MaxSteps = 14,
    MaxMemory = 16,
    VariesTime = 18,
    UsedStack = 19,
    MaxTime = 20,
    Detail = 22,
    FaultsTaken,
    SetupRepeats,
    Interrupt,
    IdleCount,
    ListsHits,
    RepairedBlock,
    RepairRoom,
    RepairsNulls,
    RepairRepeats,
    Observes,
    ShiftsClock,
    Mutant,
    Mutates,
    SkipsGuards,
    Skims,
}

/// Why the target is sent a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interrupt {
    /// All of it is asleep, so an alarm may as well ring.
    Idle = 1,
    /// All of it is asleep, and nothing will wake it.
    Blocked,
    /// The run has had its time.
    Late,
}

/// Why the target handed the turn over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    BetweenRuns {
        has_used_scratch: bool,
    },
    InRun,
    /// The run has threads or children, so it cannot be dropped.
    InRunWithOthers,
    /// The worker has ended with this wait status.
    WorkerGone(i32),
    /// The same, but other processes of the run live on.
    OrphansLeft(i32),
    /// The server cannot go on, for this `errno`.
    CannotFork(i32),
    /// The worker has ended before the first run of its turn.
    WorkerRetired,
    /// The program's set-up cannot be done once for all runs.
    SetupRepeats,
}

impl Pause {
    pub fn decode(code: u32, status: u32) -> Option<Self> {
        Some(match code {
            1 => Self::BetweenRuns { has_used_scratch: status != 0 },
            2 => Self::InRun,
            3 => Self::InRunWithOthers,
            4 => Self::WorkerGone(status as i32),
            5 => Self::OrphansLeft(status as i32),
            6 => Self::CannotFork(status as i32),
            7 => Self::WorkerRetired,
            8 => Self::SetupRepeats,
            _ => return None,
        })
    }
}

/// The values of `enum cause`, in order.
pub const CAUSES: [Cause; 16] = {
    use Cause::*;
    [
        Signal,
        FullStack,
        Abort,
        Assertion,
        Steps,
        Time,
        Asan,
        Ubsan,
        Msan,
        Leak,
        HugeAllocation,
        Exit,
        ChangedInput,
        Cycle,
        FullMemory,
        Exception,
    ]
};

/// Decodes an `enum ending`. `step_limit` is the limit that the batch's step count stands for.
#[inline]
pub fn termination(code: u8, detail: i32, step_limit: Limit) -> Option<Termination> {
    Some(match code {
        1 => Termination::Returned,
        2 => Termination::Exited(detail),
        3 if detail == -1 => Termination::Declined,
        3 => Termination::Rejected,
        4 => Termination::InputEnded,
        5 => Termination::Aborted,
        6 if (1..=64).contains(&detail) => Termination::Signal(detail),
        7 => Termination::Limit(step_limit),
        8 => Termination::Limit(Limit::Steps),
        9 => Termination::Limit(Limit::StackDepth),
        10 => Termination::Limit(Limit::InputBytes),
        11 => Termination::Limit(Limit::Memory),
        12 => Termination::Limit(Limit::Time),
        _ => return None,
    })
}

/// How a run ended whose process ended with this wait status before the runtime could say.
pub fn death(status: i32) -> Termination {
    match libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status)) {
        Some(libc::SIGABRT) => Termination::Aborted,
        Some(signal) => Termination::Signal(signal),
        None => Termination::Exited(libc::WEXITSTATUS(status)),
    }
}

/// The events that a run can write after its last check of the log's limit: two for each site, and
/// a few from the runtime.
pub fn unchecked_events(sites: usize) -> usize {
    2 * sites + 16
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = include_str!("../../runtime/c/protocol.h");

    #[test]
    fn the_causes_are_in_the_runtimes_order() {
        let list = HEADER.split_once("enum cause {").unwrap().1.split_once('}').unwrap().0;
        let in_c: Vec<_> = list.split(',').map(|name| name.trim().replace('_', "")).collect();
        assert_eq!(in_c, CAUSES.map(|cause| format!("CAUSE{cause:?}").to_uppercase()));
    }

    #[test]
    fn the_offsets_are_the_runtimes() {
        let names = "RESULTS NOTICES FAULTS LOG HITS ORDERS REQUESTS FOLDER DOMAINS INPUTS";
        let offsets =
            [RESULTS, NOTICES, FAULTS, LOG, HITS, ORDERS, REQUESTS, FOLDER, DOMAINS, INPUTS];
        for (name, offset) in names.split(' ').zip(offsets) {
            assert!(HEADER.contains(&format!(" {name}_OFFSET = {offset:#x},")), "{name}");
        }
    }
}
