//! What the replay build says about something that went wrong in a run.

use crate::Fuel;

/// Which of a run's faults are described. With any but `None`, its only events are its reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// None. [`Ending::is_faulty`](crate::Ending::is_faulty) still says whether there was one.
    #[default]
    None,
    /// The first few at each place, and then fewer and fewer. This suits many runs.
    Sampled,
    /// All, with the objects that they concern and the loop of a hang. Each run gets a fresh process.
    Thorough,
}

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cause {
    /// A fatal signal.
    #[default]
    Signal,
    /// The stack ran out.
    FullStack,
    /// A call of `abort`.
    Abort,
    /// A failed `assert`.
    Assertion,
    /// The run was ended at its limit on steps.
    Steps,
    /// The run was ended at its limit on time, or was blocked for good.
    Time,
    /// A report of AddressSanitizer.
    Asan,
    /// A report of UndefinedBehaviorSanitizer.
    Ubsan,
    /// A report of MemorySanitizer.
    Msan,
    /// A block that nothing points to. The frames are those of its allocation.
    Leak,
    /// An allocation of 2 GiB or more.
    HugeAllocation,
    /// The process ended inside a fuzzer entry.
    Exit,
    /// A fuzzer entry changed its buffer.
    ChangedInput,
    /// A loop came back to the very same state, and so would go round for ever.
    Cycle,
    /// The program asked for more memory while it was using all that it may.
    FullMemory,
    /// An exception that nothing catches. The frames are those of its `throw`, and the text is its
    /// mangled type, a space and its message.
    Exception,
}

/// Something that went wrong in a run. A wild write can put anything into it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fault {
    /// How far the run had come.
    pub steps: Fuel,
    /// The address of a bad access.
    pub address: u64,
    /// The size of the access or of the block. For a signal, whether it has an address.
    pub size: u64,
    /// The start of the object that is nearest to the access, or 0.
    pub object: u64,
    /// That object's size.
    pub object_size: u64,
    /// What kind of thing it is.
    pub cause: Cause,
    /// The signal, or the status of an exit.
    pub signal: u32,
    /// Whether the access was a write.
    pub is_write: bool,
    /// If the line is not 0, this is the line and the column of the first frame.
    pub position: (u32, u32),
    /// Addresses in the executable, innermost first.
    pub frames: Vec<u32>,
    /// Those of the object's allocation.
    pub allocated: Vec<u32>,
    /// Those of the call that freed it.
    pub freed: Vec<u32>,
    /// The sanitizer's name for it.
    pub kind: String,
    /// The sanitizer's or the C library's words, the object's name, or the failed condition.
    pub text: String,
}
