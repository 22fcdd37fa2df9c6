//! Builds a test program once, and runs inputs on it.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use slalom_compile::{Build, Variant};
use slalom_exec::{Mode, Options, Target};
use slalom_model::{
    Batch, DataModel, Ending, Event, Executor, Kind, Limits, Outcome, Program, Run, SiteKind, Tail,
    Termination, Value,
};
use tempfile::TempDir;

pub const MODES: [Mode; 3] = [Mode::Reset, Mode::Fork, Mode::Spawn];
/// The constant in `show`, in `programs/common.h`.
const SHOWN: u64 = 0x7e57_ab1e_5ca1_ab1e;

/// One program in both data models.
pub type Builds = LazyLock<[Built; 2]>;

pub static ENDINGS: Builds = LazyLock::new(|| build("endings"));
pub static HEAP: Builds = LazyLock::new(|| build("heap"));
pub static GLOBALS: Builds = LazyLock::new(|| build("globals"));
pub static LIBC: Builds = LazyLock::new(|| build("libc"));
pub static INPUTS: Builds = LazyLock::new(|| build("inputs"));
pub static UNRULY: Builds = LazyLock::new(|| build("unruly"));

pub struct Built {
    pub model: DataModel,
    build: Build,
    _folder: TempDir,
}

fn build(name: &str) -> [Built; 2] {
    let programs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/executors/programs");
    [DataModel::Lp64, DataModel::Ilp32].map(|model| {
        let options = slalom_compile::Options {
            sources: vec![programs.join(name).with_extension("c").into()],
            kind: Kind::Task,
            streams: Default::default(),
            data_model: model,
            clang_flags: Vec::new(),
            time: Duration::from_secs(60),
            ..Default::default()
        };
        // Statics are never dropped, so the folder goes where `cargo clean` finds it.
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let variants = [Variant::Events, Variant::REPLAY];
        let build = slalom_compile::build(&options, &variants, folder.path()).unwrap();
        Built { model, build, _folder: folder }
    })
}

/// A [`Run`] that owns its parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub events: Vec<Event>,
    pub later_outcomes: Vec<(Outcome, u32)>,
    pub values: Vec<Value>,
    /// What the program passed to `show`.
    pub shown: Vec<i64>,
    pub last: Option<Outcome>,
    pub steps: u64,
    pub ending: Ending,
}

impl Record {
    pub fn new(program: &Program, run: &Run<'_>) -> Self {
        let shows = |event: &&Event| matches!(program.site(event.outcome).kind, SiteKind::Compare(compare) if compare.constant == Some(SHOWN));
        Self {
            events: run.events.to_vec(),
            later_outcomes: run.later_outcomes.to_vec(),
            values: run.values(program).collect(),
            shown: run.events.iter().filter(shows).map(|event| event.left as i64).collect(),
            last: run.last,
            steps: run.steps.0,
            ending: run.ending,
        }
    }

    pub fn termination(&self) -> Termination {
        self.ending.termination
    }
}

/// A started target.
pub struct Runner<'a> {
    pub target: Target,
    pub program: &'a Program,
    /// For the messages of assertions.
    pub name: String,
}

impl Built {
    pub fn start_with(&self, variant: Variant, options: &Options) -> Runner<'_> {
        let program = &self.build.program;
        Runner {
            target: Target::start(self.build.binary(variant).unwrap(), program, options).unwrap(),
            program,
            name: format!("{variant:?} {:?} {}", self.model, options.mode),
        }
    }

    pub fn start(&self, mode: Mode) -> Runner<'_> {
        self.start_with(Variant::Events, &Options { mode, ..Options::default() })
    }
}

/// The events build in each data model and each mode.
pub fn runners(builds: &'static Builds) -> impl Iterator<Item = Runner<'static>> {
    builds.iter().flat_map(|built| MODES.map(|mode| built.start(mode)))
}

impl Runner<'_> {
    pub fn run(&mut self, batch: &Batch) -> Vec<Record> {
        let mut records = Vec::new();
        let mut keep = |index, run: &Run<'_>| {
            assert_eq!(index, records.len());
            records.push(Record::new(self.program, run));
            ControlFlow::Continue(())
        };
        self.target.run(batch, &mut keep).unwrap();
        assert_eq!(records.len(), batch.len());
        records
    }

    /// Runs one input that is a list of `int`s.
    pub fn run_one(&mut self, limits: Limits, values: &[i32]) -> Record {
        self.run(&batch(limits, &[values])).remove(0)
    }
}

/// Limits whose watchdog does not go off on a busy machine.
pub fn limits() -> Limits {
    Limits { time: Duration::from_secs(60), ..Limits::default() }
}

/// Inputs that are lists of `int`s.
pub fn batch(limits: Limits, inputs: &[impl AsRef<[i32]>]) -> Batch {
    let mut batch = Batch::new(limits);
    for values in inputs {
        let bytes = values.as_ref().iter().flat_map(|value| value.to_le_bytes());
        batch.push_with(Tail::Stop, |all| all.extend(bytes));
    }
    batch
}
