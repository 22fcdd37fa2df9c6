//! Programs that do not build.

use std::sync::atomic::Ordering;

use slalom_compile::{Error, Options};

use crate::support::{Built, VARIANTS};

fn message(text: &str, change: impl FnOnce(&mut Options)) -> String {
    match Built::with(text, &VARIANTS, change).map(|_| ()) {
        Err(Error::Compile(message)) => message,
        other => panic!("expected a compile error, got {other:?}"),
    }
}

#[test]
fn the_compilers_message_is_passed_on() {
    assert!(message("int main(void) { return }", |_| {}).contains("program.c:1:"));
    assert!(
        message("", |options| options.sources[0].path.set_file_name("absent.c"))
            .contains("absent.c")
    );
}

#[test]
fn a_program_needs_a_main() {
    assert!(message("int other(void) { return main(); }", |_| {}).contains("no `main`"));
}

#[test]
fn bad_assembly_is_a_compile_error() {
    assert!(message("int main(void) { __asm__(\"nonsense\"); }", |_| {}).contains("nonsense"));
    let unknown = "int main(void) { __asm__(\"call elsewhere\"); }";
    assert!(message(unknown, |_| {}).contains("elsewhere"));
}

#[test]
fn a_name_that_two_sources_define_is_a_compile_error() {
    let twice = |options: &mut Options| options.sources.push(options.sources[0].clone());
    assert!(message("int main(void) { return 0; }", twice).contains("multiply defined"));
}

#[test]
fn flags_that_leave_no_bitcode_are_a_compile_error() {
    for flag in ["-E", "-fsyntax-only"] {
        let add = |options: &mut Options| options.clang_flags.push(flag.into());
        assert!(message("int main(void) { return 0; }", add).contains("check its flags"));
    }
}

#[test]
fn a_raised_stop_flag_interrupts() {
    let raise = |options: &mut Options| options.stop.store(true, Ordering::Relaxed);
    assert!(matches!(Built::with("int main(void) {}", &VARIANTS, raise), Err(Error::Interrupted)));
}
