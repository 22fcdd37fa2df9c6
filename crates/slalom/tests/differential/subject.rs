//! One program, and the ways to run it.

use std::fs::File;
use std::ops::ControlFlow;
use std::process::{Command, Output};
use std::time::Duration;

use slalom_compile::{Build, Streams, Variant};
use slalom_exec::{Mode, Role, Target};
use slalom_model::{Batch, DataModel, Ending, Event, Executor, Kind, Limits, Stream, Tail};

use crate::support::{Desk, lacks};

const MAX_LENGTH: u32 = 1 << 15;

/// All that the search learns from a run.
#[derive(PartialEq)]
pub struct Features {
    pub events: Vec<Event>,
    pub steps: u64,
    pub ending: Ending,
}

/// A program that reads its standard input, or has a fuzzer entry.
pub struct Subject {
    desk: Desk,
    /// For clang.
    flags: String,
    model: DataModel,
    build: Build,
}

impl Subject {
    pub fn new(source: &str, model: DataModel, flags: &str) -> Self {
        let desk = Desk::with(source);
        let is_entry = source.contains("LLVMFuzzerTestOneInput");
        let wanted = if is_entry { Vec::new() } else { vec![Stream::Stdin] };
        let options = slalom_compile::Options {
            sources: vec![desk.path("p.c").into()],
            kind: Kind::Program,
            streams: Streams { wanted, max_length: MAX_LENGTH, ..Streams::default() },
            data_model: model,
            clang_flags: flags.split_whitespace().map(Into::into).collect(),
            time: Duration::from_secs(60),
            ..Default::default()
        };
        let variants = [Variant::Events, Variant::Counters, Variant::REPLAY];
        let build = slalom_compile::build(&options, &variants, &desk.path("build")).unwrap();
        Self { desk, flags: flags.to_owned(), model, build }
    }

    pub fn start(&self, variant: Variant, mode: Mode) -> Target {
        let role = if variant == Variant::REPLAY { Role::Replay } else { Role::Events };
        let options = slalom_exec::Options { role, mode, ..Default::default() };
        Target::start(self.build.binary(variant).unwrap(), &self.build.program, &options).unwrap()
    }

    /// What a plain clang build does with each input. A signal gives a status of 128 and its number.
    pub fn plain_outputs(&self, inputs: &[Vec<u8>]) -> Vec<Output> {
        let mut clang = Command::new("clang-19");
        clang.arg(if self.model == DataModel::Ilp32 { "-m32" } else { "-m64" });
        clang.args(["p.c", "-o", "plain"]).args(self.flags.split_whitespace());
        self.desk.expect(0, clang.current_dir(self.desk.path("")));
        let run = |input: &Vec<u8>| {
            self.desk.write("input", input);
            // Ignored signals are inherited, as under `nohup`. Slalom resets its targets'.
            let mut bwrap = Command::new("env");
            bwrap.args(["--default-signal", "bwrap"]);
            bwrap.args("--ro-bind / / --dev /dev --tmpfs /tmp --chdir / --ro-bind".split(' '));
            bwrap.arg(self.desk.path("plain")).arg("/tmp/plain");
            bwrap.args("--unshare-all --die-with-parent --clearenv /tmp/plain".split(' '));
            let output = bwrap.stdin(File::open(self.desk.path("input")).unwrap()).output();
            let output = output.expect("bwrap, from the package bubblewrap");
            assert!(!output.stderr.starts_with(b"bwrap:"), "{output:?}");
            output
        };
        inputs.iter().map(run).collect()
    }

    /// What each input prints under `slalom replay`, and what they all print to standard error.
    pub fn replayed_outputs(&self, inputs: &[Vec<u8>]) -> (Vec<String>, String) {
        let name = |index| format!("input-{index:03}");
        for (index, input) in inputs.iter().enumerate() {
            self.desk.write(&format!("inputs/{}", name(index)), input);
        }
        let model = if self.model == DataModel::Ilp32 { "--m32" } else { "" };
        let flags = format!("--sanitize none --run-timeout 60s {model} -- {}", self.flags);
        let printed =
            self.desk.slalom(0, &format!("replay p.c inputs --input stdin --show-output {flags}"));
        let mut rest = printed.stdout.as_str();
        // After each output come a line with the input's name, and a paragraph for each new finding.
        let output = |index| {
            let (output, after) = rest.split_once(&format!("{}: ", name(index))).unwrap();
            rest = after.split_once('\n').unwrap().1;
            while rest.starts_with("\nFinding ") {
                rest = rest.split_once("\n\n").unwrap().1;
            }
            output.to_owned()
        };
        ((0..inputs.len()).map(output).collect(), printed.stderr)
    }
}

/// Runs the inputs as one batch.
pub fn run(target: &mut Target, inputs: &[Vec<u8>]) -> Vec<Features> {
    let limits = Limits { trace: 100_000, time: Duration::from_secs(60), ..Limits::default() };
    let mut batch = Batch::new(limits);
    for input in inputs {
        batch.push(&[&(input.len() as u32).to_le_bytes(), input.as_slice()].concat(), Tail::Stop);
    }
    let mut runs = Vec::new();
    let result = target.run(&batch, &mut |_, run| {
        runs.push(Features { events: run.events.to_vec(), steps: run.steps.0, ending: run.ending });
        ControlFlow::Continue(())
    });
    result.unwrap();
    assert_eq!(runs.len(), inputs.len());
    runs
}

/// Whether the calling test is skipped, since a plain build cannot be confined here.
pub fn lacks_bwrap() -> bool {
    let probe = "--ro-bind / / --unshare-all true".split(' ');
    lacks("bubblewrap and namespaces", Command::new("bwrap").args(probe))
}
