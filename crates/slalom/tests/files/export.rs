//! `slalom export`: the C file is built by the command that it names, and run.

use std::process::{Command, Stdio};

use crate::support::{Desk, GATE, Printed, testcase};

#[track_caller]
pub fn shell(desk: &Desk, code: i32, script: &str) -> Printed {
    let mut command = Command::new("bash");
    command.args(["-ec", script]).stdin(Stdio::null());
    desk.expect(code, command.current_dir(desk.path("")).env("TMPDIR", desk.path("tmp")))
}

/// Exports the default folder, and gives the command that builds it with gcc.
#[track_caller]
fn export(desk: &Desk) -> String {
    let printed = desk.slalom(0, "export slalom-out").stdout;
    let command = printed.lines().nth(1).unwrap().trim();
    let (_, flags) = command.split_once(' ').unwrap();
    let flags = flags.replace("-Wno-everything -ftrivial-auto-var-init=pattern", "");
    format!("gcc {flags}")
}

/// Builds the tests and runs them.
#[track_caller]
fn run(desk: &Desk, code: i32, command: &str) -> Printed {
    shell(desk, code, &format!("{command}\nslalom-out/regression"))
}

pub fn assert_clean(desk: &Desk) {
    let flags = "-std=c99 -pedantic -Wall -Wextra -Werror -c -o /dev/null slalom-out/regression.c";
    shell(desk, 0, &format!("gcc -m64 {flags}; clang-19 -m32 {flags}"));
}

#[test]
fn every_kind_of_value_and_ending_is_replayed() {
    let source = r#"#include <stdlib.h>
#include <string.h>
int __VERIFIER_nondet_char(void), __VERIFIER_nondet_bool(void), lost(void);
unsigned long long __VERIFIER_nondet_ulonglong(void);
unsigned short __VERIFIER_nondet_port(void);
double __VERIFIER_nondet_double(void);
float __VERIFIER_nondet_float(void);
void __VERIFIER_assume(int), reach_error(void), never(void);
extern int table[];
int __VERIFIER_nondet_int(void) { return 40; }
void unused(void) { never(); }
static int first;
__attribute__((constructor)) static void start(void) { first = __VERIFIER_nondet_char(); }
int main(void) {
  __VERIFIER_assume(first != 1);
  if (first == 2) reach_error();
  if (first != -3) return lost() + table[5];
  double real = __VERIFIER_nondet_double(), zero = -0.0;
  if (!memcmp(&real, &zero, sizeof real)) return 1;
  if (real != (double)0.1) return 2;
  if (__VERIFIER_nondet_float() != 0x1p-149f) return 3;
  if (__VERIFIER_nondet_ulonglong() != 0xfffffffffffffffe) return 4;
  if (__VERIFIER_nondet_port() != 65000) exit(261);
  return __VERIFIER_nondet_int() + __VERIFIER_nondet_bool();
}
"#;
    for model in ["", "--m32"] {
        let desk = Desk::with(source);
        desk.write("seeds/a.xml", testcase(&["-3", "-0.0"]));
        desk.write("seeds/b.xml", testcase(&["-3", "0.1", "0x1p-149", "-2", "65000", "1"]));
        let summary = desk.search(&format!("--seeds seeds --sanitize none {model}"));
        let branches = &summary["coverage"]["branches"];
        assert_eq!(branches["covered"], branches["total"]);
        let command = export(&desk);
        run(&desk, 0, &command).has(&format!("{} passed, 0 failed\n", summary["tests"]));
        assert_clean(&desk);

        desk.write("p.c", source.replace("return 4;", "return 9;"));
        run(&desk, 1, &command.replacen("gcc", "clang-19", 1))
            .has("exited with status 9; when it was recorded, it exited with status 4")
            .has(" 1 failed");
    }
}

#[test]
fn bytes_and_names_stay_text() {
    let desk = Desk::with("");
    let bytes = b"??/\n*/\"\\\x001??=\xff\r".repeat(9);
    let list = bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(",");
    let name = "a*/*??/it's.c";
    desk.write(
        name,
        format!(
            "#include <stdlib.h>
#include <string.h>
static const unsigned char wanted[] = {{{list}}};
static int ready;
int main(void) {{ return 1; }}
int LLVMFuzzerInitialize(int *argc, char ***argv) {{ return ready = *argc, 0; }}
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {{
  if (size == sizeof wanted && !memcmp(data, wanted, size)) exit(6 + ready);
  return 0;
}}"
        ),
    );
    desk.write("seed", &bytes);
    desk.slalom(0, &format!("run {name} --seeds seed --sanitize none --max-executions 100"));
    desk.write("slalom-out/test-suite/%s\"??-\n.xml", testcase(&["1", "65"]));
    export(&desk);
    assert_clean(&desk);

    let text = desk.read("slalom-out/regression.c");
    run(&desk, 1, text.lines().nth(2).unwrap())
        .has("(exit at it's.c:8): exited with status 7")
        .has(" 1 failed");
    shell(&desk, 0, "slalom-out/regression --list").has("%s\"??-\n");
}

#[test]
fn a_program_with_its_own_main_gets_real_streams() {
    let desk = Desk::with(
        r#"#include <stdio.h>
#include <string.h>
int main(int argc, char **argv) {
  if (argc != 3 || strcmp(argv[2], "-x")) return 1;
  FILE *file = fopen(argv[1] + strlen("in="), "r");
  if (getc(file) != 'F') return 2;
  if (getchar() != 'S') return 3;
  fclose(fopen("litter", "w"));
  return 4;
}
"#,
    );
    for (stream, bytes) in [("argv", "-x"), ("file", "F"), ("stdin", "S")] {
        desk.write(&format!("seeds/{stream}/a"), bytes);
    }
    desk.search("--input argv,file,stdin --arg in=@@ --seeds seeds --sanitize none");
    let command = export(&desk);
    assert!(desk.read("slalom-out/regression.c").contains("EXITS, .code = 4"));
    run(&desk, 0, &command).has(" 0 failed");
    assert!(!desk.path("litter").exists());
}

#[test]
fn a_generated_harness_is_built_with_the_other_sources() {
    let desk = Desk::with(
        "#include <stdlib.h>
int limit(void);
int check(const char *text, int n) { if (text[0] == 'k' && n == limit()) exit(5); return 0; }
",
    );
    desk.write("more.c", "int main(void) { return 1; }\nint limit(void) { return LIMIT; }\n");
    desk.search("more.c -D LIMIT=3 --function check --sanitize none");
    let command = export(&desk);
    assert!(desk.read("slalom-out/regression.c").contains("EXPECT_EXIT(5)"));
    run(&desk, 0, &command).has(" 0 failed");
}

#[test]
fn a_project_is_linked_from_its_own_objects() {
    let desk = Desk::with(&GATE.replace("*(volatile int *)0", "3"));
    let compiler = env!("CARGO_BIN_EXE_slalom-cc");
    shell(&desk, 0, &format!("'{compiler}' -c p.c; '{compiler}' p.o -o tool"));
    desk.slalom(0, "run tool --sanitize none --max-executions 5000");
    run(&desk, 0, &format!("OBJECTS=p.o\n{}", export(&desk))).has("passed, 0 failed");
}

#[test]
fn findings_fail_until_they_are_fixed_or_known() {
    let source = "#include <stdlib.h>
int __VERIFIER_nondet_int(void);
int main(void) {
  int x = __VERIFIER_nondet_int();
  char *block = calloc(4, 1);
  if (x == 1) block[4] = 1;
  if (x == 2) return *(volatile int *)0;
  if (x == 3) for (;;);
  return 0;
}
";
    let desk = Desk::with(source);
    let summary = desk.search("--sanitize address --max-steps 100k");
    let findings = summary["findings"].as_array().unwrap();
    assert_eq!(findings.len(), 3);
    let command = export(&desk);
    run(&desk, 1, &command).has("(heap-buffer-overflow at p.c:6)").has("did not end in time");

    // Without the sanitizer, and with the counts of a test that dies.
    let plain = command.replace("-fsanitize=address", "--coverage");
    let ids = [6, 7].map(|line| {
        findings.iter().find(|one| one["line"] == line).unwrap()["id"].as_str().unwrap()
    });
    shell(&desk, 0, &format!("{plain}\nslalom-out/regression {}", ids[0]))
        .has("needs -fsanitize=address");
    shell(&desk, 1, &format!("rm slalom-out/*.gcda; slalom-out/regression {}", ids[1]));
    assert!(desk.path("slalom-out/regression-p.gcda").exists());

    let source = source.replace("for (;;)", "");
    desk.write("p.c", &source);
    desk.write("known", ids.join("\n"));
    desk.search("--force --sanitize address --known known");
    run(&desk, 0, &export(&desk)).has(" 0 failed").has("known ");

    desk.write("p.c", source.replace("[4]", "[3]").replace("*(volatile int *)0", "1"));
    run(&desk, 0, &command).has(" passed, 0 failed\n");
}

#[test]
fn mistakes_are_named_and_no_file_is_lost() {
    let desk = Desk::with(GATE);
    desk.slalom(2, "export slalom-out").has("is not an output folder");
    desk.search("--sanitize none");
    desk.slalom(2, "export slalom-out -o p.c").has("would overwrite");
    desk.slalom(2, "export slalom-out -o tests").has("ends in .c");
    desk.slalom(2, "export slalom-out -o missing/t.c").has("cannot write missing/t.c");
    for _ in 0..2 {
        desk.slalom(0, "export slalom-out -o t.c").has("-o t p.c t.c");
    }
    desk.write("t", "mine");
    desk.slalom(0, "export slalom-out -o t.c").has("-o t.test p.c t.c");

    let mut elsewhere = desk.command("export .");
    desk.expect(0, elsewhere.current_dir(desk.path("slalom-out"))).has("(cd ");
    desk.write("slalom-out/regression.c", "mine");
    desk.slalom(2, "export slalom-out").has("has been changed");
    desk.write("slalom-out/export-data.json", "{");
    desk.slalom(2, "export slalom-out").has("export-data.json cannot be read");
    assert_eq!([desk.read("p.c"), desk.read("slalom-out/regression.c")], [GATE, "mine"]);
}

#[test]
fn the_tests_write_only_under_tmpdir() {
    let desk = Desk::with(
        r#"#include <string.h>
#include <unistd.h>
int main(void) {
  char path[4096] = "";
  return readlink("/proc/self/fd/0", path, sizeof path - 1) > 0 && strstr(path, "/elsewhere/");
}
"#,
    );
    desk.search("--sanitize none");
    let command = export(&desk);
    // Only a test whose input is a file under TMPDIR now ends otherwise.
    run(&desk, 0, &command);
    shell(&desk, 1, "mkdir elsewhere; TMPDIR=elsewhere slalom-out/regression").has("1 failed");
    assert!(desk.names("elsewhere").is_empty());
}

#[test]
fn a_harness_gives_open_files_with_descriptors_whose_bytes_the_solver_sees() {
    let desk = Desk::with(
        "#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
static unsigned mix(unsigned x) { x ^= x >> 13; return x + (x << 7); }
static int is(unsigned x, unsigned key) { x = mix(x) ^ mix(key); return 1 - ((x | -x) >> 31); }
void load(FILE *first, FILE *second) {
  struct stat about;
  unsigned word;
  assert(!fstat(fileno(second), &about) && S_ISREG(about.st_mode));
  if (read(fileno(first), &word, 4) == 4 && is(word, 424242)) exit(7);
  if (about.st_size < 4) return;
  const unsigned *mapped = mmap(NULL, 4, PROT_READ, MAP_PRIVATE, fileno(second), 0);
  assert(mapped != MAP_FAILED && fread(&word, 4, 1, second) == 1 && word == *mapped);
  if (is(*mapped, 987654321)) exit(8);
}
",
    );
    desk.slalom(0, "run p.c --function load --sanitize address --max-executions 20000");
    assert_eq!(desk.summary()["findings"], serde_json::json!([]));
    let tests: String = desk.tests().into_iter().map(|(_, text)| text).collect();
    assert!(tests.contains("Ending: exit 7") && tests.contains("Ending: exit 8"), "{tests}");
    run(&desk, 0, &export(&desk)).has(" 0 failed");
}

#[test]
fn sleeping_moves_the_clock_of_an_exported_test() {
    let source = r#"#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/select.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
int __VERIFIER_nondet_int(void);
static volatile int done;
static void *work(void *unused) { sleep(100); done = 1; return unused; }
static long seconds(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec; }
int main(void) {
  if (__VERIFIER_nondet_int()) return 0;
  long start = seconds(), day = time(NULL);
  int ends[2], passed = !pipe(ends) + !sleep(1000);
  struct pollfd quiet = {ends[0], POLLIN, 0};
  passed += !poll(&quiet, 1, 1000000);
  fd_set set;
  FD_ZERO(&set);
  FD_SET(ends[0], &set);
  struct timeval wait = {1000, 0};
  passed += !select(ends[0] + 1, &set, NULL, NULL, &wait) + !FD_ISSET(ends[0], &set);
  sem_t never;
  sem_init(&never, 0, 0);
  struct timespec until = {time(NULL) + 1000, 0};
  passed += sem_timedwait(&never, &until) && errno == ETIMEDOUT;
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  passed += !sleep(1000) + done + !pthread_join(thread, NULL);
  gettimeofday(&wait, NULL);
  return passed + (seconds() - start + 50) / 100 + (wait.tv_sec - day + 50) / 100;
}
"#;
    for model in ["", "--m32"] {
        let desk = Desk::with(source);
        desk.slalom(0, &format!("run p.c --sanitize none --max-executions 50 {model}"));
        assert!(desk.tests().iter().any(|(_, text)| text.contains("Ending: exit 109")));
        let command = export(&desk);
        run(&desk, 0, &command).has(" 0 failed");
        run(&desk, 0, &format!("{command} -fsanitize=address")).has(" 0 failed");
        if model.is_empty() {
            let with_memory = command.replacen("gcc", "clang-19 -fsanitize=memory", 1);
            run(&desk, 0, &with_memory).has(" 0 failed");
        }
    }
}
