//! What the tracer makes of particular kinds of code.

use slalom_model::formula::{Condition, Formula, Op, Role};
use slalom_model::{DataModel, Domains, Limit, Range, Stream, Tail, Termination};

use crate::support::{MODELS, Subject, batch};

fn with_role(formula: &Formula, role: Role) -> Vec<Condition> {
    formula.conditions.iter().filter(|condition| condition.role == role).copied().collect()
}

fn binding(formula: &Formula) -> usize {
    formula.conditions.iter().filter(|condition| condition.until == u32::MAX).count()
}

/// Asserts that the formula of the first input is exact, and tells all `shown` values of the
/// second one, each of which is different.
fn assert_follows(text: &str, inputs: [&[u8]; 2], shown: usize) {
    for model in MODELS {
        let mut subject = Subject::new(text, model);
        let formula = subject.trace(inputs[0]);
        assert_eq!(formula.exact_until, u32::MAX, "{model:?}");
        assert_eq!(subject.predict(&formula, inputs[1]), (shown, shown), "{model:?}");
    }
}

#[test]
fn a_bitwise_checksum_is_one_expression() {
    let text = "int main(void) {
        unsigned char data[8]; __VERIFIER_nondet_memory(data, 8);
        unsigned crc = ~0u;
        for (int i = 0; i < 8; i++) {
            crc ^= data[i];
            for (int k = 0; k < 8; k++) if (crc & 1) crc = crc >> 1 ^ 0xedb88320; else crc >>= 1;
        }
        SHOW(crc);
    }";
    let mut subject = Subject::new(text, DataModel::Lp64);
    let formula = subject.trace(b"abcdefgh");
    assert_eq!(subject.predict(&formula, b"\xff\x01 other"), (1, 1));
    assert_eq!((binding(&formula), formula.conditions.len()), (0, 65));
    assert!(formula.conditions[..64].iter().all(|one| one.until == one.event + 1));
    assert!(formula.nodes.len() < 600, "{}", formula.nodes.len());
}

#[test]
fn a_table_that_the_program_computes_is_looked_up() {
    let text = "static unsigned table[256];
    int main(void) {
        for (int i = 0; i < 256; i++) table[i] = i * 2654435761u;
        unsigned sum = 1;
        for (int i = 0; i < 4; i++) sum = table[(sum ^ IN(uchar)) & 255] ^ sum >> 8;
        SHOW(sum);
    }";
    let mut subject = Subject::new(text, DataModel::Ilp32);
    let formula = subject.trace(b"abcd");
    assert_eq!(subject.predict(&formula, b"wxyz"), (1, 1));
    assert_eq!((formula.tables.len(), formula.tables[0].len(), binding(&formula)), (1, 256, 0));
}

#[test]
fn a_circuit_of_single_bits_has_no_wider_gates() {
    let text = "int main(void) {
        unsigned char a = IN(uchar) & 1, b = IN(uchar) & 1, not_a = ~a;
        not_a = not_a & 1;
        unsigned char gate = not_a & b, chosen = gate ? a : b;
        __VERIFIER_assume((chosen | gate) ^ a);
    }";
    let formula = Subject::new(text, DataModel::Lp64).trace(&[0, 1]);
    let mut gates = formula.nodes.iter().filter(|node| !matches!(node.op, Op::Input(_)));
    assert!(gates.all(|node| node.sort.width() == 1), "{:?}", formula.nodes);
}

#[test]
fn an_index_is_kept_inside_its_object_or_else_pinned() {
    let text = "static int small[5] = {3, 1, 4, 1, 5}, large[500];
    int main(void) {
        int i = IN(uchar), j = IN(uchar);
        SHOW(small[i]);
        large[j] = 7;
        SHOW(large[1]);
    }";
    let mut subject = Subject::new(text, DataModel::Lp64);
    let formula = subject.trace(&[1, 1]);
    assert_eq!(with_role(&formula, Role::Access).len(), 2);
    let shown = [[4, 1], [4, 2], [5, 1]].map(|input| subject.predict(&formula, &input).0);
    assert_eq!(shown, [2, 1, 0]);
}

#[test]
fn an_arm_that_would_fault_stays_untaken() {
    let text = "int main(void) {
        int *nowhere = 0, x = IN(uchar);
        if (x == 9) x = *nowhere;
        SHOW(x);
    }";
    let mut subject = Subject::new(text, DataModel::Lp64);
    let formula = subject.trace(&[1]);
    assert_eq!([[2], [9]].map(|input| subject.predict(&formula, &input)), [(1, 1), (0, 0)]);
}

#[test]
fn assumptions_and_divisions_that_end_the_run_are_its_last_conditions() {
    let text = "int main(void) {
        int a = IN(int), b = IN(int);
        __VERIFIER_assume(a);
        SHOW(a / b);
    }";
    let mut subject = Subject::new(text, DataModel::Ilp32);
    let overflow = [0, 0, 0, 0x80, 0xff, 0xff, 0xff, 0xff];
    for (input, role, termination) in [
        (&[0][..], Role::Assumption, Termination::Rejected),
        (&[1], Role::Division, Termination::Signal(8)),
        (&overflow, Role::Division, Termination::Signal(8)),
    ] {
        let formula = subject.trace(input);
        let last = formula.conditions.last().expect("a condition");
        assert_eq!((last.role, last.event, formula.termination), (role, 2, termination));
        assert_eq!(formula.nodes[last.node as usize].value, 0);
    }
}

#[test]
fn strings_are_compared_measured_and_copied() {
    let text = "int main(void) {
        char word[9] = {0}, copy[9];
        __VERIFIER_nondet_memory(word, 8);
        SHOW(strcmp(word, \"magic\") == 0);
        SHOW(memcmp(word, \"m\", 1) < 0);
        SHOW(strncasecmp(word, \"MAG\", 3) == 0);
        SHOW(strchr(word, 'g') != 0);
        SHOW(strlen(word + 3));
        strncpy(copy, word, 2);
        SHOW(copy[1]);
        char *twin = strdup(word + 7);
        twin = realloc(twin, 4000);
        SHOW(*twin);
        SHOW(isdigit(word[0]) + toupper(word[1]) + (isspace)(word[2]));
    }";
    assert_follows(text, [b"01234567", b"magic\0xy"], 8);
}

#[test]
fn values_survive_jumps_callbacks_and_old_style_calls() {
    let text = "#include <setjmp.h>
    #include <signal.h>
    static jmp_buf back; static int kept;
    static void leave(int value) { kept = value + 1; longjmp(back, 1); }
    static int order(const void *a, const void *b) { SHOW(kept * 2); return *(int *)a - *(int *)b; }
    static void at_end(void) { SHOW(kept * 3); }
    static void on_signal(int number) { SHOW(kept + number); }
    static int old();
    int main(void) {
        volatile int x = IN(int);
        int two[2] = {2, 1};
        void *label = &&there;
        atexit(at_end);
        if (!setjmp(back)) leave(x);
        qsort(two, 2, sizeof *two, order);
        signal(SIGUSR1, on_signal);
        raise(SIGUSR1);
        goto *label;
        x = 0;
    there:
        SHOW(old(x, 1, 2));
        exit(0);
    }
    static int old(a, b) int a, b; { return a - b; }";
    assert_follows(text, [&[1], &[200]], 4);
}

#[test]
fn what_a_library_overwrites_is_concrete_and_marks_the_formula_inexact() {
    let text = "#include <stdio.h>
    int main(void) {
        char text[8]; __VERIFIER_nondet_memory(text, 8);
        printf(\"%d\", text[0]);
        SHOW(text[0]);
        sprintf(text, \"%x\", 171);
        SHOW(text[0]);
        SHOW(text[5]);
    }";
    let mut subject = Subject::new(text, DataModel::Lp64);
    let formula = subject.trace(b"01234567");
    assert_eq!(formula.exact_until, 10);
    assert_eq!(subject.predict(&formula, b"stuvwxyz"), (3, 2));
}

#[test]
fn the_bytes_of_a_stream_are_inputs() {
    let text = "int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
        if (size > 2) SHOW(data[0] * data[2]);
        return 0;
    }";
    assert_follows(text, [b"\x03\0\0\0abc", b"\x03\0\0\0xyz"], 1);
}

#[test]
fn what_is_read_from_stdin_is_followed() {
    let text = "#include <stdio.h>
    int main(void) {
        char block[2], line[8];
        SHOW(getchar());
        if (fread(block, 1, 2, stdin) == 2) SHOW(block[0] ^ block[1]);
        if (fgets(line, sizeof line, stdin)) SHOW(line[1]);
    }";
    for model in MODELS {
        let mut subject =
            Subject::with(text, model, |all| all.streams.wanted = vec![Stream::Stdin]);
        let formula = subject.trace(b"\x05\0\0\0abcde");
        assert_eq!(subject.predict(&formula, b"\x05\0\0\0vwzyx"), (3, 3));
        assert!(formula.exact_until < formula.followed, "where a line ends is not followed");
    }
}

#[test]
fn only_real_events_count_against_the_limit_and_tails_are_the_fast_builds() {
    let text = "static int sum;
    int main(void) { while (IN(uchar) != 200) sum += sum + IN(uchar); for (;;) {} }";
    let mut subject = Subject::new(text, DataModel::Lp64);
    for (limit, tail) in [(1, Tail::Fill(7)), (50_000, Tail::Draw(3)), (500, Tail::Fill(200))] {
        let mut batch = batch(&[]);
        let ranges =
            vec![[Range { low: 0, span: 99 }; Domains::CHOICES]; subject.program.readers()];
        (batch.limits.trace, batch.domains) = (limit, Domains { ranges }.into());
        batch.clear();
        batch.push(&[], tail);
        let formula = subject.trace_batch(&batch);
        assert_eq!(formula.termination, Termination::Limit(Limit::Trace));
        assert_eq!((formula.events.len() as u32, formula.followed), (limit, limit));
    }
}

#[test]
fn a_formula_that_grows_too_large_says_where_it_stops() {
    let text = "#define TEN(x) x x x x x x x x x x
    int main(void) { for (unsigned x = IN(uint);;) { TEN(TEN(x = x * x + 3;)) SHOW(x); } }";
    let mut subject = Subject::new(text, DataModel::Lp64);
    let formula = subject.trace(&[5]);
    assert!((1000..formula.events.len() as u32).contains(&formula.followed));
    assert_eq!(formula.exact_until, formula.followed);
    assert!(formula.nodes.len() < 510_000);
    assert!(formula.conditions.iter().all(|one| one.event < formula.followed));
}

#[test]
fn a_forged_log_gives_a_well_formed_formula() {
    let text = "void __slalom_record64(unsigned, unsigned, unsigned long long, unsigned long long);
    static char bytes[16];
    static int twice(int x) { return x + x + bytes[x & 15]; }
    int main(void) {
        int (*call)(int) = twice;
        __VERIFIER_nondet_memory(bytes, sizeof bytes);
        unsigned long long choices[] = {0, 1, 2, 3, 8, -1, -9, (size_t)bytes};
        __slalom_record64(bytes[5] + (bytes[0] & 7), choices[bytes[1] & 7],
                          choices[bytes[2] & 7], choices[bytes[3] & 7]);
        SHOW(call(bytes[4]));
    }";
    let mut subject = Subject::new(text, DataModel::Lp64);
    for number in (0..4096_u32).step_by(13) {
        let mut input = [0, 3, 6, 9, 0].map(|shift| (number >> shift) as u8 & 7).to_vec();
        input.push(subject.program.outcomes() as u8);
        let formula = subject.traced.trace(&batch(&input)).expect("a trace").expect("a formula");
        crate::support::assert_well_formed(&formula);
    }
}
