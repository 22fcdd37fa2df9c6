//! `--jobs`.

use crate::support::{Desk, ENDLESS, GATE, wait_until};
use crate::{HASH, Watched, has_value};

#[test]
fn jobs_divide_the_executions_and_write_one_suite() {
    for strategy in ["full", "classic"] {
        let desk = Desk::with(ENDLESS);
        let summary = desk.search(&format!("--jobs 3 --solver none --strategy {strategy}"));
        assert_eq!(summary["executions"], 5000);
        assert_eq!(summary["stop_reason"], "executions");
        assert_eq!(summary["config"]["jobs"], 3);
        let team = summary["team"].as_array().unwrap();
        let shares: u64 = team.iter().map(|job| job["executions"].as_u64().unwrap()).sum();
        assert_eq!((team.len(), shares), (2, 3333));
        assert_eq!(desk.replay()["coverage"], summary["coverage"]);
        desk.slalom(0, "report");
        assert!(!desk.has_processes());
    }
}

#[test]
fn all_jobs_end_when_the_work_is_done() {
    let desk = Desk::with(GATE);
    desk.slalom(0, "run p.c --jobs auto --time 10m").has("every branch is covered");
    desk.slalom(0, "run p.c --jobs 2 --time 10m --goal error --force").has("the error is reached");
    assert_eq!(desk.tests().iter().filter(|(_, text)| text.contains("coversError")).count(), 1);
    desk.slalom(0, "run p.c --jobs 4 --max-executions 2 --force");
    assert_eq!(desk.summary()["executions"], 2);
}

#[test]
fn workers_have_the_solver_and_the_sanitizers() {
    let desk = Desk::with(&format!(
        "{HASH}int main(void) {{
          unsigned x = __VERIFIER_nondet_uint();
          if (is(x, 424242)) return 0x7fffffff + (int)x;
          if (x * x == 2) return 1;
        }}\n"
    ));
    desk.slalom(0, "run p.c --jobs 2 --sanitize undefined --max-executions 1500K");
    let summary = desk.summary();
    assert!(has_value(&desk, 424242));
    assert_eq!(summary["findings"].as_array().unwrap().len(), 1);
    assert_eq!(summary["warnings"], serde_json::json!([]));
}

#[test]
fn a_killed_worker_is_replaced_and_none_outlives_a_killed_run() {
    let desk = Desk::with(ENDLESS);
    let run = Watched::start(&desk, "run", desk.command("run p.c --jobs 2 --time 10m"));
    run.signal_child("worker", 1, libc::SIGKILL);
    run.wait_for("A worker is replaced", 1);
    wait_until("there is a new worker", || run.children("worker").len() == 1);
    let worker = format!("/proc/{}/exe", run.children("worker")[0]);
    drop(run);
    wait_until("the worker has gone", || std::fs::read_link(&worker).is_err());
    wait_until("nothing is left", || !desk.has_processes() && desk.names("tmp").is_empty());
}

#[test]
fn a_suspended_worker_is_replaced_and_its_budget_is_used() {
    let desk = Desk::with(ENDLESS);
    let words = "run p.c --jobs 2 --solver none --max-executions 400K";
    let mut run = Watched::start(&desk, "run", desk.command(words));
    run.signal_child("worker", 1, libc::SIGSTOP);
    run.expect_exit(0);
    assert!(run.log().contains("A worker is replaced"));
    assert_eq!(desk.summary()["executions"], 400_000);
}
