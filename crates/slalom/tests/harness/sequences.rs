//! Libraries that are tested by sequences of their calls: from the command to the exported file.

use std::fs;
use std::process::Command;

use crate::support::{Desk, Printed, in_repository, lacks};

const QUEUE: &str = "p.c --api queue.h";
const BUDGET: &str = "--max-executions 20000 --force";

/// A desk with the guide's library.
fn queue() -> Desk {
    let read = |name: &str| fs::read_to_string(in_repository("examples/queue").join(name)).unwrap();
    let desk = Desk::with(&read("queue.c"));
    desk.write("queue.h", read("queue.h"));
    desk
}

/// The kind and the function of each finding.
pub fn findings(desk: &Desk) -> Vec<String> {
    let summary = desk.summary();
    let text =
        |it: &serde_json::Value| format!("{} in {}", it["kind"], it["function"]).replace('"', "");
    let mut all: Vec<_> = summary["findings"].as_array().unwrap().iter().map(text).collect();
    all.sort();
    all
}

/// Runs a shell command where it can change nothing but the desk.
#[track_caller]
pub fn boxed(desk: &Desk, command: &str, code: i32) -> Option<Printed> {
    let words = "--ro-bind / / --dev /dev --proc /proc --unshare-all --die-with-parent";
    if lacks("bwrap", Command::new("bwrap").args(words.split(' ')).arg("true")) {
        return None;
    }
    let mut bwrap = Command::new("bwrap");
    bwrap.args(words.split(' ')).arg("--bind").args([desk.path(""), desk.path("")]);
    bwrap.args(["sh", "-c", command]);
    Some(desk.expect(code, bwrap.current_dir(desk.path("")).env("TMPDIR", desk.path("tmp"))))
}

/// Builds the exported tests with `p.c`, and runs them.
pub fn run_export(desk: &Desk, compiler: &str, code: i32) -> Option<Printed> {
    desk.slalom(0, "export -o tests.c");
    boxed(desk, &format!("{compiler} tests.c p.c -o tests && ./tests"), code)
}

#[test]
fn the_guide_leads_to_its_finding_and_to_tests_that_show_the_fix() {
    let desk = queue();
    let said = desk.slalom(0, &format!("run {QUEUE} {BUDGET}"));
    said.has("6 of 6 called successfully").has("queue_push_samples(samples): size count * 2");
    assert_eq!(
        findings(&desk),
        ["integer-divide-by-zero in queue_pages", "use-after-free in queue_push"]
    );

    let learnt = desk.read("slalom-out/contracts.txt");
    let added = "queue_pages(page_size): from 512 to 65536 # says the header\r\n";
    desk.write("queue.contracts", format!("\u{feff}{learnt}{added}"));
    let program = format!("{QUEUE} --contracts queue.contracts");
    desk.slalom(1, &format!("run {program} {BUDGET} --fail-on-finding"));
    assert_eq!(findings(&desk), ["use-after-free in queue_push"]);
    let summary = desk.summary();
    assert_eq!(summary["preconditions"], serde_json::json!([]));
    let finding = &summary["findings"][0];
    let calls = finding["calls"].as_str().unwrap().lines().filter(|it| it.contains("queue"));
    let calls: Vec<_> =
        calls.map(|line| line.split('(').next().unwrap().replace("_samples", "")).collect();
    assert_eq!(calls, ["queue_t *queue = queue_new", "queue_push", "queue_pop", "queue_push"]);

    let file = format!("slalom-out/findings/{}.xml", finding["id"].as_str().unwrap());
    desk.slalom(0, &format!("replay {program} {file}")).has("use-after-free");
    desk.slalom(0, &format!("trace {program} {file}")).has("  queue_pop(queue);");
    desk.slalom(0, &format!("run {program} --resume --max-executions 100"));
    assert_eq!(findings(&desk), ["use-after-free in queue_push"]);

    let compiler = "clang-19 -Wall -Wextra -Werror -fsanitize=address";
    run_export(&desk, compiler, 1).inspect(|said| _ = said.has(", 1 failed"));
    let fixed = "if (!queue->first) queue->last = NULL;\nfree(message);";
    desk.write("p.c", desk.read("p.c").replace("free(message);", fixed));
    run_export(&desk, compiler, 0).inspect(|said| _ = said.has(", 0 failed"));
}

#[test]
fn functions_are_chosen_by_patterns_or_all_are_taken() {
    let desk = queue();
    let total = |words: &str| {
        desk.slalom(0, &format!("run p.c {words} --max-executions 2000 --force --sanitize none"));
        desk.summary()["functions"]["total"].as_u64().unwrap()
    };
    assert_eq!(total(""), 6);
    assert_eq!(total("--function queue_p* --skip queue_pages"), 3);
    assert!(!desk.read("slalom-out/harness.c").contains("queue_pages("));
    assert_eq!(desk.summary()["config"]["skip"], serde_json::json!(["queue_pages"]));
}

#[test]
fn jobs_share_the_search_of_an_archive() {
    let desk = queue();
    let script = format!("{} -c p.c && ar rc libqueue.a p.o", env!("CARGO_BIN_EXE_slalom-cc"));
    desk.expect(0, Command::new("sh").args(["-c", &script]).current_dir(desk.path("")));
    let words = format!("run libqueue.a --api queue.h --skip queue_pages --jobs 2 {BUDGET}");
    desk.slalom(0, &words).has("5 of 5 called successfully");
    assert_eq!(findings(&desk), ["use-after-free in queue_push"]);
}

#[test]
fn a_bad_header_or_contract_is_named() {
    let desk = queue();
    desk.write("broken.h", "int f(missing_t x);\n");
    desk.write("other.h", "int elsewhere(void);\n");
    desk.slalom(2, "run p.c --api nowhere.h").has("nowhere.h");
    desk.slalom(2, "run p.c --api broken.h").has("broken.h").has("missing_t");
    desk.slalom(2, "run p.c --api other.h").has("other.h").has("`elsewhere`");
    for (line, said) in [
        ("queue_pages(page_size): is purple", "is purple"),
        ("queue_pages(nothing): from 1 to 2", "no such parameter"),
        ("queue_push(data): size width", "`width`"),
    ] {
        desk.write("rules", line);
        desk.slalom(2, &format!("run {QUEUE} --contracts rules")).has(said);
    }
}

#[test]
fn contracts_outlast_a_resumed_run_and_may_bound_a_length() {
    let desk = queue();
    let learnt = "queue_push_samples(samples): size count * 2";
    desk.write(
        "rules",
        format!("{learnt}\nqueue_push_samples(count): from 1 to 8\nqueue_free: after queue_pop"),
    );
    desk.slalom(
        0,
        &format!("run {QUEUE} --contracts rules --skip queue_pages --max-executions 1000"),
    );
    assert_eq!(desk.summary()["limits_hit"], serde_json::json!({}));
    desk.slalom(0, &format!("run {QUEUE} --resume --max-executions 1"));
    let saved = desk.read("slalom-out/contracts.txt");
    assert!(saved.contains(learnt), "{saved}");
    desk.slalom(
        0,
        &format!("run {QUEUE} --contracts slalom-out/contracts.txt --force --max-executions 1000"),
    );
    assert_eq!(desk.read("slalom-out/contracts.txt"), saved);
}

#[test]
fn an_export_builds_whatever_the_header_has_and_changes_nothing_outside() {
    let desk = Desk::with(
        r#"#include <stdio.h>
        #include "search.h"
        extern inline int twice(int x);
        int fill(char *to, unsigned size) { return size ? *to = 1 : 0; }
        int save(void) { return fopen(FILE_NAME, "w") ? *(volatile int *)0 : 0; }
        int main(void) { return 0; }"#,
    );
    // The C library has a header of this name too.
    let header = format!(
        "#define FILE_NAME {:?}
        #define FILL() do {{ char own[8]; fill(own, sizeof(own)); }} while (0)
        inline int twice(int x) {{ return x & 1; }}
        inline int half(int x) {{ return x / 2; }}
        int fill(char *to, unsigned size), save(void);",
        desk.path("data")
    );
    desk.write("search.h", header);
    desk.slalom(0, "run p.c --api search.h --max-executions 1000");
    assert_eq!(findings(&desk).len(), 1);
    if run_export(&desk, "gcc", 0).is_some() {
        assert!(desk.read("tests.c").contains("half(") && !desk.path("data").exists());
    }
}

#[test]
fn a_test_that_sleeps_for_long_is_not_exported() {
    let desk = Desk::with(
        "#include <unistd.h>
int rest(unsigned seconds) { if (seconds > 1000) return (int)sleep(seconds); return 1; }",
    );
    desk.write("p.h", "int rest(unsigned seconds);");
    desk.slalom(0, "run p.c --api p.h --max-executions 2000").has("2 of 2 branches");
    if let Some(said) = run_export(&desk, "cc", 0) {
        said.has("1 passed, 0 failed");
    }
}

#[test]
fn a_call_that_needs_several_set_ups_at_once_gets_them() {
    let setter = |n| format!("void job_set{n}(job *it) {{ if (it) it->flags[{n}] = 1; }}\n");
    let source = "#include <stdlib.h>
typedef struct { char flags[40]; } job;
job *job_new(void) { return calloc(1, sizeof(job)); }
void job_free(job *it) { free(it); }
int job_run(job *it) {
  char *has = it->flags;
  if (has[3] & has[17] & has[29]) abort();
  return 0;
}\n";
    let desk = Desk::with(&(0..40).map(setter).fold(source.to_owned(), |all, it| all + &it));
    desk.slalom(1, "run p.c --max-executions 400000 --fail-on-finding --disable mutants");
    assert_eq!(findings(&desk).len(), 1);
}
