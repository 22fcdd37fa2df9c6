//! Each kind of exported finding fails until it is fixed, and no other test fails for nothing.

use crate::export::{assert_clean, shell};
use crate::support::{Desk, Printed};

/// Searches from one seed for each letter, and gives the commands that `export` prints.
fn export(desk: &Desk, letters: &str, flags: &str) -> String {
    letters.chars().for_each(|letter| desk.write(&format!("seeds/{letter}"), letter.to_string()));
    desk.slalom(0, &format!("run p.c --seeds seeds --max-executions 300 {flags}"));
    desk.slalom(0, "export").stdout.split_once('\n').unwrap().1.to_owned()
}

/// Checks that the lines with `BUG` are the findings, that each fails, and that all is well once
/// each only adds 0 to a null pointer.
#[track_caller]
fn fails_until_fixed(source: &str, letters: &str, flags: &str) -> Printed {
    let desk = Desk::with(source);
    let commands = export(&desk, letters, flags);
    assert_clean(&desk);
    let (printed, summary) = (shell(&desk, 1, &commands), desk.summary());
    let findings = summary["findings"].as_array().unwrap();
    assert_eq!(findings.len(), source.matches("BUG").count(), "{findings:#?}");
    let has_each = |printed: &Printed, verdict: &str| {
        for finding in findings {
            printed.has(&format!("{verdict:5} {}", finding["id"].as_str().unwrap()));
        }
    };
    has_each(&printed, "FAIL");
    let harmless = "{ char *volatile null = 0; null = null + 0; }";
    let fixed = source.lines().map(|line| if line.contains("BUG") { harmless } else { line });
    desk.write("p.c", Vec::from_iter(fixed).join("\n"));
    has_each(&shell(&desk, 0, &commands), "ok");
    printed
}

#[test]
fn what_a_fuzzer_entry_must_not_do() {
    let source = "#include <stdlib.h>\n#include <unistd.h>
char *none;\nint zero, one = 1;
int LLVMFuzzerInitialize(int *argc, char ***argv) { return !malloc(9); }
int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  if (size != 1) return 0;
  if (*data == 'l') { char *lost = malloc(5); *lost = 1; } /* BUG */
  if (*data == 'e') exit(0); /* BUG */
  if (*data == 'q') _exit(3); /* BUG */
  if (*data == 'w') *(char *)data = 0; /* BUG */
  if (*data == 'h') free(malloc(2ul << 30)); /* BUG */
  if (*data == 'u') zero = (one << 31) & 1; /* BUG */
  if (*data == 'n') none = none + one, none = 0; /* BUG */
  return 0;
}";
    fails_until_fixed(source, "leqwhunx", "").has("has changed its input");
}

#[test]
fn crashes_that_the_status_does_not_show() {
    let source = "#include <setjmp.h>\n#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>
#include <sys/wait.h>\n#include <unistd.h>
static sigjmp_buf back;
static void leave(int number) { _exit(number); }
static void hush(int number) { _exit(0); }
static void carry_on(int number) {}
static void jump(int number) { siglongjmp(back, 1); }
int main(void) {
  signal(SIGTRAP, carry_on), raise(SIGTRAP);
  signal(SIGSEGV, leave), signal(SIGABRT, hush), signal(SIGILL, jump);
  if (!sigsetjmp(back, 1)) raise(SIGILL);
  int c = getchar();
  if (c == 's') *(volatile int *)8 = c; /* BUG */
  if (c == 'a') abort(); /* BUG */
  if (c == 'c' && !fork()) signal(SIGABRT, SIG_DFL), abort(); /* BUG */
  if (c == 'p') raise(SIGPIPE); /* BUG */
  if (c == 'k') raise(SIGKILL); /* BUG */
  wait(NULL);
  return 0;
}";
    fails_until_fixed(source, "sacpkx", "--input stdin --sanitize none")
        .has("exited with status 11, after a crash with signal 11");
}

#[test]
fn a_leak_is_no_block_that_a_caller_of_exit_still_has() {
    let source = "#include <stdio.h>\n#include <stdlib.h>
int main(void) {
  char *kept = malloc(3), *other = 0;
  int c = getchar();
  if (c == 'r') other = malloc(4); /* BUG */
  if (c == 'e') other = malloc(5), other = 0; /* BUG */
  if (c == 'e') exit(0);
  free(kept);
  return 0;
}";
    fails_until_fixed(source, "rex", "--input stdin --sanitize leak");
}

#[test]
fn allocation_without_end_fails_even_if_the_program_copes_without_memory() {
    let source = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>
int main(void) {
  int c = getchar();
  if (c == 'o') for (char *p; (p = malloc(1 << 20));) memset(p, 1, 1 << 20); /* BUG */
  return 0;
}";
    fails_until_fixed(source, "ox", "--input stdin --sanitize none --max-memory 64M")
        .has("used up its 64 MiB");
}

#[test]
fn an_uninitialised_value_gets_a_binary_of_its_own() {
    let source = "#include <stdio.h>
int main(void) {
  int unset, c = getchar();
  if (c == 'm' && unset == 12345) puts(\"!\"); /* BUG */
  return 0;
}";
    fails_until_fixed(source, "mx", "--input stdin --sanitize memory")
        .has("needs clang and -fsanitize=memory");
}

#[test]
fn each_test_has_the_users_files_and_changes_none() {
    let desk = Desk::with("");
    let lock = desk.path("made");
    desk.write(
        "p.c",
        r#"#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
int main(void) {
  FILE *table = fopen("data/../data/table", "r+");
  if (!table || getc(table) != 'T') return 1;
  rewind(table), putc('X', table), fclose(table);
  if (open(LOCK, O_WRONLY | O_CREAT | O_EXCL, 0600) < 0) return 3;
  int count = 0;
  for (DIR *folder = opendir("listed"); readdir(folder);) count++;
  if (getchar() == 'x') return 10;
  return 20 + count;
}
"#
        .replace("LOCK", &format!("{lock:?}")),
    );
    for name in ["data/table", "listed/a", "listed/b"] {
        desk.write(name, "T");
    }
    let commands = export(&desk, "xy", "--input stdin --sanitize none");
    assert!(desk.read("slalom-out/regression.c").contains("EXITS, .code = 24"));
    shell(&desk, 0, &commands).has("2 passed, 0 failed");
    assert_eq!(desk.read("data/table"), "T");
    assert!(!lock.exists());
}

#[test]
fn no_path_lets_a_test_change_a_real_file() {
    let source = r#"#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
static int first(const char *path) { FILE *file = fopen(path, "r"); return file ? getc(file) : -1; }
int main(void) {
  if (getchar() == 'x') return 0;
  if (getenv("PWD")) return 1;
  if (remove(HERE "/gone") || !access(HERE "/gone", F_OK) || !access("gone", F_OK)) return 2;
  if (write(open(HERE "/data/kept", O_WRONLY), "N", 1) != 1 || first("data/kept") != 'N') return 3;
  if (symlink(HERE "/linked", "link") || truncate("link", 0) || first(HERE "/linked") != EOF) return 4;
  if (mkdir(HERE "/new", 0777) || creat(HERE "/new/file", 0600) < 0 || access("new/file", F_OK)) return 5;
  if (!unlink(ELSEWHERE) || errno != EACCES || open(ELSEWHERE, O_WRONLY | O_TRUNC) >= 0) return 6;
  if (!rmdir("full") || rename("tree", "moved") || first("moved/deep/leaf") != 'T') return 7;
  if (chown("owned", getuid(), getgid()) || chmod(HERE "/owned", 0400)) return 8;
  alarm(1000);
  sleep(100);
  return 42;
}
"#;
    // The build folder is neither the user's nor a temporary one, unless the project is in /tmp.
    let elsewhere = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    std::fs::write(&elsewhere, "T").unwrap();
    let is_temporary = elsewhere.path().starts_with("/tmp");
    let source = source.lines().filter(|line| !(is_temporary && line.contains("ELSEWHERE")));
    let source =
        Vec::from_iter(source).join("\n").replace("ELSEWHERE", &format!("{:?}", elsewhere.path()));
    for model in ["", "--m32"] {
        let desk = Desk::with("");
        let here = desk.path("").canonicalize().unwrap();
        desk.write("p.c", source.replace("HERE", &format!("{here:?}")));
        let files = ["gone", "data/kept", "linked", "full/entry", "tree/deep/leaf", "owned"];
        files.iter().for_each(|name| desk.write(name, "T"));
        let commands = export(&desk, "xy", &format!("--input stdin --sanitize none {model}"));
        assert!(desk.read("slalom-out/regression.c").contains("EXITS, .code = 42"));
        shell(&desk, 0, &commands).has(" 0 failed");
        assert!(files.iter().all(|name| desk.read(name) == "T") && !desk.path("new").exists());
        assert!(!desk.path("owned").metadata().unwrap().permissions().readonly());
        assert_eq!(std::fs::read_to_string(&elsewhere).unwrap(), "T");
    }
}
