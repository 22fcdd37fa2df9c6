//! Numbers a program's sites once, and says where each variant must add code.

mod calls;
mod cfg;
mod flow;
mod segments;
mod sites;
mod state;
mod words;

use rustc_hash::FxHashMap;
use slalom_model::{Location, Program, Site, SiteId, SiteKind};

pub use calls::CallGraph;
pub use cfg::Cfg;
pub use segments::may_end_run;
pub use sites::Library;
pub use state::Variable;

use crate::ir::{Module, Value};
use crate::prepare::{Prepared, ROOTS, original_name};

/// Everything that is known about a prepared module.
pub struct Plan {
    pub program: Program,
    pub functions: Vec<Function>,
    pub calls: CallGraph,
    /// The global state variables.
    pub state: Vec<Variable>,
    /// The first instruction of each segment that can run. Their numbers come first.
    pub segment_starts: Vec<Value>,
}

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
    /// The `Error`, `Tick` and `State` sites at its start, with the locals that each one hashes.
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
            Self::Library(site, _) | Self::SetJump(site) => Some(site),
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

/// The site table while it grows.
#[derive(Default)]
struct Table {
    program: Program,
    files: FxHashMap<String, u32>,
}

impl Table {
    /// Adds a site at the first known source position from `instruction` on in its block.
    fn add(&mut self, kind: SiteKind, instruction: Value) -> SiteId {
        let mut onward = std::iter::successors(Some(instruction), |one| one.next());
        let placed = onward.find(|one| one.position().0 != 0);
        let location = placed.map_or_else(Location::default, |one| self.locate(one));
        self.program.sites.push(Site { kind, location, after_xor: false, branches: [false; 2] });
        self.program.sites.len() as SiteId - 1
    }

    fn locate(&mut self, instruction: Value) -> Location {
        let (line, column) = instruction.position();
        Location { file: self.file(instruction.file()), line, column }
    }

    fn file(&mut self, name: String) -> u32 {
        *self.files.entry(name).or_insert_with_key(|name| {
            self.program.files.push(name.clone());
            self.program.files.len() as u32 - 1
        })
    }
}

impl Plan {
    pub fn new(module: &Module, prepared: &Prepared) -> Self {
        let definitions = module.definitions();
        let mut table = Table::default();
        let mut scanner = sites::Scanner::new(&definitions, prepared);
        let mut functions = Vec::new();
        for value in definitions {
            let cfg = Cfg::new(value);
            let blocks = cfg.blocks.iter().map(|&block| scanner.scan(block, &mut table)).collect();
            let is_root = ROOTS.contains(&value.name().as_str());
            let size = value.instructions().count();
            let mut function = Function { value, cfg, blocks, size, is_root };
            add_error(&mut function, &mut table);
            add_ticks(&mut function, &mut table);
            functions.push(function);
        }
        let calls = CallGraph::new(&functions);
        let state = state::add_sites(module, &prepared.reads, &mut functions, &calls, &mut table);
        let segment_starts = segments::add(&functions, &prepared.unreachable, &mut table);
        let mut program = table.program;
        program.kind = prepared.kind;
        program.entry = prepared.entry.clone();
        program.words = words::find(module);
        program.flow = flow::edges(module, &program, &functions, &calls);
        Self { program, functions, calls, state, segment_starts }
    }
}

fn add_error(function: &mut Function, table: &mut Table) {
    if original_name(function.value) == "reach_error" {
        // One that was only declared has no source position, so it borrows a caller's.
        let start = function.cfg.blocks[0].start();
        let is_placed = function.value.instructions().any(|one| one.position().0 != 0);
        let place = if is_placed { start } else { function.value.calls().pop().unwrap_or(start) };
        function.blocks[0].opening.push((table.add(SiteKind::Error, place), Vec::new()));
    }
}

/// Gives a `Tick` to each cycle in which no variant is sure to have an event.
fn add_ticks(function: &mut Function, table: &mut Table) {
    let is_sure = |step| matches!(step, Step::Decision(_) | Step::Read(_));
    let silent: Vec<_> = function.blocks.iter().map(|block| !block.steps().any(is_sure)).collect();
    for head in function.cfg.cycle_heads(&silent) {
        let site = table.add(SiteKind::Tick, function.cfg.blocks[head].start());
        function.blocks[head].opening.push((site, Vec::new()));
    }
}
