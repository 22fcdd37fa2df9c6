//! Which decisions count, and where.

use std::process::Command;

use serde_json::json;

use crate::share;
use crate::support::Desk;

#[test]
fn decisions_inside_macros_and_those_that_cannot_run_are_told_apart() {
    let desk = Desk::with_programs();
    desk.slalom(0, "run infeasible.c --goal mcdc --sanitize none --max-executions 5000 -- -Werror")
        .has("MC/DC      4 of 12 conditions shown (33.3%); 4 cannot be reached or measured\n");
    assert_eq!(desk.summary()["config"]["goal"], "mcdc");

    desk.write(
        "p.c",
        "#define DIGIT(c) ((c) >= '0' && (c) <= '9')
int __VERIFIER_nondet_int(void);
int main(void) { int c = __VERIFIER_nondet_int(); return DIGIT(c); }
",
    );
    let in_macros = json!({ "covered": 2, "total": 2, "unreachable": 0 });
    assert_eq!(
        desk.mcdc("p.c --force --max-executions 5000"),
        json!({ "covered": 0, "total": 0, "unreachable": 0, "in_macros": in_macros })
    );
}

#[test]
fn each_line_has_the_branches_that_it_has_without_the_goal() {
    let desk = Desk::with_programs();
    for program in ["forms.c", "macros.c", "infeasible.c", "recursion.c"] {
        let [plain, mcdc] = ["branches", "mcdc"].map(|goal| {
            let flags = "--force --sanitize none --max-executions 1";
            desk.slalom(0, &format!("run {program} --goal {goal} {flags}"));
            assert_eq!(desk.summary()["coverage"].get("mcdc").is_some(), goal == "mcdc");
            desk.slalom(0, "report");
            let lcov = desk.read("slalom-out/coverage.lcov");
            let lines = lcov.lines().filter_map(|it| it.strip_prefix("BRDA:")?.split(',').next());
            lines.map(str::to_owned).collect::<Vec<_>>()
        });
        assert!(!plain.is_empty());
        assert_eq!(plain, mcdc, "{program}");
    }
}

#[test]
fn a_headers_function_counts_once_and_sources_of_one_name_stay_apart() {
    let sources = "sources/main.c sources/left/check.c sources/right/check.c";
    let figure = Desk::with_programs().mcdc(&format!("{sources} --max-executions 20000"));
    assert_eq!(share(&figure), (8, 9));
}

#[test]
fn a_generated_harness_has_no_decisions() {
    let desk = Desk::with_programs();
    desk.mcdc("values.c --function is_valid --max-executions 1");
    let harness = desk.read("slalom-out/harness.c");
    desk.write("saved/harness.c", harness.replace("return 0;", "return day && month;"));
    assert_eq!(desk.mcdc("saved/harness.c values.c --force --max-executions 1")["total"], 16);
}

#[test]
fn a_program_from_slalom_cc_has_its_decisions_at_their_own_lines() {
    let desk = Desk::with_programs();
    let mut build = Command::new(env!("CARGO_BIN_EXE_slalom-cc"));
    desk.expect(0, build.args(["loops.c", "-o", "loops"]).current_dir(desk.path("")));
    assert_eq!(share(&desk.mcdc("loops --input stdin --max-executions 60000")), (12, 12));
    let data: serde_json::Value =
        serde_json::from_str(&desk.read("slalom-out/report-data.json")).unwrap();
    let first = &data["decisions"][0];
    assert_eq!(
        (&first["place"][1], &first["conditions"][0]["text"]),
        (&json!(9), &json!("at < size"))
    );
}

#[test]
fn a_decision_with_too_many_vectors_is_named_and_not_shown() {
    let ranges: Vec<_> = (1..16).map(|n| format!("(c >= {n}0 && c <= {n}5)")).collect();
    let desk = Desk::with(&format!(
        "int __VERIFIER_nondet_int(void);
int main(void) {{
  int c = __VERIFIER_nondet_int();
  if (c > 5 && c < 9) return 2;
  return {};
}}
",
        ranges.join(" || ")
    ));
    assert_eq!(share(&desk.mcdc("p.c --max-executions 5000")), (2, 32));
    let warning = desk.summary()["warnings"][0].to_string();
    assert!(warning.contains("p.c:5 has more than 16384 test vectors"), "{warning}");
}
