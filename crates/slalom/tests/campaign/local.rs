//! Campaigns on this machine: the table, retries, and going on after a stop.

use std::fs;
use std::io::Write;

use crate::support::{Desk, ENDLESS, GATE, Printed, Running, task, wait_until};
use crate::{BUDGET, Held, finish, rows, runs, start};

/// Sends a signal to the one `slalom run` that a campaign has started.
fn signal_run(campaign: &Running, signal: i32) {
    let threads = fs::read_dir(format!("/proc/{}/task", campaign.0.id())).unwrap().flatten();
    let children: String =
        threads.filter_map(|one| fs::read_to_string(one.path().join("children")).ok()).collect();
    let is_run = |id: &&str| {
        fs::read_to_string(format!("/proc/{id}/cmdline")).is_ok_and(|line| line.contains("\0run\0"))
    };
    let run = children.split_whitespace().find(is_run).unwrap().parse().unwrap();
    // SAFETY: the call has no preconditions. The run cannot end by itself, so the id is its own.
    assert_eq!(unsafe { libc::kill(run, signal) }, 0);
}

#[test]
fn each_task_is_a_row_that_agrees_with_a_run_of_its_own() {
    let desk = Desk::with(GATE);
    desk.write("a/t.yml", task("../p.c", "ILP32"));
    desk.write("b/t.yml", task("missing.c", "LP64"));
    desk.write("broken.c", "int main(void) { return }");
    desk.write("all.set", "# Tasks\r\n\r\n*/t.yml\r\n*.c\r\nnone/*.yml\r\n");
    let printed = desk.slalom(0, &format!("campaign all.set p.c a {BUDGET}"));
    printed.has("all.set:5: `none/*.yml` matches no").has("see slalom-campaign/tasks/broken.c/log");
    assert_eq!(printed.stdout, desk.read("slalom-campaign/table.txt"));

    desk.slalom(0, &format!("run p.c {BUDGET}"));
    let (alone, rows) = (desk.summary(), rows(&desk));
    let (tests, executions) = (&alone["tests"], &alone["executions"]);
    assert!(rows[0].starts_with("a/t.yml,done,6,6,100.0,"), "{rows:?}");
    assert_eq!(rows[1..3], ["b/t.yml,bad_task,,,,,,,", "broken.c,build_error,,,,,,,"]);
    assert_eq!(rows[3], format!("p.c,done,6,6,100.0,{tests},1,1,{executions}"));
    assert!(rows[4].starts_with("total,2 of 4 done,12,12,100.0,"), "{rows:?}");
    assert_eq!([runs(&desk, "b/t.yml"), runs(&desk, "broken.c")], [1, 1]);
    desk.slalom(0, "replay p.c slalom-campaign/tasks/p.c/out").has("6 of 6");
}

#[test]
fn resuming_runs_a_program_again_only_if_it_has_changed() {
    let desk = Desk::with(GATE);
    desk.write("t.yml", task("q.c", "LP64"));
    desk.write("q.c", GATE);
    desk.slalom(0, &format!("campaign p.c t.yml {BUDGET}"));
    desk.write("q.c", format!("{GATE}\nint more;\n"));
    desk.slalom(0, &format!("campaign p.c t.yml {BUDGET} --resume"));
    assert_eq!([runs(&desk, "p.c"), runs(&desk, "t.yml")], [1, 2]);
}

#[test]
fn a_folder_is_resumed_as_it_was_started_or_else_replaced() {
    let desk = Desk::with(ENDLESS);
    let words = format!("campaign p.c {BUDGET}");
    let table = desk.slalom(0, &words).stdout;
    desk.slalom(2, &words).has("--resume");
    desk.slalom(2, &format!("{words} --resume --goal error")).has("with `--goal=branches");
    desk.write("q.c", GATE);
    desk.slalom(2, &format!("{words} --resume q.c")).has("without the task");
    assert_eq!(desk.slalom(0, &format!("{words} --resume --jobs 3")).stdout, table);
    assert_eq!(runs(&desk, "p.c"), 1);

    // The tests that the first run left must not give the second a head start.
    desk.write("slalom-campaign/tasks/p.c/result.json", "{");
    assert_eq!(desk.slalom(0, &format!("{words} --resume")).stdout, table);
    assert_eq!(runs(&desk, "p.c"), 2);

    let notes = ["slalom-campaign/notes", "slalom-campaign/tasks/p.c/out/notes"];
    notes.iter().for_each(|name| desk.write(name, "mine"));
    desk.slalom(0, &format!("{words} --force -- --solver none -- -Dcount=("));
    assert_eq!(rows(&desk)[0], "p.c,build_error,,,,,,,");
    assert_eq!(notes.map(|name| desk.read(name)), ["mine"; 2]);
}

#[test]
fn a_deep_pattern_passes_over_loops_of_links_and_the_campaigns_own_output() {
    let desk = Desk::with(GATE);
    desk.write("a/b/q.c", GATE);
    desk.write("all.set", "**/*.c\n./a/**/b/?.c\n*/nowhere/**/*.c\n");
    for link in ["a/one", "a/two"] {
        std::os::unix::fs::symlink(".", desk.path(link)).unwrap();
    }
    let words = format!("campaign all.set {BUDGET} --resume");
    let printed = desk.slalom(0, &words);
    printed.has("2 of 2 done").has("a/b/q.c").has("all.set:3");
    assert_eq!(printed.stderr.matches("matches no").count(), 1);
    desk.write("slalom-campaign/tasks/p.c/out/harness.c", GATE);
    desk.slalom(0, &words).has("Tasks to run: 0 of 2");
}

#[test]
fn a_killed_run_is_tried_again() {
    let desk = Desk::with(GATE);
    let held = Held::new(&desk, "held.c");
    let campaign = start(&desk, &format!("campaign held.c p.c --jobs 1 {BUDGET}"));
    let _pipe = held.catch();
    signal_run(&campaign, libc::SIGKILL);
    finish(&desk, campaign, 0);
    let rows = rows(&desk);
    assert_eq!((rows[0].replace("held.c", "p.c"), runs(&desk, "held.c")), (rows[1].clone(), 2));
}

#[test]
fn a_search_that_a_signal_ends_is_not_a_result() {
    let desk = Desk::with(ENDLESS);
    let campaign = start(&desk, "campaign p.c --time 1h --retries 0");
    wait_until("there is a test", || {
        desk.names("slalom-campaign/tasks/p.c/out/test-suite").len() > 1
    });
    signal_run(&campaign, libc::SIGTERM);
    finish(&desk, campaign, 4);
    assert_eq!((&rows(&desk)[0][..], runs(&desk, "p.c")), ("p.c,failed,,,,,,,", 1));
}

#[test]
fn a_build_that_outlasts_its_time_is_a_row() {
    let desk = Desk::with(GATE);
    let _held = Held::new(&desk, "held.c");
    for flag in ["", "--force"] {
        desk.slalom(0, &format!("campaign held.c --time 200ms {flag}"));
        assert_eq!(rows(&desk)[0], "held.c,build_timeout,,,,,,,");
    }
}

#[test]
fn a_stopped_campaign_leaves_no_process_and_loses_no_result() {
    for signal in [libc::SIGINT, libc::SIGKILL] {
        let desk = Desk::with(GATE);
        let held = Held::new(&desk, "q.c");
        let words = format!("campaign p.c q.c --jobs 1 {BUDGET}");
        let campaign = start(&desk, &words);
        let mut pipe = held.catch();
        let second = desk.command(&format!("{words} --resume")).output().unwrap();
        Printed::of(second, 2).has("in use by another run");
        campaign.signal(signal);
        if signal == libc::SIGINT {
            finish(&desk, campaign, 130);
            assert_eq!(rows(&desk)[1], "q.c,pending,,,,,,,");
        }
        wait_until("the compiler is gone", || pipe.write(b"\n").is_err());
        wait_until("temporary files are gone", || desk.names("tmp").is_empty());

        desk.slalom(0, &format!("{words} --resume")).has("Tasks to run: 1 of 2");
        let rows = rows(&desk);
        assert_eq!((rows[0].replace("p.c", "q.c"), runs(&desk, "p.c")), (rows[1].clone(), 1));
    }
}

#[test]
fn a_task_whose_output_folder_is_damaged_is_mended() {
    let desk = Desk::with(GATE);
    let resume = format!("campaign p.c {BUDGET} --resume");
    desk.slalom(0, &resume);
    let figures = || rows(&desk)[0].rsplit_once(',').unwrap().0.to_owned();
    let (before, out) = (figures(), "slalom-campaign/tasks/p.c/out");
    for (earlier_runs, name) in [(1, "summary.json"), (2, "slalom-files.sha256")] {
        let path = format!("{out}/{name}");
        desk.write(&path, &desk.read(&path)[..20]);
        desk.slalom(0, &resume).has("Tasks to run: 1 of 1");
        assert_eq!((runs(&desk, "p.c"), figures()), (earlier_runs + 1, before.clone()));
    }
    desk.slalom(0, &resume).has("Tasks to run: 0 of 1");
}
