//! What a program gets from the sandbox, and what the user hears of it.

use std::fs;
use std::process::Command;

use crate::assert_finds;
use crate::support::Desk;

#[test]
fn files_in_tmp_and_in_the_users_folder_work_and_the_real_ones_do_not_change() {
    let desk = Desk::with(include_str!("programs/files.c"));
    desk.write("data/key", "quince\n");
    desk.write("notes", "mine");
    let spool = tempfile::NamedTempFile::new_in("/tmp").unwrap();
    fs::write(&spool, "another's").unwrap();
    let name = spool.path().display();

    let flags = format!("--sanitize none --max-executions 2000 -DSPOOL=\"{name}\"");
    assert_finds(&desk, &[], &flags, &[("SIGILL", "unlock")]).has("\"quince\"");
    assert_eq!(fs::read_to_string(&spool).unwrap(), "another's");
    assert!(!fs::exists(format!("{name}.new")).unwrap());
    assert_eq!([desk.read("data/key"), desk.read("notes")], ["quince\n", "mine"]);
    assert!(!desk.path("log").exists());
}

#[test]
fn a_refused_call_and_a_loaded_library_are_named_once() {
    let desk = Desk::with(
        "#include <dlfcn.h>\n#include <sys/socket.h>
         int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {
           if (size % 2) return socket(AF_INET, SOCK_STREAM, 0) < 0;
           return dlopen(\"./plugin.so\", RTLD_NOW) == 0;
         }",
    );
    desk.write("plugin.c", "int version = 1;\n");
    let mut clang = Command::new("clang-19");
    desk.expect(0, clang.args(["-shared", "plugin.c", "-oplugin.so"]).current_dir(desk.path("")));
    let printed = assert_finds(&desk, &["a", "ab"], "--sanitize none --max-executions 50", &[]);
    printed.has("the sandbox refused").has("was not searched");
    for name in ["socket", "plugin.so (loaded by dlopen)"] {
        assert_eq!(printed.stderr.matches(name).count(), 1, "{}", printed.stderr);
    }
}

#[test]
fn memory_is_capped_for_all_processes_together_and_space_for_all_files() {
    let desk = Desk::with(include_str!("programs/greedy.c"));
    desk.write("inputs/modest", "1 1 50");
    desk.write("inputs/processes", "6 0 20000");
    desk.write("inputs/files", "0 40 20000");
    let flags = "--input stdin --sanitize none --max-memory 32M --run-timeout 60s";
    desk.slalom(0, &format!("replay p.c inputs {flags}"))
        .has("modest: returned from main")
        .has("processes: hit the limit on memory")
        .has("files: hit the limit on scratch files");
}

#[test]
fn the_input_is_a_regular_file_and_a_mode_can_be_set() {
    let desk = Desk::with(
        "#include <assert.h>
         #include <fcntl.h>
         #include <sys/stat.h>
         int main(int argc, char **argv) {
           struct stat status;
           assert(!lstat(argv[1], &status) && S_ISREG(status.st_mode));
           assert(open(argv[1], O_RDONLY | O_NOFOLLOW) >= 0);
           assert(!fchmod(creat(\"copy\", 0600), status.st_mode) && !chmod(\"copy\", 0644));
           assert(!chmod(\"p.c\", 0) && chmod(\"missing\", 0644));
         }",
    );
    let permissions = || std::fs::metadata(desk.path("p.c")).unwrap().permissions();
    let before = permissions();
    for model in ["", "--m32"] {
        let flags = format!("--input file --sanitize none --max-executions 20 {model}");
        assert_finds(&desk, &[], &flags, &[]);
    }
    assert_eq!(permissions(), before);
}

#[test]
fn the_program_and_those_that_it_starts_share_one_view_of_the_files() {
    let desk = Desk::with(include_str!("programs/view.c"));
    let files = [("data", "one"), ("old", "two"), ("tree/leaf", "three")];
    files.iter().for_each(|(name, text)| desk.write(name, text));
    let state = || {
        files.map(|(name, _)| {
            let about = fs::metadata(desk.path(name)).unwrap();
            (desk.read(name), about.permissions(), about.modified().unwrap())
        })
    };
    let before = state();
    for build in ["", "--m32 --sanitize none"] {
        let flags = format!("--input stdin --max-executions 4 --run-timeout 60s {build}");
        let printed = assert_finds(&desk, &["!"], &flags, &[("abort", "all_went_well")]);
        assert!(!printed.stderr.contains("no finding"), "{}", printed.stderr);
    }
    assert_eq!(state(), before);
    assert!(!desk.path("new").exists() && !fs::exists("/tmp/slalom-view-note").unwrap());
}

#[test]
fn a_crash_after_the_program_has_started_itself_again_is_a_finding() {
    let desk = Desk::with(
        r#"#include <stdio.h>
         #include <stdlib.h>
         #include <unistd.h>
         static void in_place(void) { abort(); }
         static void in_child(void) { __builtin_trap(); }
         static void after_tool(void) { abort(); }
         int main(int argc, char **argv) {
           char command[99];
           if (argc > 1 && *argv[1] == 'p') in_place();
           if (argc > 1) in_child();
           switch (getchar()) {
             case 'p': execl("/proc/self/exe", argv[0], "p", NULL); break;
             case 'c': sprintf(command, "%s c", argv[0]), system(command); break;
             case 't': if (system("false")) after_tool();
           }
         }"#,
    );
    let expected = [("abort", "in_place"), ("SIGILL", "in_child"), ("abort", "after_tool")];
    for build in ["", "--m32 --sanitize none"] {
        let flags = format!("--input stdin --max-executions 20 {build}");
        assert_finds(&desk, &["p", "c", "t"], &flags, &expected);
    }
}

#[test]
fn a_signal_does_not_make_fork_fail() {
    let desk = Desk::with(
        "#include <assert.h>\n#include <signal.h>\n#include <sys/time.h>\n#include <unistd.h>
         static void tick(int number) {}
         int main(void) {
           sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, 0);
           signal(SIGCHLD, SIG_IGN);
           for (int i = 0; i < 100; i++) {
             setitimer(ITIMER_REAL, &(struct itimerval){{0}, {0, 1 + i % 20}}, 0);
             int child = fork();
             if (!child) _exit(0);
             assert(child > 0);
           }
         }",
    );
    desk.write("inputs/empty", "");
    let flags = "--input stdin --sanitize none --run-timeout 60s";
    desk.slalom(0, &format!("replay p.c inputs {flags}")).has("empty: returned from main");
}

#[test]
fn giving_up_because_of_the_sandbox_is_named_and_is_no_finding() {
    let desk = Desk::with(
        "#include <assert.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>
         static void later(void) { for (int i = 0; i < 9; i++) assert(i < 8); }
         int main(void) {
           switch (getchar()) {
             case 's': if (setsid() < 0) abort(); break;
             case 'x': assert(!system(\"./static\")); break;
             case 'c': assert(!system(\"setsid true\")); break;
             case 'l': setsid(), later();
           }
         }",
    );
    desk.write("static.c", "#include <unistd.h>\nint main(void) { return access(\"p.c\", 0); }");
    let mut clang = Command::new("clang-19");
    desk.expect(0, clang.args(["-static", "static.c", "-ostatic"]).current_dir(desk.path("")));
    let flags = "--input stdin --max-executions 20";
    assert_finds(&desk, &["s", "x", "c", "l"], flags, &[("assertion", "later")])
        .has("the cause: a child that the sandbox hindered, a refused setsid")
        .has("do not see your folder or /tmp: ./static");
}

#[test]
fn a_child_that_succeeds_and_a_missing_terminal_excuse_nothing() {
    let desk = Desk::with(
        "#include <assert.h>\n#include <stdio.h>\n#include <stdlib.h>
         static void shell(void) { assert(!system(\"bash -c 'exit 1'\")); }
         static void helper(void) { assert(system(\"./static\")); }
         static void terminal(void) { assert(fopen(\"/dev/tty\", \"r\")); }
         int main(void) {
           switch (getchar()) { case 's': shell(); break; case 'h': helper(); break; case 't': terminal(); }
         }",
    );
    desk.write("static.c", "int main(void) { return 0; }");
    let mut clang = Command::new("clang-19");
    desk.expect(0, clang.args(["-static", "static.c", "-ostatic"]).current_dir(desk.path("")));
    let expected = ["helper", "shell", "terminal"].map(|function| ("assertion", function));
    assert_finds(&desk, &["s", "h", "t"], "--input stdin --max-executions 20", &expected);
}

#[test]
fn a_descriptor_that_is_open_sees_later_changes_of_its_file() {
    let desk = Desk::with(
        "#include <fcntl.h>\n#include <sys/stat.h>\n#include <unistd.h>
         int main(void) {
           char text[16];
           struct stat about;
           int grown = open(\"a\", O_RDONLY), cut = open(\"b\", O_RDONLY), owned = open(\"c\", O_RDONLY);
           if (read(grown, text, 1) != 1 || write(open(\"a\", O_WRONLY | O_APPEND), \"x\", 1) != 1) return 1;
           if (read(grown, text, 16) != 5) return 2;
           if (creat(\"b\", 0600) < 0 || read(cut, text, 16) != 0) return 3;
           if (fchmod(owned, 0600) || fstat(owned, &about) || (about.st_mode & 0777) != 0600) return 4;
           _exit(42);
         }",
    );
    ["a", "b", "c"].iter().for_each(|name| desk.write(name, "12345"));
    desk.write("inputs/empty", "");
    desk.slalom(0, "replay p.c inputs --input stdin").has("exited with status 42");
    assert_eq!(desk.read("b"), "12345");
}
