//! What goes into the site table.

use slalom_model::{Comparison, DataModel, Operands, Predicate, SiteKind, ValueType};

use crate::support::Built;

fn compare(predicate: Predicate, operands: Operands, constant: Option<u64>) -> SiteKind {
    SiteKind::Compare(Comparison { predicate, operands, constant })
}

fn int(signed: bool) -> Operands {
    Operands::Integer { bits: 32, signed }
}

fn count(text: &str, kind: SiteKind) -> usize {
    Built::table(text).kinds().into_iter().filter(|&one| one == kind).count()
}

#[test]
fn each_boolean_instruction_is_a_site_with_its_position() {
    let built = Built::table(
        "int a; unsigned u; char *p; float f; _Bool b; _Bool yes(void) { return 1; }
         int main(void) {
           if (a < -1) a++;
           if (u >= a) a++;
           if (p) a++;
           if (f != 0.5f) a++;
           if (b) a++;
           if (yes()) a++;
           return (a ^ 1) == 2;
         }",
    );
    let expected = [
        compare(Predicate::Less, int(true), Some(0xffff_ffff)),
        compare(Predicate::GreaterOrEqual, int(false), None),
        compare(Predicate::NotEqual, Operands::Pointer, Some(0)),
        compare(Predicate::NotEqual, Operands::Float, Some(0.5_f64.to_bits())),
        SiteKind::Truncation,
        SiteKind::BooleanCall,
        compare(Predicate::Equal, int(true), Some(2)),
    ];
    assert_eq!(built.kinds(), expected);
    let program = &built.build.program;
    for (index, site) in program.sites.iter().enumerate() {
        assert_eq!(site.location.line as usize, index + 3);
        assert_eq!(site.branches, [index < 6; 2]);
        assert_eq!(site.after_xor, index == 6);
    }
    assert!(program.position(0).ends_with("program.c:3:18"), "{}", program.position(0));
}

#[test]
fn a_condition_that_is_no_boolean_site_gets_a_branch_site() {
    let built = Built::table("int a, b; int main(void) { while (a && b) a--; return a ? 4 : 5; }");
    let sites = &built.build.program.sites;
    let summary: Vec<_> = sites.iter().map(|site| (site.is_boolean(), site.branches[0])).collect();
    assert_eq!(summary, [(true, true), (true, false), (false, true), (true, true)]);
}

#[test]
fn a_switch_has_a_site_for_each_case_value() {
    let built = Built::table(
        "int a; int main(void) { switch (a) { case 1: case 2: return 1; case 7: a++; } }",
    );
    assert_eq!(
        built.kinds(),
        [1, 2, 7].map(|case| compare(Predicate::Equal, int(true), Some(case)))
    );
    let branches: Vec<_> = built.build.program.sites.iter().map(|site| site.branches).collect();
    assert_eq!(branches, [[false, true], [false, true], [true, true]]);
}

#[test]
fn unreachable_code_has_no_sites() {
    let text = "int a; __attribute__((used)) int unused(void) { return a == 1; }
                int after(void) { return a == 2; }
                int main(void) { return 0; dead: if (a == 3) after(); goto dead; }";
    assert_eq!(Built::table(text).kinds(), []);
}

#[test]
fn the_name_of_a_read_decides_its_type() {
    use ValueType::*;
    let text = "unsigned short __VERIFIER_nondet_other(void); double __VERIFIER_nondet_real(void);
                int __VERIFIER_nondet_short(void) { return 1; }
                int main(void) { char to[2];
                  __VERIFIER_nondet_bool(); __VERIFIER_nondet_uchar(); __VERIFIER_nondet_long();
                  __VERIFIER_nondet_pointer(); __VERIFIER_nondet_float(); __VERIFIER_nondet_short();
                  __VERIFIER_nondet_memory(to, 2); __VERIFIER_nondet_other(); __VERIFIER_nondet_real(); }";
    for (model, long, address) in [(DataModel::Lp64, I64, U64), (DataModel::Ilp32, I32, U32)] {
        let built = Built::with(text, &[], |options| options.data_model = model).unwrap();
        let types = [Bool, U8, long, address, F32, Untyped, U16, F64].into_iter().zip(0..);
        let expected: Vec<_> = types.map(|(ty, reader)| SiteKind::Read { ty, reader }).collect();
        assert_eq!(built.kinds(), expected);
    }
}

#[test]
fn only_a_loop_that_could_have_no_event_ticks() {
    assert_eq!(count("int main(void) { for (;;) {} }", SiteKind::Tick), 1);
    assert_eq!(count("int a; int main(void) { while (a) a--; for (;;) IN; }", SiteKind::Tick), 0);
}

#[test]
fn only_a_loop_that_reacts_to_input_with_state_has_a_state_site() {
    let state = |body: &str| {
        count(&format!("int mode, all[9]; int main(void) {{ {body} }}"), SiteKind::State)
    };
    assert_eq!(state("for (;;) if (IN == 1 && mode == 0) mode = 1;"), 1);
    assert_eq!(state("if (mode) mode = 2; for (int i = 0; i < 9; i++) all[i] = IN;"), 0);
    assert_eq!(state("for (int i = 0; i < 9; i++) { mode = IN; if (mode) all[i]++; }"), 0);
    assert_eq!(state("while (all[0]) if (mode == 0) mode = 1;"), 0);
}

#[test]
fn only_the_librarys_own_comparisons_are_library_sites() {
    let text = "char a[4]; int memcmp(const void *l, const void *r, unsigned long n) { return 0; }
                int main(void) { return strcmp(a, \"x\") + strncasecmp(a, \"y\", 1) + memcmp(a, a + 1, 2); }";
    assert_eq!(count(text, SiteKind::Library), 2);
}

#[test]
fn code_that_no_branch_stands_for_has_an_entry() {
    let entries = |text: &str| count(text, SiteKind::Entry);
    let functions = "int x; void plain(void) { x++; } void branching(void) { if (x) x++; }";
    let through = |call: &str| entries(&format!("{functions} int main(void) {{ {call}; }}"));
    assert_eq!(through("plain(); branching()"), 0);
    assert_eq!(through("void (*all[])(void) = {plain, branching}; all[IN & 1]()"), 1);
    let labels = "int main() { void *to[] = {&&a, &&b}; if (IN) goto *to[IN]; a: IN; b: IN; }";
    assert_eq!(entries(labels), 2);
}

#[test]
fn a_table_that_gives_its_own_next_index_is_an_automaton() {
    let states = |body: &str| {
        let tables =
            "const short t[9][9] = {1}, flat[99] = {1}; struct { int row; } all, *p = &all;";
        let text = format!("{tables} int f(int s, int c) {{ {body}; return 0; }}");
        count(&format!("{text} int main(void) {{ return f(IN, IN); }}"), SiteKind::State)
    };
    for automaton in [
        "s = t[s][c]",
        "p->row = t[p->row][c]",
        "int at = flat[s] + c; int next = flat[at]; s = next",
        "return t[s][c]",
    ] {
        assert_eq!(states(automaton), 1, "{automaton}");
    }
    for other in
        ["s = flat[s]", "s = flat[c]", "s = flat[(s ^ c) & 63] ^ s >> 8", "all.row = t[s][c]"]
    {
        assert_eq!(states(other), 0, "{other}");
    }
}
