//! Builds a program that has streams, and runs it as a target and as a plain binary.

use std::ops::ControlFlow;
use std::process::{Command, Output};
use std::time::Duration;

use slalom_compile::{Build, Error, Options, Replay, Streams, Variant, build};
use slalom_exec::{Mode, Target};
use slalom_model::{Batch, DataModel, Ending, Entry, Executor, Kind, Limits, Tail, Value};
use tempfile::TempDir;

pub const MODELS: [DataModel; 2] = [DataModel::Lp64, DataModel::Ilp32];

pub struct Built {
    pub build: Build,
    options: Options,
    dir: TempDir,
}

/// The values that give a program these streams.
pub fn values(streams: &[&[u8]]) -> Vec<Value> {
    streams.iter().flat_map(|bytes| Entry::stream_values(bytes)).collect()
}

impl Built {
    pub fn new(
        text: &str,
        streams: Streams,
        data_model: DataModel,
        variants: &[Variant],
    ) -> Result<Self, Error> {
        let dir = tempfile::tempdir().expect("a temporary folder");
        let source = dir.path().join("program.c");
        std::fs::write(&source, text).expect("a source file");
        let options = Options {
            sources: vec![source.into()],
            kind: Kind::Program,
            streams,
            data_model,
            clang_flags: Vec::new(),
            time: Duration::ZERO,
            ..Default::default()
        };
        Ok(Self { build: build(&options, variants, dir.path())?, options, dir })
    }

    /// How each test ends, when one target runs them all.
    pub fn endings(&self, variant: Variant, mode: Mode, tests: &[Vec<Value>]) -> Vec<Ending> {
        let binary = self.build.binary(variant).expect("the variant");
        let options = slalom_exec::Options { mode, ..Default::default() };
        let mut target = Target::start(binary, &self.build.program, &options).expect("a target");
        let mut batch = Batch::new(Limits { time: Duration::from_secs(60), ..Limits::default() });
        batch.past_trace = true;
        for test in tests {
            let bytes = |value: &Value| value.bits.to_le_bytes().into_iter().take(value.ty.size());
            batch.push(&test.iter().flat_map(bytes).collect::<Vec<_>>(), Tail::Stop);
        }
        let mut endings = Vec::new();
        let result = target.run(&batch, &mut |_, run| {
            endings.push(run.ending);
            ControlFlow::Continue(())
        });
        result.expect("a batch");
        endings
    }

    /// What a plain build does with each test.
    pub fn plain_outputs(&self, tests: &[Vec<Value>]) -> Vec<Output> {
        let variant = Variant::Replay(Replay { standalone: true, ..Replay::default() });
        let built =
            build(&self.options, &[variant], &self.dir.path().join("plain")).expect("a build");
        let (binary, file) =
            (built.binary(variant).expect("a binary"), self.dir.path().join("test.xml"));
        let run = |test: &Vec<Value>| {
            let input = |value: &Value| format!("<input>{}</input>", value.bits);
            std::fs::write(&file, test.iter().map(input).collect::<String>()).expect("a test file");
            Command::new(binary).env("SLALOM_TEST", &file).output().expect("a plain run")
        };
        tests.iter().map(run).collect()
    }
}
