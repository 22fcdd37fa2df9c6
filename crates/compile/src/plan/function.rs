//! What happens in each block of a function.

use slalom_model::SiteId;

use super::Cfg;
use crate::ir::{Type, Value};

/// A function with a body.
pub struct Function {
    pub value: Value,
    pub cfg: Cfg,
    /// For each block of `cfg`, what happens in it.
    pub blocks: Vec<Steps>,
    /// The number of instructions.
    pub size: usize,
    /// Whether the runtime calls it directly.
    pub is_root: bool,
}

/// What happens in one block.
#[derive(Default)]
pub struct Steps {
    /// The `Error`, `Entry`, `Tick` and `State` sites at its start, with the locals that each one hashes.
    pub opening: Vec<(SiteId, Vec<Variable>)>,
    /// Instructions of interest, in order.
    pub body: Vec<(Value, Step)>,
    /// The site whose direction picks the successor, and whether `true` picks the second.
    pub exit: Option<(SiteId, bool)>,
}

/// Why an instruction is of interest. One instruction may have several steps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// A Boolean instruction, or a branch or `select` with a site of its own.
    Decision(SiteId),
    /// A call that reads one value.
    Read(SiteId),
    /// A call that reads any number of bytes, with an event for each.
    ReadMemory(SiteId),
    Library(SiteId, Library),
    /// A load of an automaton's next state from its table.
    Transition(SiteId),
    /// A load of the number of a decision's test vector, which says which of these sites it is.
    Vector {
        first: SiteId,
        count: u32,
    },
    /// A call of the program's function with this index.
    Call(usize),
    IndirectCall,
    /// A call of a library function that may call the program back.
    Callback,
    Exit,
    /// A call of `setjmp` or its like, with the `Tick` that follows each return.
    SetJump(SiteId),
    LongJump,
}

impl Step {
    pub fn site(self) -> Option<SiteId> {
        match self {
            Self::Decision(site) | Self::Read(site) | Self::ReadMemory(site) => Some(site),
            Self::Library(site, _) | Self::Transition(site) | Self::SetJump(site) => Some(site),
            Self::Vector { first, .. } => Some(first),
            _ => None,
        }
    }
}

impl Steps {
    pub fn steps(&self) -> impl Iterator<Item = Step> {
        self.body.iter().map(|&(_, step)| step)
    }
}

impl Function {
    pub fn steps(&self) -> impl Iterator<Item = Step> {
        self.blocks.iter().flat_map(Steps::steps)
    }

    pub fn has_sites(&self) -> bool {
        self.blocks.iter().any(|block| !block.opening.is_empty())
            || self.steps().any(|step| step.site().is_some())
    }

    pub fn sets_jump(&self) -> bool {
        self.steps().any(|step| matches!(step, Step::SetJump(_)))
    }
}

/// How the runtime is to compare the arguments of a library call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Library {
    /// The runtime's `enum slalom_library`.
    pub kind: u32,
    /// Whether the third argument is a size.
    pub is_bounded: bool,
}

/// An integer variable that steers the program.
#[derive(Clone, Copy)]
pub struct Variable {
    pub address: Value,
    pub ty: Type,
    /// Whether it only holds constants. Of any other, only small values are told apart.
    pub is_exact: bool,
}
