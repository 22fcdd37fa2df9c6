//! Bad inputs, flags and folders are refused before any task runs.

use crate::support::{Desk, GATE};

#[test]
fn bad_arguments_leave_no_folder() {
    let desk = Desk::with(GATE);
    desk.write("empty.set", "# Nothing\ngone/*.yml\n");
    desk.write("broken.set", "p.c\n[*.c\n");
    desk.write("docs/a.txt", "");
    desk.write("t.yml", "input_files: p.c\nproperties:\n- property_file: other.prp\n");
    desk.write("goal.prp", "COVER( init(main()), FQL(COVER EDGES(@DECISIONEDGE)) )");
    for (words, advice) in [
        ("", "<INPUT>"),
        ("p.c gone.set", "cannot read gone.set"),
        ("p.c empty.set", "empty.set has no tasks"),
        ("broken.set", "broken.set:2: cannot use `[*.c`"),
        ("docs", "docs has no tasks"),
        ("docs/a.txt", "is not a task"),
        ("t.yml --goal goal.prp", "no task lists the property goal.prp"),
        ("p.c --goal eror", "give `branches`"),
        ("p.c --jobs 0", "or auto"),
        ("p.c --out p.c", "cannot use p.c for output"),
        ("p.c --sbatch --mem=1G", "needs --backend slurm"),
        ("p.c --backend slurm --sbatch --array=1", "cannot pass --array"),
        ("p.c --backend slurm --out a\\b", "backslash"),
        ("p.c -- --strategy best", "invalid value 'best'"),
        ("p.c -- -O2", "after a second `--`"),
        ("p.c -- --seed=3", "--seed is the campaign's own"),
        ("p.c -- --jobs 2", "each task has one job"),
        ("p.c -- --sarif x", "--sarif is for a single run"),
        ("p.c -- --dict gone.dict", "gone.dict"),
        ("p.c -- --solver ./gone", "no such program"),
        ("p.c -- q.c", "q.c is not a flag"),
    ] {
        desk.slalom(2, &format!("campaign {words}")).has(advice);
    }
    let mut without_slurm = desk.command("campaign p.c --backend slurm");
    desk.expect(4, without_slurm.env("PATH", desk.path("docs"))).has("needs Slurm's commands");
    assert!(!desk.path("slalom-campaign").exists());
}

#[test]
fn other_files_are_never_written_over() {
    let desk = Desk::with(GATE);
    for (name, text, advice) in [
        ("a/table.csv", "mine", "a/table.csv is in the way"),
        ("b/campaign.json", "{}", "b/campaign.json is in the way"),
        ("c/tasks/list", "mine", "c/tasks is in the way"),
        ("d/campaign.json", r#"{"format_version": 2}"#, "use a newer Slalom"),
    ] {
        desk.write(name, text);
        desk.slalom(2, &format!("campaign p.c --force --out {}", &name[..1])).has(advice);
        assert_eq!((desk.read(name), desk.names(&name[..1]).len()), (text.into(), 1));
    }
}
