//! What sequences make of a library's objects, and whose fault they take a failure for.

use crate::sequences::{findings, run_export};
use crate::support::Desk;

const RUN: &str = "run p.c --api kinds.h --max-executions 30000 --force --fail-on-finding";

fn kinds() -> Desk {
    let desk = Desk::with(include_str!("kinds.c"));
    desk.write("kinds.h", include_str!("kinds.h"));
    desk
}

#[test]
fn a_correct_library_has_no_findings_and_its_tests_build() {
    let desk = kinds();
    let said = desk.slalom(0, RUN);
    said.has("count_names(names): size count * 5").has("pairs_length(pairs): size count * 2");
    said.has("name_length(name): note that it must come from the library");
    let never = &desk.summary()["functions"]["never_succeeded"];
    let reason = never.as_array().unwrap().iter().find(|it| it["name"] == "sum_of").unwrap();
    assert!(reason["reason"].as_str().unwrap().contains("variable arguments"), "{never}");
    if let Some(said) = run_export(&desk, "gcc -Wall -Werror", 0) {
        said.has(", 0 failed");
        for call in ["SUM_DOUBLE", "text_length(", "store_count(", "context.next_in = "] {
            assert!(desk.read("tests.c").contains(call), "no {call} in\n{}", desk.read("tests.c"));
        }
    }
}

#[test]
fn repairs_leave_the_librarys_own_faults() {
    let desk = kinds();
    let source = include_str!("kinds.c")
        .replace(
            "&& !byte) continue;",
            "&& !byte) continue;\nif (byte == '\\\\') byte = *context->next_in;",
        )
        .replace("  *block = length;", "  if (*start == '!') return NULL;\n  *block = length;")
        .replace(
            "{ return *handle->count; }",
            "{ int n = *handle->count; free(handle->count); return n; }",
        );
    desk.write("p.c", source);
    desk.slalom(1, &RUN.replace("30000", "60000"));
    let found = findings(&desk);
    for bug in [
        "heap-buffer-overflow in sum_run",
        "memory-leak in text_new",
        "use-after-free in store_count",
    ] {
        assert!(found.iter().any(|it| it == bug), "no {bug} in {found:?}");
    }
}

#[test]
fn what_one_call_writes_is_read_by_another() {
    let desk = Desk::with(include_str!("volume.c"));
    desk.slalom(1, "run p.c --max-executions 30000 --fail-on-finding");
    assert_eq!(
        findings(&desk),
        ["integer-divide-by-zero in archive_read", "memory-leak in volume_check"]
    );
    if let Some(said) = run_export(&desk, "gcc -Wall -Werror", 0) {
        said.has(", 0 failed").has("2 skipped");
    }
}

#[test]
fn an_assertion_that_is_compiled_out_is_still_a_precondition() {
    let source = "#define NDEBUG
        #include <assert.h>
        #include <stdlib.h>
        struct job { int phase; };
        struct job *job_new(void) { return calloc(1, sizeof(struct job)); }
        void job_free(struct job *job) { free(job); }
        int job_weight(struct job *job) {
          static const int weights[] = {1, 2};
          assert(job->phase >= 1 && job->phase <= 2);
          return weights[job->phase - 1];
        }";
    let (desk, run) =
        (Desk::with(source), "run p.c --max-executions 2000 --force --fail-on-finding");
    desk.slalom(0, run).has("job_weight: note that it asserts `job->phase>=1&&job->phase<=2`");
    desk.write("p.c", source.replace("assert(job->phase >= 1 && job->phase <= 2);", ""));
    desk.slalom(1, run);
}

#[test]
fn an_assumption_at_the_start_is_a_precondition() {
    let desk = Desk::with(
        "#define ASSUME(x) (!(x) ? (__builtin_unreachable(), (void)0) : (void)0)
int half(unsigned char even) { ASSUME(even % 2 == 0); return even / 2; }",
    );
    desk.slalom(0, "run p.c --max-executions 3000 --fail-on-finding")
        .has("half: note that it has an assumption at line 2 of half");
}
