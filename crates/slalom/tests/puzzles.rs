//! Runs every C file under `tests/programs/` through the real binary: adding a file adds a test.
//!
//! A program opens with `//` comment lines. Those that start with one of these keys set up its
//! test, and the others say what the puzzle is about.
//!
//! ```c
//! // flags: --strategy classic --m32
//! // executions: 5000
//! // needs: twins
//! // without: monte-carlo recovery
//! // seeds: 3
//! ```
//!
//! | Key | Meaning |
//! |---|---|
//! | `executions` | Required: `reach_error` must be reached within this many executions. |
//! | `flags` | More flags for `slalom run`. |
//! | `needs` | Parts: with any one of them disabled, the same budget must not reach it. |
//! | `without` | Parts that are disabled in every run, since they would stand in for another. |
//! | `seeds` | How many seeds, from 0, all of this must hold for. The default is 3. |
//!
//! `SLALOM_PUZZLE_SEEDS=50 cargo test --test puzzles` tries more seeds, to check a new puzzle.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};

/// What a program's header asks for.
struct Puzzle {
    program: PathBuf,
    flags: Vec<String>,
    executions: u64,
    needs: Vec<String>,
    without: Vec<String>,
    seeds: u64,
}

impl Puzzle {
    fn read(program: PathBuf) -> Result<Self, Failed> {
        let source = fs::read_to_string(&program)?;
        let words = |key: &str| -> Vec<String> {
            let header = source.lines().map_while(|line| line.strip_prefix("//"));
            let values = header.filter_map(|line| line.trim().strip_prefix(key)?.strip_prefix(':'));
            values.flat_map(str::split_whitespace).map(String::from).collect()
        };
        let executions = words("executions").pop().ok_or("the header has no `// executions: N`")?;
        let seeds = std::env::var("SLALOM_PUZZLE_SEEDS").ok().or(words("seeds").pop());
        Ok(Self {
            program,
            flags: words("flags"),
            executions: executions.parse()?,
            needs: words("needs"),
            without: words("without"),
            seeds: seeds.map_or(Ok(3), |seeds| seeds.parse())?,
        })
    }

    fn check(&self) -> Result<(), Failed> {
        for seed in 0..self.seeds {
            self.expect(seed, None)?;
            self.needs.iter().try_for_each(|part| self.expect(seed, Some(part)))?;
        }
        Ok(())
    }

    /// Searches once. The error must be reached unless a part that is needed is `disabled`.
    fn expect(&self, seed: u64, disabled: Option<&String>) -> Result<(), Failed> {
        let folder = tempfile::tempdir()?;
        let out = folder.path().join("out");
        let mut command = Command::new(env!("CARGO_BIN_EXE_slalom"));
        command.arg("run").arg(&self.program).args(["--goal", "error", "--out"]).arg(&out);
        command.arg("--sanitize=none");
        command.arg(format!("--max-executions={}", self.executions)).arg(format!("--seed={seed}"));
        command.args(self.without.iter().chain(disabled).map(|part| format!("--disable={part}")));
        let output = command.args(&self.flags).output()?;
        let fail = |problem: &str| {
            let [stdout, stderr] =
                [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
            Failed::from(format!("{problem}\n{command:?}\n{stdout}{stderr}"))
        };
        // Status 1 stands for findings.
        if !matches!(output.status.code(), Some(0 | 1)) {
            return Err(fail(&format!("the run failed: {}", output.status)));
        }
        let summary: serde_json::Value =
            serde_json::from_slice(&fs::read(out.join("summary.json"))?)?;
        let executions = &summary["executions"];
        match (summary["error_reached"].as_bool(), disabled) {
            (Some(true), None) | (Some(false), Some(_)) => Ok(()),
            (Some(true), Some(part)) => {
                Err(fail(&format!("solved without {part}, in {executions} executions")))
            }
            (Some(false), None) => Err(fail(&format!("not solved in {executions} executions"))),
            (None, _) => Err(fail("the summary does not say whether the error was reached")),
        }
    }
}

fn c_files(folder: &Path, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            c_files(&path, files)?;
        } else if path.extension().is_some_and(|extension| extension == "c") {
            files.push(path);
        }
    }
    Ok(())
}

fn main() -> std::io::Result<ExitCode> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs");
    let mut files = Vec::new();
    c_files(&root, &mut files)?;
    files.sort();
    let trial = |file: PathBuf| {
        let name = file.strip_prefix(&root).unwrap_or(&file).display().to_string();
        Trial::test(name, move || Puzzle::read(file)?.check())
    };
    let trials = files.into_iter().map(trial).collect();
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}
