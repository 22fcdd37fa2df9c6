//! `slalom run`: its flags, its summary and what it prints.

use std::process::Command;

use serde_json::{Value, json};
use slalom_engine::{Part, Strategy};

use crate::support::{Desk, ENDLESS, GATE, in_repository, task};

const WIDE_LONG: &str = "extern int __VERIFIER_nondet_int(void);
void reach_error(void) {}
int main(void) {
  int size = sizeof(long);
  if (__VERIFIER_nondet_int() == 3 && size == 8) reach_error();
  return 0;
}
";

#[test]
fn a_run_covers_the_program_and_says_what_it_found() {
    let desk = Desk::with(GATE);
    let printed = desk.slalom(0, "run p.c --max-executions 5000");
    printed.has("6 of 6 branches").has("SIGSEGV at p.c:6:").has("slalom-out/summary.json");
    assert!(!printed.stderr.contains(['\r', '\x1b']), "a pipe gets plain lines");

    let summary = desk.summary();
    assert_eq!(summary["format_version"], 1);
    assert_eq!(summary["stop_reason"], "covered");
    assert_eq!(summary["coverage"]["branches"], json!({"covered": 6, "total": 6}));
    assert_eq!(summary["tests"], desk.tests().len());
    assert_eq!(summary["config"]["seed"], 0);
    assert_eq!(summary["config"]["time_seconds"], Value::Null);
    assert_eq!(summary["config"]["strategy"], Strategy::default().name());
    assert_eq!(summary["executor"]["name"], "reset");
    assert_eq!(summary["warnings"], json!([]));
    assert_eq!(summary["crashes"][0]["kind"], "SIGSEGV");
    let test = |name: &Value| desk.read(&format!("slalom-out/{}", name.as_str().unwrap()));
    assert!(test(&summary["crashes"][0]["test"]).contains(">-77<"));
    assert!(test(&summary["error_test"]).contains(">1234<"));
    assert_eq!(desk.replay()["coverage"], summary["coverage"]);
}

#[test]
fn every_name_in_the_summary_is_documented() {
    fn names(value: &Value, all: &mut Vec<String>) {
        for (name, inner) in value.as_object().into_iter().flatten() {
            all.push(name.clone());
            names(inner, all);
        }
        value.as_array().into_iter().flatten().for_each(|inner| names(inner, all));
    }
    let manual = std::fs::read_to_string(in_repository("docs/reference/summary.md")).unwrap();
    let mut all = Vec::new();
    names(&Desk::with(GATE).search(""), &mut all);
    all.retain(|name| !manual.contains(&format!("`{name}`")));
    all.retain(|name| Part::ALL.iter().all(|part| part.name() != name));
    assert_eq!(all, [""; 0]);
}

#[test]
fn the_printed_command_replays_the_crash() {
    let desk = Desk::with("");
    desk.write("it's mine/p.c", GATE.replace("-77", "MAGIC"));
    let mut run = desk.command("run --max-executions 5000 --m32");
    let printed = desk.expect(0, run.args(["it's mine/p.c", "--", "-DMAGIC=(40 + 2)"]));
    let command = printed.stdout.lines().find_map(|line| line.strip_prefix("  Reproduce"));
    let script = format!("slalom() {{ \"$0\" \"$@\"; }}; {}", command.unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_slalom")]).current_dir(desk.path(""));
    desk.expect(0, &mut shell).has("died of SIGSEGV");
}

#[test]
fn the_same_seed_gives_the_same_suite() {
    let desk = Desk::with(&std::fs::read_to_string(in_repository("examples/list.c")).unwrap());
    let result = || (desk.search("--force --seed 7")["analyses"].take(), desk.tests());
    let first = result();
    assert!(first.1.len() > 1);
    assert_eq!(result(), first);
    assert_eq!(desk.summary()["config"]["seed"], 7);
}

#[test]
fn the_execution_budget_is_kept() {
    let summary = Desk::with(ENDLESS).search("--jobs 1 --strategy classic");
    assert_eq!(summary["stop_reason"], "executions");
    assert_eq!(summary["executions"], 5000);
}

#[test]
fn time_that_ends_during_the_build_leaves_an_empty_suite() {
    let desk = Desk::with(GATE);
    desk.slalom(0, &format!("run p.c {}", desk.out_of_time())).has("give a longer --time");
    let summary = desk.summary();
    assert_eq!((&summary["stop_reason"], &summary["executions"]), (&json!("time"), &json!(0)));
    assert!(desk.names("slalom-out/test-suite").contains("metadata.xml"));
}

#[test]
fn each_executor_can_be_chosen() {
    let desk = Desk::with(GATE);
    for name in ["reset", "fork", "spawn"] {
        let summary = desk.search(&format!("--force --executor {name}"));
        assert_eq!(summary["executor"]["name"], name);
        assert_eq!(summary["coverage"]["branches"]["covered"], 6);
    }
}

#[test]
fn the_data_model_comes_from_the_flag_or_the_task() {
    let desk = Desk::with(WIDE_LONG);
    desk.write("32.yml", task("p.c", "ILP32"));
    desk.write("64.yml", task("p.c", "LP64"));
    let cases = [("p.c", "LP64"), ("p.c --m32", "ILP32"), ("32.yml", "ILP32"), ("64.yml", "LP64")];
    for (program, model) in cases {
        desk.slalom(0, &format!("run {program} --max-executions 2000 --force"));
        assert_eq!(desk.summary()["config"]["data_model"], model);
        assert_eq!(desk.summary()["error_reached"], model == "LP64");
    }
}

#[test]
fn the_error_goal_stops_at_the_error() {
    let desk = Desk::with(GATE);
    desk.write("e.prp", "COVER( init(main()), FQL(COVER EDGES(@CALL(reach_error))) )\n");
    for goal in ["error", "e.prp"] {
        let summary = desk.search(&format!("--force --goal {goal}"));
        assert_eq!(summary["stop_reason"], "error_reached");
        assert!(desk.tests().iter().any(|(_, text)| text.contains("coversError=\"true\"")));
    }
}

#[test]
fn a_program_is_not_covered_while_a_function_that_it_can_call_has_not_run() {
    for (mask, reason) in [(1, "covered"), (0, "executions")] {
        let desk = Desk::with(&format!(
            "int __VERIFIER_nondet_int(void); void reach_error(void);
            static int one(void) {{ return 1; }}
            static int two(void) {{ return 2; }}
            int main(void) {{
              int (*all[])(void) = {{one, two}}, x = __VERIFIER_nondet_int();
              return x > 5 ? all[x & {mask}]() : 0;
            }}"
        ));
        let printed = desk.slalom(0, "run p.c --max-executions 3000");
        assert_eq!(desk.summary()["stop_reason"], reason);
        assert_eq!(printed.stderr.contains("no test runs the code at p.c:3:"), mask == 0);
    }
}

#[test]
fn a_program_without_input_is_not_called_covered() {
    let desk = Desk::with("int main(void) { for (int i = 0; i < 3; i++) {} return 0; }\n");
    let printed = desk.slalom(0, "run p.c --max-executions 100");
    printed.has("read no input");
    assert!(!printed.stdout.contains("covered") && !printed.stdout.contains('%'));
    assert_eq!(desk.summary()["stop_reason"], "no_input");
    assert!(!desk.slalom(0, "replay p.c slalom-out").has("read no input").stdout.contains('%'));
}

#[test]
fn the_fill_byte_makes_the_first_input() {
    let desk = Desk::with(GATE);
    desk.slalom(0, "run p.c --max-executions 1 --fill 0x55");
    assert!(desk.tests()[0].1.contains(&format!(">{}<", 0x5555_5555)));
}

#[test]
fn disabled_parts_do_not_run() {
    let summary =
        Desk::with(GATE).search("--disable typed-descent,bitshare --disable cache,bitshare");
    assert_eq!(summary["config"]["disabled"], json!(["bitshare", "typed-descent", "cache"]));
    assert_eq!(summary["analyses"]["typed-descent"], Value::Null);
}

#[test]
fn the_record_has_a_line_for_each_activation() {
    let desk = Desk::with(GATE);
    desk.search("--strategy classic --record slalom-out/record.jsonl");
    let summary = desk.search("--strategy classic --force --record slalom-out/record.jsonl");
    let text = desk.read("slalom-out/record.jsonl");
    let lines: Vec<Value> = text.lines().map(|line| line.parse().unwrap()).collect();
    let analyses = summary["analyses"].as_object().unwrap().values();
    let activations: u64 = analyses.map(|part| part["activations"].as_u64().unwrap()).sum();
    assert_eq!(lines.len() as u64, activations);
    let flip = lines.iter().find(|line| line["outcome"] == "flipped").unwrap();
    assert!(flip["position"].as_str().unwrap().starts_with("p.c:"));
    assert!(flip["executions"].as_u64().unwrap() > 0);
}

#[test]
fn each_limit_has_a_flag_and_is_named_when_hit() {
    let cases = [
        ("--max-trace 20", "trace", "for (int i = 0; i < 100; i++) {}"),
        ("--max-steps 1k", "steps", "for (int i = 0; i < 5000; i++) {}"),
        ("--max-stack-depth 5", "stack_depth", "down(20);"),
        ("--max-input-bytes 8", "input_bytes", "for (int i = 0; i < 9; i++) next();"),
        ("--max-memory 8M", "memory", "void reach_error(void); kept = malloc(16 << 20);"),
        ("--run-timeout 0.05", "time", "int p[2]; pipe(p); read(p[0], p, 1);"),
    ];
    for (flag, limit, body) in cases {
        let desk = Desk::with(&format!(
            "#include <stdlib.h>\n#include <unistd.h>\n#define next __VERIFIER_nondet_int\n\
             int next(void); void *kept; void down(int n) {{ if (n) down(n - 1); }}\n\
             int main(void) {{ next(); {body} return 0; }}\n"
        ));
        desk.slalom(0, &format!("run p.c --strategy classic --max-executions 5 {flag}"));
        assert!(desk.summary()["limits_hit"][limit].is_u64(), "{flag}: {}", desk.summary());
    }
}

#[test]
fn only_no_sandbox_lets_the_program_write_outside() {
    let desk = Desk::with("");
    // The program has copies of its own of the user's folder and of the temporary ones.
    let outside = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let mark = outside.path().join("mark");
    let source =
        format!("#include <stdio.h>\nint main(void) {{ return !fopen({mark:?}, \"w\"); }}");
    desk.write("p.c", source);
    desk.search("");
    desk.replay();
    assert!(!mark.exists());
    assert_eq!(desk.search("--force --no-sandbox")["config"]["sandbox"], false);
    assert!(mark.exists());
}

#[test]
fn the_examples_are_clean_c_and_have_tests() {
    for entry in std::fs::read_dir(in_repository("examples")).unwrap() {
        let example = entry.unwrap().path();
        if example.extension().is_some_and(|extension| extension == "c") {
            let text = std::fs::read_to_string(&example).unwrap();
            let ways_in = ["--input stdin ", "--function url_decode ", "--function range_length "];
            let input = ways_in.into_iter().find(|flag| text.contains(flag.trim())).unwrap_or("");
            let desk = Desk::with(&text);
            desk.slalom(
                0,
                &format!("run p.c --max-executions 20K {input}-- -Wall -Wextra -Werror"),
            );
            assert!(desk.summary()["tests"].as_u64().unwrap() > 1, "{}", example.display());
        }
    }
}

#[test]
fn tests_that_depend_on_uninitialised_memory_are_kept_and_not_counted() {
    let desk = Desk::with(
        "extern unsigned char __VERIFIER_nondet_uchar(void);
int main(void) {
  unsigned size = 256 + __VERIFIER_nondet_uchar();
  volatile char *bytes = __builtin_alloca(size);
  if (bytes[0] == 0x5a) return 1;
  return 0;
}
",
    );
    desk.slalom(0, "run p.c --max-executions 200000 --disable solver");
    let summary = desk.summary();
    assert_eq!(summary["coverage"]["branches"], json!({"covered": 1, "total": 2}));
    assert!((3..=17).contains(&desk.tests().len()), "{summary:#}");
    assert_eq!(desk.replay()["coverage"], summary["coverage"]);
}

#[test]
fn the_first_line_names_what_is_tested() {
    let desk = Desk::with(GATE);
    desk.write("half.c", "int half(int n) { return n / 2; }\n");
    desk.slalom(0, "run half.c p.c --max-executions 1").has("Testing half.c, p.c\n");
    desk.slalom(0, "run p.c half.c --function half --max-executions 1 --force")
        .has("Testing half() in half.c\n");
}
