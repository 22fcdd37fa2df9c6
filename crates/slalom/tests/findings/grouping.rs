//! One mistake is one finding and two are two, with ids that last.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

use crate::findings;
use crate::support::{Desk, testcase};

fn text(finding: &Value, field: &str) -> String {
    finding[field].as_str().unwrap().to_owned()
}

fn ids(findings: &[Value]) -> BTreeSet<String> {
    findings.iter().map(|finding| text(finding, "id")).collect()
}

#[test]
fn each_mistake_is_one_finding_with_one_id_in_every_build() {
    let source = include_str!("programs/mistakes.c");
    let desk = Desk::with(source);
    let inputs = ["1 70", "1 80", "2 90", "3 91", "4 1", "4 2", "5 7", "6 1", "6 2"];
    for input in inputs {
        desk.write(&format!("tests/{input}.xml"), testcase(&Vec::from_iter(input.split(' '))));
    }
    let replay = |flags: &str| {
        let printed = desk.slalom(0, &format!("replay p.c tests --json {flags}"));
        let result: Value = serde_json::from_str(&printed.stdout).unwrap();
        result["findings"].as_array().unwrap().clone()
    };
    let sanitized = replay("--sanitize address,undefined");
    let mut found: Vec<_> = sanitized.iter().map(|finding| text(finding, "source")).collect();
    let mut marked: Vec<_> =
        source.lines().map(str::trim).filter(|it| it.contains("BUG")).collect();
    found.sort();
    marked.sort();
    assert_eq!(found, marked);

    desk.write("p.c", format!("\n\n{source}"));
    let without_asan = ids(&replay("--sanitize undefined"));
    assert!(
        without_asan.len() == 5 && without_asan.is_subset(&ids(&sanitized)),
        "{without_asan:?}"
    );
}

#[test]
fn ids_do_not_depend_on_how_the_sources_are_named() {
    let desk = Desk::with("");
    desk.write(
        "app/main.c",
        "#include \"../check.h\"\nint __VERIFIER_nondet_int(void);\nvoid wav(int), ogg(int);
int main(void) { int x = __VERIFIER_nondet_int(); wav(x); ogg(x ^ 1); }",
    );
    desk.write("check.h", "#include <assert.h>\nstatic inline void check(int ok) { assert(ok); }");
    for name in ["wav", "ogg"] {
        let code = "#include \"../check.h\"\nstatic void load(int x) { check(x != 5); }";
        desk.write(&format!("{name}/load.c"), format!("{code}\nvoid {name}(int x) {{ load(x); }}"));
    }
    let run = |folder: &str, files: &str| {
        let out = desk.path("slalom-out");
        let words = format!(
            "run {files} --max-executions 500 --sanitize none --force --out {}",
            out.display()
        );
        desk.expect(0, desk.command(&words).current_dir(desk.path(folder)));
        ids(&findings(&desk))
    };
    let expected = run("", "app/main.c wav/load.c ./ogg/load.c");
    assert_eq!(expected.len(), 2);
    let absolute = desk.path("ogg/load.c");
    assert_eq!(run("wav", &format!("../app/main.c load.c {}", absolute.display())), expected);

    desk.write(".git", "");
    let mut build = Command::new(env!("CARGO_BIN_EXE_slalom-cc"));
    build.args(["-r", "../wav/load.c", "../ogg/load.c", "-o", "both.o"]);
    assert!(build.current_dir(desk.path("app")).status().unwrap().success());
    assert_eq!(run("app", "main.c both.o"), expected);
}

#[test]
fn an_id_of_the_first_scheme_gets_its_replacement() {
    let desk = Desk::with(
        "#include <stdlib.h>\nextern int __VERIFIER_nondet_int(void);
static void stop(void) { abort(); }
int main(void) {
  int x = __VERIFIER_nondet_int();
  if (x == 1) stop();
  if (x == 2) abort();
}",
    );
    let (in_stop, in_main) = ("5b773df33a", "8a63a1e07f");
    desk.write("known.txt", format!("{in_stop}\n{in_main}\n"));
    let printed =
        desk.slalom(1, "run p.c --max-executions 500 --fail-on-finding --known known.txt");
    printed.has("1 new finding").has("Fails at   p.c:3:26 in stop");
    for (former, line, is_known) in [(in_stop, 6, false), (in_main, 7, true)] {
        let finding = findings(&desk).into_iter().find(|one| one["line"] == line).unwrap();
        assert_eq!(finding["known"], is_known);
        let warning = printed.stderr.lines().find(|line| line.contains(former)).unwrap();
        assert!(warning.contains(&text(&finding, "id")), "{warning}");
    }
}

#[test]
fn a_macros_own_mistake_is_one_finding_and_its_users_mistakes_are_their_own() {
    // Each use, and whether two of it are one mistake. `x` is the largest int.
    let uses = [
        ("IN_SET(set, x)", true),
        ("WRAPPED(x)", true),
        ("BIT(x & 31)", true),
        ("BIG_ENDIAN32(bytes)", true),
        ("PACK(bytes[0], bytes[1])", true),
        ("WORD(bytes + 1)", true),
        ("MEAN(tally)", true),
        ("BIT(x)", false),
        ("ADD(x, 1)", false),
        ("ADD(set[1], set[1])", false),
        ("TWICE(x)", false),
        ("DOT(x, 1, 1, x)", false),
        ("MAX(x + 1, 0)", false),
        ("SHARE(9, tally.count)", false),
        ("BIG_ENDIAN32(zeros) | MAX(bytes[0] << 24, 0)", false),
    ];
    let header = "#define IN_SET(set, n) \\
  ((set)[((n) >> 5 & 1) << 0] & \\
   (1 << ((n) & 31)))
#define LOW 0x1f
#define FLAG(n) (1 << (n & LOW))
#define WRAPPED(n) (FLAG(n) != 0)
#define BIT(n) (1 << (n))
#define BIG_ENDIAN32(p) (p[0] << 24 | p[1] << 16 | p[2] << 8 | p[3])
#define PACK(a, b) ((a) << 24 | (b) << 16)
#define WORD(p) (*(const int *)(p))
#define MEAN(t) ((t).sum / (t).count)
#define ADD(a, b) ((a) + (b))
#define TWICE(a) ((a) * 2)
#define DOT(a, b, c, d) ((a) * (b) + (c) * (d))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define SHARE(a, b) ((a) / (b))
";
    let mut source = "#include \"macros.h\"\nint __VERIFIER_nondet_int(void);
_Alignas(4) unsigned char bytes[8] = {200}, zeros[4];
int x = 0x7fffffff, set[2] = {0, 0x7fffffff};\nstruct { int sum, count; } tally;\n"
        .to_owned();
    let (desk, mut calls) = (Desk::with(""), String::new());
    for (index, (text, _)) in uses.iter().flat_map(|one| [one, one]).enumerate() {
        source += &format!("int use{index}(void) {{ return {text}; }}\n");
        calls += &format!("case {index}: return use{index}();\n");
        desk.write(&format!("tests/{index}.xml"), testcase(&[&index.to_string()]));
    }
    desk.write(
        "p.c",
        format!("{source}int main(void) {{ switch (__VERIFIER_nondet_int()) {{\n{calls}}} }}"),
    );
    let replay = |header: &str| {
        desk.write("macros.h", header);
        let printed = desk.slalom(0, "replay p.c tests --json --sanitize undefined");
        let result: Value = serde_json::from_str(&printed.stdout).unwrap();
        result["findings"].as_array().unwrap().clone()
    };
    let found = replay(header);
    let count = |wanted: &str| {
        found
            .iter()
            .filter(|one| text(one, "source").contains(&format!("return {wanted};")))
            .count()
    };
    assert_eq!(
        uses.map(|(it, _)| (it, count(it))),
        uses.map(|(it, own)| (it, 2 - usize::from(own)))
    );
    let ending = "in the macro IN_SET at macros.h:3";
    assert!(found.iter().any(|one| text(one, "message").ends_with(ending)), "{found:?}");
    assert_eq!(ids(&replay(&format!("\n\n{header}").replace('\n', "\r\n"))), ids(&found));
}
