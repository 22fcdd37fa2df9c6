//! Solvers that hang, die or talk nonsense.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use slalom_model::formula::Sort;
use slalom_model::solver::Answer;
use slalom_symbolic::smt::{Meter, Smt};

use crate::support::{Sheet, solver};

/// Answers the greeting as a solver does.
const GREET: &str =
    "read -r _; echo sat; read -r _; echo '((x #x2))'; read -r _; echo '(:name \"fake\")'";

fn script(dir: &Path, body: &str) -> PathBuf {
    let (text, path) = (dir.join("text"), dir.join("fake"));
    fs::write(&text, format!("#!/bin/sh\necho $$ >>'{}/ids'\n{body}\n", dir.display())).unwrap();
    // A file that this process wrote could still be open in another test's fork, and not run.
    assert!(Command::new("cp").args([&text, &path]).status().unwrap().success());
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

fn ask(solver: &mut Smt, value: u128) -> Answer {
    let mut sheet = Sheet::new();
    let input = sheet.input(Sort::Bits(8), 0);
    let constraint = sheet.equals(input, value);
    sheet.solve(solver, &[constraint], 5_000_000).0
}

#[test]
fn a_broken_solver_gives_no_answer_and_leaves_no_process() {
    let faults = [
        "exec sleep 100",
        "exit 1",
        "kill -SEGV $$",
        "exec yes",
        "exec yes success",
        "exec cat /dev/zero",
        "echo ')'; exec sleep 100",
        "echo '(error \"no\")'; exec sleep 100",
        "echo sat; echo '((v0 banana))'; exec sleep 100",
        "echo sat; echo '((v0 #x01) (v1 #x02))'; exec sleep 100",
    ];
    for (fault, start) in faults.iter().flat_map(|fault| [(fault, ":"), (fault, GREET)]) {
        let dir = tempfile::tempdir().unwrap();
        let mut solver = solver(script(dir.path(), &format!("{start}\n{fault}")), Meter::Time);
        assert_eq!(ask(&mut solver, 7), Answer::Unknown, "{start}; {fault}");
        assert!(solver.warning().is_some(), "{start}; {fault}");
        for id in fs::read_to_string(dir.path().join("ids")).unwrap_or_default().lines() {
            assert!(!Path::new("/proc").join(id).exists(), "{fault}");
        }
    }
}

#[test]
fn a_solver_that_keeps_failing_rests_and_is_then_asked_again() {
    let answer_once =
        format!("{GREET}; [ -e \"$0.ran\" ] && exit; touch \"$0.ran\"; read -r _; echo unknown");
    for body in ["exit 1", &answer_once] {
        let dir = tempfile::tempdir().unwrap();
        let mut solver = solver(script(dir.path(), body), Meter::Resources);
        assert!((0..100).all(|value| ask(&mut solver, value) == Answer::Unknown));
        let starts = fs::read_to_string(dir.path().join("ids")).unwrap().lines().count();
        assert!((2..16).contains(&starts), "{starts}");
        assert!(solver.warning().unwrap().contains("ends before it has answered"));

        script(dir.path(), "exec z3 -in");
        let mut sheet = Sheet::new();
        let input = sheet.input(Sort::Bits(8), 0);
        let constraint = sheet.equals(input, 200);
        sheet.clock = 1 << 40;
        let answer = sheet.solve(&mut solver, &[constraint], 500_000_000).0;
        assert_eq!((answer, solver.warning()), (Answer::Values(vec![(0, 200)]), None));
    }
}

#[test]
fn a_solver_that_died_is_started_again() {
    let dir = tempfile::tempdir().unwrap();
    let body = format!("[ -e \"$0.ran\" ] && exec z3 -in\ntouch \"$0.ran\"\n{GREET}");
    let mut solver = solver(script(dir.path(), &body), Meter::Resources);
    assert_eq!(ask(&mut solver, 1), Answer::Unknown);
    assert_eq!(ask(&mut solver, 1), Answer::Values(vec![(0, 1)]));
    assert_eq!(solver.warning(), None);
}

#[test]
fn a_solver_under_another_name_gets_the_arguments_that_it_needs() {
    let dir = tempfile::tempdir().unwrap();
    let mut solver = solver(script(dir.path(), "exec cvc5 \"$@\""), Meter::Resources);
    let answers = [1, 1].map(|value| ask(&mut solver, value));
    assert_eq!(answers[1], Answer::Values(vec![(0, 1)]));
}
