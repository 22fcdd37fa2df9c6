//! The ways into a program: which one is taken, and what the program is given.

use slalom_compile::{Error, Streams, Variant};
use slalom_exec::Mode;
use slalom_model::Stream::{Argv, Data, File, Stdin};
use slalom_model::{DataModel, Stream, Termination, Value, ValueType};

use crate::support::{Built, MODELS, values};

const HEADERS: &str = "#define _GNU_SOURCE\n#include <ctype.h>\n#include <err.h>\n\
    #include <getopt.h>\n#include <locale.h>\n#include <math.h>\n#include <stdio.h>\n\
    #include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\n";
const FUZZER: &str = "int LLVMFuzzerTestOneInput(const char *data, size_t size) { return 0; }\n";

fn asking(wanted: &[Stream], arguments: &[&str]) -> Streams {
    let arguments = arguments.iter().map(Into::into).collect();
    Streams { wanted: wanted.to_vec(), max_length: 20, arguments, ..Streams::default() }
}

fn table(text: &str, wanted: &[Stream]) -> Result<Built, Error> {
    Built::new(&format!("{HEADERS}{text}"), asking(wanted, &[]), DataModel::Lp64, &[])
}

/// Checks each test's exit status in the fast and the plain build, and whether its run is clean.
fn assert_exits(text: &str, streams: &Streams, is_clean: bool, cases: &[(Vec<Value>, i32)]) {
    let (tests, statuses): (Vec<_>, Vec<_>) = cases.iter().cloned().unzip();
    for model in MODELS {
        let text = format!("{HEADERS}{text}");
        let built = Built::new(&text, streams.clone(), model, &[Variant::Events]).expect("a build");
        assert_eq!(built.build.warnings, [""; 0]);
        let endings = built.endings(Variant::Events, Mode::Reset, &tests);
        let outputs = built.plain_outputs(&tests);
        for ((ending, output), &status) in endings.iter().zip(outputs).zip(&statuses) {
            assert_eq!(ending.termination, Termination::Exited(status), "{model:?}");
            assert_eq!(output.status.code(), Some(status), "{model:?}");
            assert_eq!(!ending.is_dirty, is_clean, "{model:?}");
        }
    }
}

#[test]
fn the_fuzzer_entry_gets_its_bytes_after_the_set_up() {
    let text = "static int base;
        __attribute__((constructor)) static void first(void) { base = 10; }
        int LLVMFuzzerInitialize(int *argc, char ***argv) { base *= *argc + (*argv)[1][1] - '0'; }
        size_t LLVMFuzzerMutate(char *, size_t, size_t);
        size_t LLVMFuzzerCustomMutator(char *d, size_t s, size_t m) { return LLVMFuzzerMutate(d, s, m); }
        int LLVMFuzzerTestOneInput(const char *data, size_t size) {
          exit(base + size + (size ? data[size - 1] : 0));
        }
        int main(void) { return 1; }";
    let cases = [(values(&[b""]), 50), (values(&[&[9, 7]]), 59), (values(&[&[1; 30]]), 71)];
    assert_exits(text, &asking(&[], &["-3"]), true, &cases);
}

#[test]
fn a_length_is_at_most_its_bound() {
    let text = "size_t __slalom_nondet_length(size_t);
        int main(void) { size_t first = __slalom_nondet_length(9); exit(__slalom_nondet_length(first)); }";
    let test = |lengths: [u128; 2]| lengths.map(|one| Value::new(ValueType::U32, one)).to_vec();
    let cases = [(test([5, 3]), 3), (test([5, 6]), 5), (test([u32::MAX.into(); 2]), 9)];
    assert_exits(text, &Streams::default(), true, &cases);
    let lengths = table(text, &[]).unwrap().build.program.lengths;
    let lengths: Vec<_> = lengths.iter().map(|length| (length.reader, length.max)).collect();
    assert_eq!(lengths, [(0, 9), (1, u32::MAX)]);
}

#[test]
fn main_is_entered_only_if_it_has_input() {
    let entry = |text: &str, wanted| table(text, wanted).unwrap().build.program.entry.0;
    let both = format!("{FUZZER}int main(void) {{}}");
    assert_eq!(entry(&both, &[]), [Data]);
    assert_eq!(entry(&both, &[Stdin, Argv, Stdin]), [Argv, Stdin]);
    assert_eq!(entry(&format!("{FUZZER}int main(void) {{ __VERIFIER_nondet_int(); }}"), &[]), []);
}

#[test]
fn a_program_with_no_way_in_is_told_of_them() {
    let message = |text, wanted| table(text, wanted).err().expect("an error").to_string();
    for way in ["--function", "LLVMFuzzerTestOneInput", "--input", "slalom.h"] {
        assert!(message("int other;", &[]).contains(way), "{way}");
    }
    assert!(message(FUZZER, &[File]).contains("leave out --input"));
}

#[test]
fn fixed_arguments_come_first_and_the_file_last() {
    let text = r#"int main(int argc, char **argv) {
        char all[200] = "";
        for (int i = 0; argv[i]; i++) strcat(strcat(all, argv[i]), "|");
        const char *wanted[] = {"program|-d|/dev/fd/63|", "program|-d|a||b c|/dev/fd/63|",
                                "program|-d|a|/dev/fd/63|", "program|--in=/dev/fd/63||a|"};
        for (int i = 0; i < 4; i++) if (!strcmp(all, wanted[i])) exit(10 * argc + i);
        exit(1);
    }"#;
    let test = |words: &[u8]| values(&[words, b"content"]);
    let cases = [(test(b""), 30), (test(b"a\0\0b c"), 61), (test(b"a"), 42), (test(b"a\0"), 42)];
    assert_exits(text, &asking(&[File, Argv], &["-d"]), true, &cases);
    assert_exits(text, &asking(&[File, Argv], &["--in=@@", ""]), true, &[(test(b"a"), 43)]);
}

#[test]
fn what_parsers_call_keeps_a_run_clean() {
    let text = r#"char *gets(char *);
        static int by_byte(const void *a, const void *b) { return *(char *)a - *(char *)b; }
        int main(int argc, char **argv) {
          char line[30], *copy;
          int whole = 0;
          if (getopt_long(argc, argv, "v", (struct option[]){{0}}, NULL) != 'v') errx(2, "usage");
          if (!gets(line)) err(3, "no line");
          setlocale(LC_ALL, "");
          if (*localeconv()->decimal_point != '.' || !isdigit(*line)) exit(4);
          sscanf(line, "%d", &whole);
          asprintf(&copy, "%g", pow(strtod(line, NULL), 2));
          copy = realloc(copy, 500);
          qsort(copy, strlen(copy), 1, by_byte);
          fflush(stdin), fclose(stdin), fclose(stdout), close(2);
          exit(whole + strtol(copy, NULL, 10));
        }"#;
    let cases = [(values(&[b"-v", b"9\nrest"]), 27), (values(&[b"", b""]), 2)];
    let more = [(values(&[b"-v", b""]), 3), (values(&[b"-v", b"4"]), 20)];
    assert_exits(text, &asking(&[Argv, Stdin], &[]), true, &[cases, more].concat());
}

#[test]
fn a_child_process_reads_on_where_the_model_was() {
    let text = "int wait(int *);
        int main(void) {
          char first, rest[4];
          int status;
          read(0, &first, 1);
          if (!fork()) _exit(read(0, rest, 2) + rest[0]);
          wait(&status);
          exit(first + (status >> 8) + getchar());
        }";
    assert_exits(text, &asking(&[Stdin], &[]), false, &[(values(&[&[1, 10, 0, 100]]), 113)]);
}

#[test]
fn closed_streams_are_open_again_after_a_reset() {
    let text = "int main(void) { close(0), fclose(stdout); int first = dup(2); exit(10 * dup(2) + first); }";
    assert_exits(
        text,
        &asking(&[Stdin], &[]),
        true,
        &[(values(&[b"x"]), 10), (values(&[b"y"]), 10)],
    );
}

#[test]
fn a_program_that_finds_no_input_gets_a_hint() {
    let hint = |body: &str, wanted| {
        let text = format!("int main(int argc, char **argv) {{ char b[9]; {body}; }}");
        table(&text, wanted).unwrap().build.warnings.concat()
    };
    for body in ["getchar()", "scanf(\"%c\", b)", "fgets(b, 9, stdin)", "read(0, b, 9)"] {
        assert!(hint(body, &[]).ends_with("pass --input stdin"), "{body}");
    }
    assert!(hint("fopen(argv[1], \"r\")", &[]).contains("pass --input file"));
    assert!(hint("puts(argv[1])", &[]).ends_with("pass --input argv"));
    assert_eq!(hint("getchar()", &[Stdin]), "");
    assert_eq!(hint("(void)argc, (void)argv, setbuf(stdin, NULL), read(5, b, 9)", &[]), "");
}

#[test]
fn writing_to_dev_null_keeps_the_reset() {
    let program = |more: &str| {
        format!(
            "int main(void) {{
               FILE *out = fopen(\"/dev/null\", \"wb\"), *in = fopen(\"/dev/stdin\", \"r\");
               if (putc(getc(in), out) != 'a' || write(fileno(out), \"b\", 1) != 1) exit(1);
               {more}
               if (fputs(\"c\", out) < 0 || fflush(out) || fileno(in) != fileno(out) + 1) return 2;
               exit(fclose(out) ? 3 : getchar() == 'a' ? 7 : 4);
             }}"
        )
    };
    let streams = Streams { wanted: vec![Stdin], ..Streams::default() };
    let cases = [(values(&[b"a"]), 7), (values(&[b"b"]), 1), (values(&[b"a"]), 7)];
    assert_exits(&program(""), &streams, true, &cases);
    assert_exits(&program("if (dup(fileno(out)) < 0) return 5;"), &streams, true, &cases);
}

#[test]
fn the_words_hold_what_scanf_and_getopt_accept() {
    let text = format!(
        "{HEADERS}int main(int argc, char **argv) {{
           struct option options[] = {{{{\"level\", 1, 0, 'l'}}, {{\"verbose\", 0, 0, 300}}, {{0}}}};
           const char *letters = \"+l:q\";
           char name[9];
           scanf(\"width=%d height=%*4lx\", &argc);
           sscanf(*argv, \"100%% %8[^a],%*[x-z]%*d%*s\", name);
           return getopt_long(argc, argv, letters, options, 0);
         }}"
    );
    for model in MODELS {
        let built = Built::new(&text, Streams::default(), model, &[]).expect("a build");
        let wanted =
            "width=| height=|width=1 height=1|100% 1,x 1 a|-l|-q\0|--level\x001\0|--verbose";
        for word in wanted.split('|') {
            assert!(built.build.program.words.contains(&word.into()), "{word:?}");
        }
        assert!(built.build.program.texts.contains(&b"width=1 height=1".to_vec()));
    }
}
