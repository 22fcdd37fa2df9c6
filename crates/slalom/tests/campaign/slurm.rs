//! Campaigns under a real Slurm, which `scripts/with-slurm` starts for each test.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::{env, fs, thread};

use crate::support::{Desk, ENDLESS, GATE, Printed, in_repository, lacks, task, wait_until};
use crate::{BUDGET, Held, finish, rows, runs, start};

/// Runs the calling test again, in a process that has a cluster, and there runs `test`.
fn with_slurm(test: impl FnOnce()) {
    const INSIDE: &str = "SLALOM_TEST_HAS_SLURM";
    if env::var_os(INSIDE).is_some() {
        return test();
    }
    let script = in_repository("scripts/with-slurm");
    if lacks("Slurm", Command::new(&script).arg("--check")) {
        return;
    }
    let mut command = Command::new(script);
    command.arg(env::current_exe().unwrap()).args(["--exact", thread::current().name().unwrap()]);
    Printed::of(command.env(INSIDE, "1").output().unwrap(), 0).has("1 passed");
}

/// What one of Slurm's commands prints.
fn slurm(words: &str) -> String {
    let words: Vec<_> = words.split(' ').collect();
    Printed::of(Command::new(words[0]).args(&words[1..]).output().unwrap(), 0).stdout
}

/// The job of the task with this index in the only array.
fn job(index: usize) -> String {
    format!("{}_{index}", slurm("squeue -h -o %F").lines().next().unwrap())
}

#[test]
fn twenty_tasks_give_the_same_table_here_and_under_slurm() {
    with_slurm(|| {
        let desk = Desk::with(GATE);
        for number in 0..20 {
            let source = match number {
                13 => "not C".into(),
                _ if number % 2 == 0 => GATE.replace("1234", &format!("{number} * x * x + 77")),
                _ => ENDLESS.replace("1000", &format!("{number}u << 26")),
            };
            let model = if number % 3 == 0 { "ILP32" } else { "LP64" };
            desk.write(&format!("my tasks/{number}.c"), source);
            desk.write(&format!("my tasks/{number}.yml"), task(&format!("{number}.c"), model));
        }
        desk.write("all.set", "my tasks/*.yml\n");
        let words = format!("campaign all.set {BUDGET}");
        let here = desk.slalom(0, &words);
        here.has("19 of 20 done");

        let out = "it's 100%j $HOME";
        let mut command = desk.command(&format!("{words} --backend slurm --retries 0"));
        let there = desk.expect(0, command.args(["--out", out]));
        there.has("of size 12").has("of size 8");
        assert_eq!(here.stdout, there.stdout);
        for table in ["table.txt", "table.csv", "table.html"] {
            let read = |folder: &str| desk.read(&format!("{folder}/{table}"));
            assert_eq!(read("slalom-campaign"), read(out));
        }
        assert_eq!(
            desk.names(&format!("{out}/slurm")).len(),
            21,
            "a script, and a log for each job"
        );
    });
}

#[test]
fn cancelled_killed_and_requeued_jobs_are_run_again() {
    with_slurm(|| {
        let desk = Desk::with(GATE);
        let names = ["a.c", "b.c", "c.c"];
        let held = names.map(|name| Held::new(&desk, name));
        let campaign = start(&desk, &format!("campaign . {BUDGET} --backend slurm --retries 1"));
        let _pipes = held.map(Held::catch);
        let jobs = [0, 1, 2].map(job);
        slurm(&format!("scontrol requeue {}", jobs[0]));
        slurm(&format!("scancel {}", jobs[1]));
        slurm(&format!("scancel --full --signal=USR1 {}", jobs[2]));
        finish(&desk, campaign, 0);

        let rows = rows(&desk);
        for (name, row) in names.iter().zip(&rows) {
            assert_eq!((row.replace(name, "p.c"), runs(&desk, name)), (rows[3].clone(), 2));
        }
        assert_eq!(
            desk.read("said").matches("trying again").count(),
            2,
            "Slurm requeues by itself"
        );
    });
}

#[test]
fn jobs_outlive_a_killed_campaign_but_not_ctrl_c() {
    with_slurm(|| {
        let desk = Desk::with(GATE);
        let (first, second) = (Held::new(&desk, "a.c"), Held::new(&desk, "b.c"));
        let words = format!("campaign a.c b.c {BUDGET} --backend slurm --jobs 1 --resume");
        let campaign = start(&desk, &words);
        let pipe = first.catch();
        drop(campaign);

        let campaign = start(&desk, &words);
        wait_until("it finds the jobs", || desk.read("said").contains("from earlier, 2 in all"));
        assert_eq!(runs(&desk, "b.c"), 0, "--jobs 1 holds it back");
        drop(pipe);
        let _pipe = second.catch();
        campaign.signal(libc::SIGINT);
        finish(&desk, campaign, 130);
        assert!(!desk.read("said").contains("Submitted"));
        assert_eq!(rows(&desk)[1], "b.c,pending,,,,,,,");
        wait_until("the queue is empty", || slurm("squeue -h").is_empty());

        finish(&desk, start(&desk, &words), 0);
        let rows = rows(&desk);
        assert_eq!((rows[0].replace("a.c", "b.c"), runs(&desk, "a.c")), (rows[1].clone(), 1));
    });
}

#[test]
fn a_refusal_ends_a_campaign_but_an_outage_or_a_full_queue_does_not() {
    with_slurm(|| {
        let desk = Desk::with(GATE);
        desk.write("q.c", GATE);
        let words = format!("campaign p.c q.c {BUDGET} --backend slurm --resume");
        desk.slalom(2, &format!("{words} --sbatch --partition=none")).has("nvalid partition");

        // Each fails once, as the real one does, and then makes way for that.
        for (name, complaint) in [
            ("squeue", "slurm_load_jobs error: Unable to contact slurm controller"),
            ("sbatch", "sbatch: error: QOSMaxSubmitJobPerUserLimit"),
        ] {
            let name = format!("bin/{name}");
            desk.write(&name, format!("#!/bin/sh\nrm \"$0\"\necho '{complaint}' >&2\nexit 1\n"));
            fs::set_permissions(desk.path(&name), PermissionsExt::from_mode(0o755)).unwrap();
        }
        let path = format!("{}:{}", desk.path("bin").display(), env::var("PATH").unwrap());
        let printed = desk.expect(0, desk.command(&words).env("PATH", path));
        printed.has("will be asked again").has("of size 1").has("2 of 2 done");
    });
}
