//! The builds of a program that run inputs.

use crate::Sanitizers;

/// A way to build a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// For the search: whole events, zeroed locals, a private heap, and optimised if time allows.
    Events,
    /// For random mutants: optimised at `-O2`, with counters in place of events. It judges its own runs.
    Counters,
    /// The program as it is, which decides what an input does. It is unoptimised, and has the real
    /// allocator and line tables.
    Replay(Replay),
    /// The replay build with operands, in which each run can be any of the program's mutants.
    Mutants,
}

/// The options of the replay build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Replay {
    /// Whether it has the events of the events build. Otherwise they have no context and, reads apart,
    /// no operands, and there are none at `Library` and `State` sites.
    pub operands: bool,
    /// These change the program's code, so a build with any has no sites but one read of each type.
    pub sanitizers: Sanitizers,
    /// Whether it is for a debugger. It then has no sites either, runs with no executor, and reads
    /// the Test-Comp test file that the environment variable `SLALOM_TEST` names.
    pub standalone: bool,
}

impl Variant {
    /// The replay build with no options.
    pub const REPLAY: Self =
        Self::Replay(Replay { operands: false, sanitizers: Sanitizers::NONE, standalone: false });

    /// The options that it is compiled with. The events and counters builds have none.
    pub(crate) fn replay(self) -> Replay {
        match self {
            Self::Events | Self::Counters => Replay::default(),
            Self::Replay(replay) => replay,
            Self::Mutants => Replay { operands: true, ..Replay::default() },
        }
    }

    /// Whether it has the program's sites.
    pub(crate) fn has_sites(self) -> bool {
        !self.replay().sanitizers.any() && !self.replay().standalone
    }

    /// Whether it is optimised when there is time for that.
    pub(crate) fn can_be_optimised(self) -> bool {
        matches!(self, Self::Events | Self::Counters)
    }

    /// Whether its events have contexts and operands.
    pub(crate) fn has_operands(self) -> bool {
        self == Self::Events || self.replay().operands
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Events => "events",
            Self::Counters => "counters",
            Self::Mutants => "mutants",
            Self::Replay(replay) if replay.operands => "replay-with-operands",
            Self::Replay(_) => "replay",
        }
    }
}
