//! What a generated harness makes of lengths, indexes, flags and files.

use crate::saved_command;
use crate::support::Desk;

#[test]
fn lengths_and_indexes_give_no_false_overflow() {
    let desk = Desk::with(
        "int above(const int *v, int limit, int n) {
           int count = 0;
           for (int i = 0; i < n; i++) count += v[i] >= limit;
           return count;
         }
         void part(int *a, int lo, int hi) { for (int i = lo; i < hi; i++) a[i] = a[i + 1]; }
         int from(const char *s, int start, const short *v, unsigned n, unsigned k) {
           return s[start] == 'x' ? v[k] : n;
         }
         int peak(const int *v, unsigned k) { return k ? v[k - 1] : 0; }
         int get(const int *v, unsigned n, unsigned index) { return index > n ? 0 : v[index]; }",
    );
    let run = |name| {
        desk.slalom(
            0,
            &format!("run p.c --function {name} --sanitize address --max-executions 2000 --force"),
        )
    };
    for (name, said) in [
        ("above", "2 of 2"),
        ("part", "`hi` (int): it seems to be a place in `a`"),
        ("from", "`k` (unsigned int): it seems to be a place in `v`"),
        ("peak", "taken for the length of `v`, by its place alone"),
    ] {
        assert!(!run(name).has(said).stdout.contains("p.c:"), "{}", desk.read(crate::HARNESS));
    }
    run("get").has("heap-buffer-overflow");
}

#[test]
fn a_path_and_an_open_file_get_searched_contents() {
    let desk = Desk::with(
        "#include <stdio.h>
         int parse(FILE *in, FILE *report) { return getc(in) == 'Q' ? fputs(\"Q\", report) : 0; }
         static FILE *start(const char *name) { return fopen(name, \"r\"); }
         int load(const char *config, char *copy) { return parse(start(config), fopen(copy, \"w\")); }
         int elsewhere(const char *filename) { return remove(filename); }",
    );
    let run =
        |name| desk.slalom(0, &format!("run p.c --function {name} --max-executions 3000 --force"));
    run("elsewhere").has("if it must name a file");
    run("parse").has("2 of 2 branches").has("so it gets stdout");
    run("load").has("2 of 2 branches").has("a file with searched contents").has("/dev/null");
    desk.slalom(0, "replay p.c slalom-out --function load").has("2 of 2");
    desk.slalom(0, &(saved_command(&desk) + " --max-executions 10")).has("2 of 2");
}

#[test]
fn flags_that_are_masked_are_combined() {
    let desk = Desk::with(
        "enum mode { READ = 1, WRITE = 2, RUN = 4 };
         int allow(enum mode mode) { if (mode & READ) if (RUN & mode) return 1; return 0; }",
    );
    desk.slalom(0, "run p.c --function allow --max-executions 3000").has("4 of 4 branches");
}

#[test]
fn of_two_static_functions_the_tested_one_is_named() {
    let desk = Desk::with("static int twin(int x) { return x; }");
    desk.write("q.c", "\nstatic int twin(int x) { return -x; }");
    desk.slalom(0, "run q.c p.c --function twin --max-executions 10")
        .has("`twin` is the one at q.c:2; to test the one at p.c:1");
}

#[test]
fn a_range_with_its_ends_swapped_fails() {
    let desk = Desk::with("#include <slalom.h>\nint main(void) {\nreturn slalom_range(10, -5); }");
    desk.slalom(0, "run p.c --max-executions 100").has("low <= high").has("p.c:3");
}
