//! Exported unit tests: their surroundings, what they assert, and the mistakes that they catch.

use std::process::Command;
use std::{env, fs};

use crate::sequences::{boxed, findings};
use crate::support::{Desk, Printed, in_repository, lacks};

const FAN: &str = "run p.c --api fan.h --max-executions 20000";

/// A desk with the firmware guide's module.
fn fan() -> Desk {
    let read = |name: &str| fs::read_to_string(in_repository("examples/fan").join(name)).unwrap();
    let desk = Desk::with(&read("fan.c"));
    for name in ["fan.h", "board.h"] {
        desk.write(name, read(name));
    }
    desk
}

#[track_caller]
fn change(desk: &Desk, from: &str, to: &str) {
    let source = desk.read("p.c");
    assert!(source.contains(from), "{from}");
    desk.write("p.c", source.replacen(from, to, 1));
}

/// Exports the tests, and gives the command that builds and runs them.
#[track_caller]
fn export(desk: &Desk, flags: &str) -> String {
    let printed = desk.slalom(0, &format!("export {flags}")).stdout;
    printed.lines().skip(1).take(2).collect::<Vec<_>>().join(" &&")
}

/// The exported tests, without what runs them.
fn tests(desk: &Desk) -> String {
    let text = desk.read("slalom-out/regression.c");
    let (start, end) = (text.find("\nUNIT_TEST(").unwrap(), text.find("---- Running").unwrap());
    text[start..end].to_owned()
}

/// Runs a `command` with a mistake in the source, which it must catch.
#[track_caller]
fn catches(desk: &Desk, command: &str, from: &str, to: &str) -> Option<Printed> {
    let source = desk.read("p.c");
    change(desk, from, to);
    let printed = boxed(desk, command, 1);
    desk.write("p.c", source);
    printed
}

#[test]
fn a_firmware_module_gets_tests_that_catch_its_mistakes() {
    let desk = fan();
    desk.slalom(0, FAN).has("16 of 16 branches").has("43 of 43 mutants");
    export(&desk, "-o tests.c");
    let command = "cc -I. -Wall -Wextra -Werror tests.c p.c -lm && ./a.out";
    boxed(&desk, command, 0);
    for (from, to, message) in [
        ("degrees >= fan_limit", "degrees > fan_limit", "fan_update() is 0, expected 1"),
        ("degrees + 5 <", "degrees + 4 <", "fan_update() is 0, expected 1"),
        ("? 200 :", "? 201 :", "FAN_DUTY is 201, expected 200"),
        ("raise(ALARM_STALL)", "raise(ALARM_HOT)", "cause of alarm_raise is 0, expected 1"),
        ("degrees > 95", "degrees > 94", "alarm_raise is called, expected nothing more"),
        ("alarm_raise(ALARM_STALL);", "", "nothing more is called, expected alarm_raise"),
    ] {
        catches(&desk, command, from, to).inspect(|it| _ = it.has("tests.c:").has(message));
    }
}

#[test]
fn each_framework_runs_the_tests() {
    let desk = fan();
    desk.slalom(0, FAN);
    let unity = format!("{}/unity.c", env::var("UNITY").unwrap_or_default());
    for (format, file, passed, failed) in [
        ("unity", &*unity, " 0 Failures", "FAIL: Expected 200 Was 201"),
        ("cmocka", "/usr/include/cmocka.h", "PASSED", "0xc9 != 0xc8"),
        ("gtest", "/usr/include/gtest/gtest.h", "PASSED", "Which is: 201"),
    ] {
        if !lacks(format, Command::new("ls").arg(file)) {
            let command = export(&desk, &format!("--format {format}")) + " 2>&1";
            boxed(&desk, &command, 0).inspect(|it| _ = it.has(passed));
            catches(&desk, &command, "? 200 :", "? 201 :").inspect(|it| _ = it.has(failed));
        }
    }
}

#[test]
fn a_resumed_run_changes_only_the_values_that_changed() {
    let desk = fan();
    desk.slalom(0, FAN);
    export(&desk, "");
    let before = tests(&desk);
    change(&desk, "? 200 :", "? 201 :");
    desk.slalom(0, &format!("{FAN} --resume --seed 5"));
    export(&desk, "");
    assert!(before.contains("0xc8"));
    assert_eq!(tests(&desk), before.replace("0xc8", "0xc9"));
}

#[test]
fn survivors_are_listed_at_their_lines() {
    let desk = Desk::with("int most(int a, int b) {\n  if (a > b) return a;\n  return b;\n}");
    let mutants = &desk.search("")["unit_tests"]["mutants"];
    let survivors = mutants["survivors"].as_array().unwrap();
    assert_eq!(survivors.len(), 1, "{mutants:#}");
    assert_eq!(survivors[0]["line"], 2);
    let change = survivors[0]["change"].as_str().unwrap();
    assert!(change.contains(">="), "{change}");
    desk.slalom(0, "report slalom-out");
    assert!(desk.read("slalom-out/report.html").contains("\"survivors\":[[["));
}

#[test]
fn what_is_not_stable_is_not_asserted() {
    let desk = Desk::with(
        "#include <stdint.h>
        #include <stdlib.h>
        #include <time.h>
        #include <unistd.h>
        struct pair { char tag; long value; int unset; };
        long now(void) { return time(0); }
        int process(void) { return getpid(); }
        uintptr_t address(void) { static int own; return (uintptr_t)&own; }
        struct pair make(char tag) { struct pair it; it.tag = tag; it.value = 42; return it; }
        int compiler(void) { return __GNUC__; }
        int level(void) {
        #ifdef __OPTIMIZE__
          return 2;
        #endif
          return 0;
        }",
    );
    desk.search("");
    let command = export(&desk, "");
    let text = tests(&desk);
    assert!(text.contains(".value, 42)"), "{text}");
    for unstable in ["(now", "(process", "(address", ".unset", "(compiler", "(level"] {
        assert!(!text.contains(unstable), "{unstable} in {text}");
    }
    boxed(&desk, &command.replacen("cc ", "clang-19 -O2 ", 1), 0);
}

#[test]
fn a_register_is_mapped_and_a_wild_pointer_is_not() {
    let desk = Desk::with(
        "struct port { volatile unsigned status, data; };
        #define PORT ((struct port *)0x40011000)
        void put(unsigned char byte) { while (!(PORT->status & 0x80)) {} PORT->data = byte; }
        int wild(int n) { return n == 77 ? *(int *)0x50000000 : 0; }
        int null(int n) { return n == 78 ? *(volatile int *)0 : 0; }",
    );
    desk.search("--m32");
    let found = findings(&desk);
    let functions: Vec<_> = found.iter().filter_map(|it| it.rsplit(' ').next()).collect();
    assert!(matches!(functions[..], ["null", "wild"] | ["wild", "null"]), "{found:?}");
    let command = export(&desk, "") + " | grep 'PORT_data is'; exit $((!$?))";
    catches(&desk, &command, "data = byte", "data = byte + 1");
}

#[test]
fn failed_allocations_reach_error_paths_and_their_leaks() {
    let desk = Desk::with(
        "#include <stdlib.h>
        struct box { char *bytes; };
        struct box *box_new(void) {
          struct box *box = malloc(sizeof *box);
          if (!box) return NULL;
          if (!(box->bytes = calloc(4, 1))) return NULL;
          return box;
        }
        void box_free(struct box *box) { free(box->bytes); free(box); }",
    );
    assert_eq!(desk.search("")["coverage"]["branches"]["covered"], 2);
    assert_eq!(desk.search("--fail-allocations --force")["coverage"]["branches"]["covered"], 4);
    assert_eq!(findings(&desk), ["memory-leak in box_new"]);

    change(&desk, "1))) return NULL", "1))) return free(box), NULL");
    desk.search("--fail-allocations --resume");
    let command = export(&desk, "");
    assert!(tests(&desk).contains("FAIL_ALLOCATION(2);"), "{}", tests(&desk));
    boxed(&desk, &command, 0);
    catches(&desk, &command, "if (!box) return NULL;", "");
}

#[test]
fn a_single_call_checks_what_it_writes_and_its_callback_answers() {
    let desk = Desk::with(
        "static int apply(int (*step)(int), int n, int *twice) {
          *twice = n > 1000 || n < 0 ? 0 : 2 * n;
          return step(n) == 9 ? 5 : 6;
        }",
    );
    desk.search("--function apply");
    let command = export(&desk, "");
    boxed(&desk, &command, 0);
    for (from, to) in [("2 * n", "3 * n"), ("> 1000", ">= 1000"), ("== 9", "== 8")] {
        catches(&desk, &command, from, to);
    }
}

#[test]
fn a_main_is_checked_by_its_stable_output() {
    let desk = Desk::with(
        r#"#include <stdio.h>
        #include <unistd.h>
        int main(void) {
          if (getchar() == 'p') printf("%d\n", getpid());
          else puts("hello");
        }"#,
    );
    desk.search("--input stdin");
    let command = export(&desk, "");
    boxed(&desk, &command, 0);
    catches(&desk, &command, "hello", "hallo").inspect(|it| _ = it.has("hello").has(" 1 failed"));
}

#[test]
fn callbacks_and_gains_that_the_caller_sets_are_searched() {
    let desk = Desk::with(
        r#"#include "p.h"
        int probe_init(struct probe *probe) {
          probe->id = 0;
          return probe->read(0xd0, &probe->id, 1, probe->bus) ? -1 : 0;
        }
        float probe_level(const struct probe *probe) { return probe->gain * probe->id; }"#,
    );
    desk.write(
        "p.h",
        "typedef int (*reader)(int address, unsigned char *data, unsigned length, void *bus);
        struct probe { reader read; void *bus; float gain; unsigned char id; };
        int probe_init(struct probe *probe);
        float probe_level(const struct probe *probe);",
    );
    desk.search("--api p.h");
    assert_eq!(findings(&desk), [""; 0]);
    let command = export(&desk, "");
    boxed(&desk, &command, 0);
    catches(&desk, &command, "0xd0", "0xd1").inspect(|it| _ = it.has("address of probe_read_stub"));
    catches(&desk, &command, "probe->gain * probe->id", "0");
}

#[test]
fn stubs_exchange_buffers_and_fill_structs_that_no_header_has() {
    let desk = Desk::with(
        "struct clock { unsigned char hour, minute; };
        void clock_get(struct clock *now); void spi_transfer(unsigned char *bytes, unsigned char count);
        extern volatile int is_ready;
        int poll(void) {
          struct clock now;
          unsigned char bytes[2] = {0x80};
          if (!is_ready) return -1;
          is_ready = 0, clock_get(&now), spi_transfer(bytes, 2);
          return now.minute + bytes[1];
        }",
    );
    desk.write("p.h", "int poll(void);");
    desk.search("--api p.h");
    export(&desk, "-o tests.c");
    let command = "cc -I. -Wall -Wextra -Werror tests.c p.c && ./a.out";
    boxed(&desk, command, 0);
    for (from, to) in
        [("now.minute +", "0 +"), ("0x80", "0x81"), ("+ bytes[1]", ""), ("= 0,", "= 1,")]
    {
        catches(&desk, command, from, to);
    }
}

#[test]
fn a_source_that_is_included_and_linked_too_keeps_one_state() {
    let desk = Desk::with(
        "static int level;
        void level_set(int new) { level = new & 7; }
        static int is_full(void) { return level == 5 ? 1 : 0; }
        int level_check(void) { return is_full(); }",
    );
    desk.search("--function is_full");
    export(&desk, "-o tests.c");
    assert!(desk.read("tests.c").contains("CHECK_EQUAL(is_full(), 1);"));
    boxed(&desk, "cc -I. tests.c p.c -lm && ./a.out && cc -I. tests.c && ./a.out", 0);
}

#[test]
fn a_failure_at_the_memory_limit_is_not_pinned() {
    let desk = Desk::with(
        "#include <stdlib.h>
        int reserve(int is_large) {
          void *volatile block = malloc(is_large ? 1ul << 32 : 1);
          return block ? free(block), 0 : -1;
        }",
    );
    assert_eq!(desk.search("--max-memory 64M")["coverage"]["branches"]["covered"], 4);
    export(&desk, "");
    let text = tests(&desk);
    assert!(text.contains("/* is_large */ 0), 0)") && !text.contains("-1"), "{text}");
}
