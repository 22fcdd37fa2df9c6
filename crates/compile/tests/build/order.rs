//! The order of the calls in one expression is gcc's.

#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

use std::process::Command;
use std::time::Duration;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use slalom_compile::{Options, Variant};
use slalom_model::Termination::Exited;
use slalom_model::{DataModel, Kind};

use crate::support::{Built, MODELS, assert_endings, options, scratch};

/// `see` compares a hash of each result and of the order in which `mark` was called.
const HELPERS: &str = "struct pair { int a, b; }; struct big { int a[9]; };
    unsigned order; int cells[8], kept; struct pair pairs[4]; int (*pointer)(int, int);
    void show(unsigned);
    int mark(int number) { order = order * 31 + number; return IN; }
    int get(void) { return IN; }
    static inline __attribute__((always_inline)) int inlined(void) { return IN > 3 ? 5 : get(); }
    int two(int a, int b) { return a - 2 * b; }
    int three(int a, long b, double c) { return a - 2 * b + 3 * c; }
    int *cell(int at) { return cells + (at & 3); }
    struct pair pair(int a) { return (struct pair){a, IN}; }
    struct big big(int a) { return (struct big){{a, IN}}; }
    int mixed(struct pair a, int b, struct big c) { return a.a - a.b + 2 * b - c.a[0] + 3 * c.a[1]; }
    void see(unsigned result) {
      for (int i = 0; i < 8; i++) result = result * 7 + cells[i] + pairs[i / 2].b;
      show(result * 131 + order);
      order = 0, __builtin_memset(cells, 0, sizeof cells), __builtin_memset(pairs, 0, sizeof pairs);
    }
    #define BACKWARDS(a, b) (-(a) + (b))
";
const LEAVES: &[&str] = &["IN", "IN", "get()", "inlined()", "mark(#)", "mark(#)", "mark(#)", "3"];
/// Each `$` is an operand.
const FORMS: &[&str] = &[
    "($ + $)",
    "($ - $)",
    "(- $ + $)",
    "($ + - $)",
    "(- $ - $)",
    "-($ - $)",
    "($ * ($ & 3))",
    "(~$ + $)",
    "($ - ($ - $))",
    "(($ + 1) - ($ + 2))",
    "(1 - $ + $)",
    "($ / (($ & 3) + 1))",
    "(($ & 7) << ($ & 3))",
    "($ < $)",
    "($ >= $)",
    "($ == $)",
    "!($ > $)",
    "($ + 1 > $)",
    "($ & $)",
    "(~$ & $)",
    "($ | ~$)",
    "($ ^ $)",
    "($ && $)",
    "($ || $)",
    "($ & 1 ? $ : $)",
    "($, $)",
    "((void)$, 2)",
    "($ + 0)",
    "(int)((unsigned)$ - ((unsigned)$ - 1u - $))",
    "(int)(-(long long)$ + $)",
    "(char)($ - $)",
    "(int)(-(double) $ + $)",
    "(int)($ * 0.5f - $)",
    "two($, $)",
    "three($, $, $)",
    "pointer($, $)",
    "(*pointer)($, $)",
    "mixed(pair($), $, big($))",
    "(pair($).a - big($).a[1])",
    "BACKWARDS($, $)",
    "(($ & 3) + cell($) - cells)",
    "(int)(cell($) - cell($))",
    "((int[]){$, $})[$ & 1]",
    "({ int inner = $; inner - $; })",
    "({ int a = $, b, *p = &a; b = a + $; *p = 4; a - b; })",
    "({ int a = $; a++ + $; })",
    "({ struct pair p; struct big b; mixed(p = pair($), $, b = big($)) + p.b; })",
    "mixed(({ struct pair p = pair($); p.a = $; p; }), $, big($))",
];
const STATEMENTS: &[&str] = &[
    "see($);",
    "see($);",
    "cells[$ & 7] = $; see(0);",
    "cells[$ & 7] += $; see(0);",
    "*cell($) = two($, $); see(0);",
    "cell($)[$ & 3] = $; see(0);",
    "pairs[$ & 3] = pair($); see(0);",
    "if (- $ + $ > 0) see($); else see(1);",
    "{ struct pair both = {.b = $, .a = $}; see(both.a - both.b); }",
    "see(two((kept = $, kept), $));",
];

/// A form in which each operand is an expression of up to this depth.
fn fill(form: &str, depth: u32, rng: &mut SmallRng) -> String {
    let mut text = String::new();
    for letter in form.chars() {
        match letter {
            '#' => text += &rng.random_range(1..1000).to_string(),
            '$' => {
                let forms = if depth == 0 || rng.random_ratio(1, 4) { LEAVES } else { FORMS };
                text += &fill(forms.choose(rng).unwrap(), depth.saturating_sub(1), rng);
            }
            _ => text.push(letter),
        }
    }
    text
}

/// What gcc's build shows for each of this many statements, when it reads these values.
fn shown_by_gcc(text: &str, count: usize, values: &[i32], model: DataModel) -> Vec<u64> {
    let dir = scratch();
    let values = format!("{values:?}");
    let harness = format!(
        "int printf(const char *, ...); void show(unsigned hash) {{ printf(\"%u \", hash); }}
         int values[] = {{{}}}, next; int __VERIFIER_nondet_int(void) {{ return values[next++]; }}
         int main(void) {{ for (int i = 0; i < {count}; i++) next = 0, run(i); }}",
        values.trim_matches(['[', ']'])
    );
    let options = options(dir.path(), &format!("{text}\n{harness}"), model);
    let (mut gcc, binary) = (Command::new("gcc"), dir.path().join("plain"));
    gcc.args(["-w", if model == DataModel::Ilp32 { "-m32" } else { "-m64" }]);
    assert!(gcc.arg(&options.sources[0].path).arg("-o").arg(&binary).status().unwrap().success());
    let output = String::from_utf8(Command::new(binary).output().unwrap().stdout).unwrap();
    output.split_whitespace().map(|hash| hash.parse().unwrap()).collect()
}

/// The same for the events build.
fn shown_by_slalom(text: &str, count: usize, values: &[i32], model: DataModel) -> Vec<u64> {
    let text = format!(
        "{text}\nvoid show(unsigned hash) {{ if (hash == 77777) exit(1); }} int main(void) {{ run(IN); }}"
    );
    let unoptimised = |it: &mut Options| (it.data_model, it.time) = (model, Duration::ZERO);
    let built = Built::with(&text, &[Variant::Events], unoptimised).unwrap();
    let inputs = Vec::from_iter((0..count as i32).map(|index| [&[index], values].concat()));
    let runs = built.run_all(Variant::Events, &Vec::from_iter(inputs.iter().map(Vec::as_slice)));
    runs.iter().map(|ran| ran.events.last().unwrap().left).collect()
}

#[test]
fn generated_expressions_read_as_they_do_under_gcc() {
    let programs = std::env::var("SLALOM_PROGRAMS").map_or(4, |count| count.parse().unwrap());
    let mut wrong = Vec::new();
    for (seed, model) in (0..programs).zip(MODELS.into_iter().cycle()) {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let statements = Vec::from_iter((0..150).map(|_| {
            let (form, depth) = (STATEMENTS.choose(rng).unwrap(), rng.random_range(0..=3));
            fill(form, depth, rng)
        }));
        let cases = statements.iter().zip(0..).map(|(it, at)| format!("case {at}: {it} break;\n"));
        let text = format!(
            "{HELPERS}void run(int which) {{ pointer = two; switch (which) {{\n{}}} }}",
            String::from_iter(cases)
        );
        let values = Vec::from_iter((0..200).map(|_| rng.random_range(0..8)));
        let [gcc, slalom] = [shown_by_gcc, shown_by_slalom]
            .map(|shown| shown(&text, statements.len(), &values, model));
        wrong.extend((0..).zip(statements).filter(|&(at, _)| gcc[at] != slalom[at]).map(|it| it.1));
    }
    wrong.sort_by_key(String::len);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_general_rules_hold_for_real_code_and_where_gcc_fails() {
    let text = "int cells[4]; int two(int a, int b) { return a * 4 + b; }
                int main(void) { cells[IN] = IN; exit(two(IN, IN == 3 && IN == 2) + 16 * cells[1]); }";
    let only_clang = format!("{text}\nunsigned _BitInt(7) bits = __builtin_bitreverse8(1);");
    for (text, kind) in [(text, Kind::Program), (&only_clang, Kind::Task)] {
        let built = Built::with(text, &[Variant::REPLAY], |options| options.kind = kind).unwrap();
        assert_eq!(built.run(Variant::REPLAY, &[1, 2, 3, 2, 0]).termination, Exited(33));
    }
}

#[test]
fn real_code_keeps_the_order_of_calls_that_read_nothing() {
    let text =
        "int count; int next(void) { return ++count; } int two(int a, int b) { return a * 4 + b; }
                int main(void) { exit(two(next(), next()) + IN); }";
    for (kind, status) in [(Kind::Program, 6), (Kind::Task, 9)] {
        let built = Built::with(text, &[Variant::REPLAY], |options| options.kind = kind).unwrap();
        assert_eq!(built.run(Variant::REPLAY, &[0]).termination, Exited(status));
    }
}

#[test]
fn arguments_are_read_from_right_to_left() {
    let text = "int digits(int a, int k, int b, int c) { return a * 16 + b * 4 + c; } int get(void) { return IN; }
                int main(void) { exit(digits(IN + 0, 7, get(), digits(0, 7, IN, IN))); }";
    assert_endings(text, &[(&[1, 0, 2, 3], Exited(3 * 16 + 2 * 4 + 1))]);
}

#[test]
fn structure_arguments_survive_reordering() {
    let text = "struct pair { int a, b; }; struct big { int a[9]; }; int one(void) { return 1; }
                struct pair pair(int a) { return (struct pair){a, a}; } struct big big(int a) { return (struct big){{a}}; }
                int sum(int a, struct pair b, struct big c, struct pair d, int e) { return a + b.b + c.a[0] + d.a + e; }
                int main(void) { exit(sum(one(), pair(2), big(4), pair(8), one())); }";
    assert_endings(text, &[(&[], Exited(16))]);
}

#[test]
fn what_an_operand_sequences_stays_in_order() {
    let text = "int x = 1, y, g, *p; int set(void) { p = &g; return g = IN; }
                int two(int a, int b) { return a * 8 + b; }
                int main(void) { switch (IN) {
                  case 0: exit(two((y = IN + x, x = 40, y), IN));
                  case 1: exit(two(({ int t = set(); t + *p; }), IN));
                  case 2: exit(two((set() + 0, g), IN));
                  case 3: p = &g; exit(two(IN, (*p = IN, x = 3, x + g)));
                } }";
    let cases: [(&[i32], _); 4] =
        [(&[0, 1, 2], 25), (&[1, 1, 2], 33), (&[2, 1, 2], 17), (&[3, 1, 2], 20)];
    assert_endings(text, &cases.map(|(input, status)| (input, Exited(status))));
}
