//! Builds a program from text, and runs it.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use slalom_compile::{Build, Error, Options, Replay, Sanitizers, Variant, build};
use slalom_exec::Target;
use slalom_model::{Batch, DataModel, Event, Executor, Kind, Limits, SiteKind, Tail, Termination};
use tempfile::TempDir;

pub const MODELS: [DataModel; 2] = [DataModel::Lp64, DataModel::Ilp32];
pub const VARIANTS: [Variant; 3] = [
    Variant::Events,
    Variant::REPLAY,
    Variant::Replay(Replay { operands: true, sanitizers: Sanitizers::NONE, standalone: false }),
];
/// A budget in which any test program is optimised. With no time at all, none is.
pub const AMPLE: Duration = Duration::from_secs(900);

/// Comes before each program, whose lines still count from 1.
const PRELUDE: &str = "int __VERIFIER_nondet_int(void); void exit(int);\n\
                       #define IN __VERIFIER_nondet_int()\n#line 1\n";

pub struct Built {
    pub build: Build,
    _dir: TempDir,
}

pub struct Ran {
    pub events: Vec<Event>,
    pub termination: Termination,
}

pub fn scratch() -> TempDir {
    tempfile::tempdir().expect("a temporary folder")
}

/// Writes `text` as a source in `dir`, and returns the options that build it.
pub fn options(dir: &Path, text: &str, data_model: DataModel) -> Options {
    let source = dir.join("program.c");
    std::fs::write(&source, format!("{PRELUDE}{text}")).expect("a source file");
    let (sources, clang_flags) = (vec![source.into()], Vec::new());
    Options {
        sources,
        kind: Kind::Task,
        streams: Default::default(),
        data_model,
        clang_flags,
        time: AMPLE,
        ..Default::default()
    }
}

impl Built {
    pub fn with(
        text: &str,
        variants: &[Variant],
        change: impl FnOnce(&mut Options),
    ) -> Result<Self, Error> {
        let dir = scratch();
        let mut options = options(dir.path(), text, DataModel::Lp64);
        change(&mut options);
        Ok(Self { build: build(&options, variants, dir.path())?, _dir: dir })
    }

    pub fn new(text: &str, model: DataModel) -> Self {
        Self::with(text, &VARIANTS, |options| options.data_model = model).expect("a build")
    }

    /// Only the site table.
    pub fn table(text: &str) -> Self {
        Self::with(text, &[], |_| {}).expect("a site table")
    }

    pub fn kinds(&self) -> Vec<SiteKind> {
        self.build.program.sites.iter().map(|site| site.kind).collect()
    }

    /// Runs each input, of 32-bit words, in one target.
    pub fn run_all(&self, variant: Variant, inputs: &[&[i32]]) -> Vec<Ran> {
        self.run_all_with(variant, inputs, |_| {})
    }

    pub fn run_all_with(
        &self,
        variant: Variant,
        inputs: &[&[i32]],
        change: impl FnOnce(&mut Batch),
    ) -> Vec<Ran> {
        let binary = self.build.binary(variant).expect("the variant");
        let options = slalom_exec::Options { sandbox: false, ..Default::default() };
        let mut target = Target::start(binary, &self.build.program, &options).expect("a target");
        let time = Duration::from_secs(60);
        let mut batch = Batch::new(Limits { stack_depth: 100, time, ..Limits::default() });
        change(&mut batch);
        for input in inputs {
            let bytes: Vec<_> = input.iter().flat_map(|word| word.to_le_bytes()).collect();
            batch.push(&bytes, Tail::Stop);
        }
        let mut runs = Vec::new();
        let result = target.run(&batch, &mut |_, run| {
            runs.push(Ran { events: run.events.to_vec(), termination: run.ending.termination });
            ControlFlow::Continue(())
        });
        result.expect("a batch");
        runs
    }

    pub fn run(&self, variant: Variant, input: &[i32]) -> Ran {
        self.run_all(variant, &[input]).remove(0)
    }

    /// A run's events at the sites that `wanted` accepts.
    pub fn events(&self, ran: &Ran, wanted: impl Fn(SiteKind) -> bool) -> Vec<Event> {
        let is_wanted = |event: &&Event| wanted(self.build.program.site(event.outcome).kind);
        ran.events.iter().filter(is_wanted).copied().collect()
    }
}

/// Checks how each input ends, in every variant and both data models.
pub fn assert_endings(text: &str, cases: &[(&[i32], Termination)]) {
    let (inputs, expected): (Vec<_>, Vec<_>) = cases.iter().copied().unzip();
    for model in MODELS {
        let built = Built::new(text, model);
        for variant in VARIANTS {
            let runs = built.run_all(variant, &inputs);
            let endings: Vec<_> = runs.iter().map(|ran| ran.termination).collect();
            assert_eq!(endings, expected, "{model:?} {variant:?}");
        }
    }
}
