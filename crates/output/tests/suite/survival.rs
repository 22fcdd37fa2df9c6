//! Full disks and `kill -9`. Each test runs a copy of itself as the writer that suffers them.

use std::env;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use slalom_model::Test;
use slalom_output::{Opening, Output};

use crate::support::{Place, assert_has, metadata, test};

const PLACE: &str = "SLALOM_SUITE_TEST_PLACE";

/// Where to write, if this process is the copy.
fn place_of_copy() -> Option<PathBuf> {
    env::var_os(PLACE).map(PathBuf::from)
}

/// Runs the test called `name` again, after the shell commands `setup`.
fn copy(name: &str, place: &Place, setup: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{setup}\nexec \"$@\""), "sh"]).arg(env::current_exe().unwrap());
    command.args(["--exact", &format!("survival::{name}"), "--nocapture"]).env(PLACE, place.root());
    command
}

fn resume(root: &Path) -> Output {
    Output::open(&root.join("out"), Opening::Resume, &metadata(root)).unwrap()
}

#[test]
fn a_full_disk_keeps_what_was_there() {
    if let Some(root) = place_of_copy() {
        let mut output = resume(&root);
        output.add(&test(2, &[2])).unwrap();
        let large = Test { values: test(3, &[]).values.repeat(10_000), ..test(3, &[1, 2, 3]) };
        for error in
            [output.add(&large), output.write_summary(&vec![0; 10_000])].map(Result::unwrap_err)
        {
            assert!(!error.is_usage());
            assert_has(error, "free some disk space");
        }
        assert_eq!(output.reduce(false).unwrap(), 2);
        return;
    }
    let place = Place::new();
    resume(place.root()).add(&test(1, &[1])).unwrap();
    let summary = r#"{"format_version": 1}"#;
    place.write("out/summary.json", summary);
    let setup = "trap '' XFSZ; ulimit -f 8";
    let result = copy("a_full_disk_keeps_what_was_there", &place, setup).output().unwrap();
    assert!(result.status.success(), "{result:?}");
    assert_eq!(place.ids(), [1, 2]);
    assert_eq!(place.read("out/summary.json"), summary);
    assert_eq!(place.list("out"), ["slalom-format.json", "summary.json", "test-suite"]);
}

/// Resumes, adds and reduces. Test `n` has every goal up to `n`, so each replaces the one before.
fn one_run(root: &Path) -> u32 {
    let climb = |id: u32| test(id, &Vec::from_iter(0..=id));
    let mut output = resume(root);
    let mut best = 0;
    for earlier in output.earlier_tests().unwrap() {
        best = best.max(earlier.values[0].integer as u32);
        output.add(&climb(earlier.values[0].integer as u32)).unwrap();
    }
    (1..=5).for_each(|step| output.add(&climb(best + step)).unwrap());
    assert_eq!(output.reduce(true).unwrap(), 1);
    best + 5
}

#[test]
fn a_kill_at_any_moment_loses_no_goal() {
    if let Some(root) = place_of_copy() {
        loop {
            println!("best {}", one_run(&root));
        }
    }
    let place = Place::new();
    for round in 0..40 {
        let mut command = copy("a_kill_at_any_moment_loses_no_goal", &place, "");
        let mut writer = command.stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(writer.stdout.take().unwrap()).lines();
        let mut reports = lines.filter_map(|line| line.ok()?.split_once("best ")?.1.parse().ok());
        let first: Option<i128> = reports.next();
        std::thread::sleep(std::time::Duration::from_micros(round * 50));
        writer.kill().unwrap();
        writer.wait().unwrap();
        let promised = reports.last().or(first).unwrap();
        assert!(place.ids().into_iter().any(|id| id >= promised));
        assert_has(place.read("out/test-suite/metadata.xml"), "</test-metadata>");
    }
}
