//! Earlier results: `--resume`, `--force`, `--seeds` and the lock.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::support::{Desk, ENDLESS, GATE, HASHED, testcase, wait_until};

#[test]
fn results_survive_everything_but_a_forced_run_that_builds() {
    let desk = Desk::with(GATE);
    desk.write("broken.c", "int main(void) {\n");
    desk.search("--record r.jsonl");
    desk.write("slalom-out/notes.txt", "mine");
    let files = ["slalom-out/summary.json", "slalom-out/test-suite/metadata.xml", "r.jsonl"];
    let results = || (desk.tests(), files.map(|name| desk.read(name)));
    let before = results();
    desk.slalom(2, "run p.c --record r.jsonl").has("--resume").has("--force");
    for flag in ["--force", "--resume"] {
        desk.slalom(3, &format!("run broken.c --record r.jsonl {flag}"));
        desk.slalom(2, &format!("run p.c --seeds missing {flag}"));
        desk.slalom(0, &format!("run p.c {flag} {}", desk.out_of_time())).has("as they were");
        assert_eq!(results(), before, "{flag}");
    }

    desk.slalom(0, "run p.c --max-executions 1 --force");
    assert_eq!(desk.tests().len(), 1);
    assert_eq!(desk.read("slalom-out/notes.txt"), "mine");
}

#[test]
fn out_names_the_folder() {
    let desk = Desk::with(GATE);
    desk.slalom(0, "run p.c --max-executions 1 --out deep/down").has("deep/down/test-suite");
    assert!(desk.path("deep/down/summary.json").exists() && !desk.path("slalom-out").exists());
}

#[test]
fn resume_keeps_what_a_search_would_not_find_again() {
    let desk = Desk::with(HASHED);
    assert_eq!(desk.search("--resume")["error_reached"], false);
    desk.write("seed.xml", testcase(&["424242"]));
    assert_eq!(desk.search("--resume --seeds seed.xml")["error_reached"], true);
    assert_eq!(desk.search("--resume")["error_reached"], true);

    desk.write("p.c", HASHED.replace("return 0;", "if (__VERIFIER_nondet_uint() == 9) return 1;"));
    let summary = desk.search("--resume");
    assert_eq!(summary["error_reached"], true);
    assert_eq!(summary["coverage"]["branches"]["covered"], 4);
    assert_eq!(desk.replay()["coverage"], summary["coverage"]);
}

#[test]
fn resume_with_a_tiny_budget_loses_no_goal() {
    let desk = Desk::with(GATE);
    let coverage = desk.search("")["coverage"].take();
    desk.slalom(0, "run p.c --resume --max-executions 1");
    assert_eq!(desk.replay()["coverage"], coverage);
    assert_eq!(desk.summary()["tests"], desk.tests().len());
}

#[test]
fn resume_under_tighter_limits_loses_no_goal() {
    let start = "  for (volatile int i = 0; i < 50; i++) {}\n  int x =";
    let desk = Desk::with(&GATE.replace("  int x =", start));
    let coverage = desk.search("")["coverage"].take();
    assert_eq!(coverage["branches"]["covered"], 8);
    desk.slalom(0, "run p.c --resume --max-executions 1 --max-steps 10")
        .has("limit on steps before");
    assert_eq!(desk.replay()["coverage"], coverage);
    assert_eq!(desk.summary()["tests"], desk.tests().len());
}

#[test]
fn files_that_a_power_cut_has_emptied_do_not_block_a_folder() {
    let desk = Desk::with(GATE);
    let coverage = desk.search("")["coverage"].take();
    for name in ["slalom-format.json", "summary.json", "test-suite/metadata.xml"] {
        desk.write(&format!("slalom-out/{name}"), "");
    }
    desk.slalom(2, "run p.c").has("--resume");
    desk.slalom(0, "run p.c --resume --max-executions 1");
    assert_eq!(desk.summary()["coverage"], coverage);
}

#[test]
fn seeds_come_from_a_folder_or_a_zip_and_are_reduced() {
    let desk = Desk::with(HASHED);
    let seed = testcase(&["0x67932", "555"]);
    desk.write("seeds/a.xml", &seed);
    desk.write("seeds/b.xml", &seed);
    let mut zip = ZipWriter::new(File::create(desk.path("seeds.zip")).unwrap());
    zip.start_file("suite/a.xml", SimpleFileOptions::default()).unwrap();
    zip.write_all(seed.as_bytes()).unwrap();
    zip.finish().unwrap();
    desk.write("delivered/log.txt", "");
    fs::copy(desk.path("seeds.zip"), desk.path("delivered/test-suite.zip")).unwrap();
    desk.write("linked/log.txt", "");
    symlink("../seeds", desk.path("linked/suite")).unwrap();
    symlink("..", desk.path("linked/circle")).unwrap();
    for seeds in ["seeds", "seeds.zip", "delivered", "linked"] {
        assert_eq!(desk.search(&format!("--force --seeds {seeds}"))["error_reached"], true);
        assert_eq!(desk.tests().len(), 2);
        assert!(desk.tests().iter().all(|(_, text)| !text.contains(">555<")));
    }
}

#[test]
fn two_runs_cannot_share_a_folder() {
    let desk = Desk::with(ENDLESS);
    let _first = desk.spawn("run p.c --time 1h");
    wait_until("the first run has a test", || !desk.tests().is_empty());
    for flag in ["", "--resume", "--force"] {
        let second = desk.command(&format!("run p.c --max-executions 1 {flag}")).output();
        crate::support::Printed::of(second.unwrap(), 2).has("another");
    }
}
