//! Seeded programs that call the functions of `operations.h`, and inputs for them.

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, SliceRandom};

/// The operations that a reset can undo.
pub const UNDOABLE: &str = "read_line read_items push_back scan complain flush allocate \
                            allocate_zeros resize duplicate nap read_calendar";
pub const FILES: &str = "use_tmpfile use_named_file";
pub const SIGNALS: &str = "raise_handled raise_blocked set_alarm await_timer";
/// It needs `-DWITH_ZLIB -lz`.
pub const ZLIB: &str = "pack";

/// A program that has each operation twice, among calls of `printf`. Its standard input decides
/// which of them run, and on what. It may end with a fatal signal.
pub fn program(random: &mut SmallRng, operations: &[&str]) -> String {
    let names = operations.iter().flat_map(|names| names.split_whitespace());
    let mut calls: Vec<_> = (names.flat_map(|name| [name; 2]))
        .map(|name| format!("{name}(next() * 7 + {})", random.random_range(0..5000)))
        .collect();
    calls.extend((0..8).map(|_| formatting(random)));
    calls.shuffle(random);
    let heads = ["", "if (next() % 2) ", "if (digest % 3) ", "for (int i = next() % 3; i--;) "];
    let body: String =
        calls.iter().map(|call| format!("  {}{call};\n", heads.choose(random).unwrap())).collect();
    let operations = include_str!("operations.h");
    format!(
        "{operations}\nint main(void) {{\n{body}  end_sometimes(digest);\n  return digest % 100;\n}}\n"
    )
}

fn formatting(random: &mut SmallRng) -> String {
    let conversions = [
        ("d", "(int)next() - 99"),
        ("llx", "next() * 0x123456789ull"),
        ("o", "digest"),
        ("f", "next() / 7.0"),
        ("g", "next() * 1e20"),
        ("Le", "next() / -3.0L"),
        ("s", "&\"some words\"[next() % 10]"),
    ];
    let (mut format, mut arguments) = (String::new(), String::new());
    // The order in which arguments are evaluated is clang's in every build.
    for (conversion, argument) in conversions.choose_multiple(random, 3) {
        let width = ["", "3", "-12", "30"].choose(random).unwrap();
        let precision = ["", ".0", ".4"].choose(random).unwrap();
        format += &format!("%{width}{precision}{conversion}|");
        arguments += &format!(", {argument}");
    }
    format!("FORMAT({}, \"{format}\"{arguments})", random.random_range(0..=40))
}

/// Texts made of these pieces: an empty one, and others that fit in libc's buffer or do not.
pub fn inputs(random: &mut SmallRng, pieces: &[&str], count: usize) -> Vec<Vec<u8>> {
    let text = |index| {
        let length = if index == 0 { 0 } else { *[4, 30, 200, 600].choose(random).unwrap() };
        let length = if index % 5 == 1 { 2500 } else { length };
        (0..length).flat_map(|_| pieces.choose(random).unwrap().bytes()).collect()
    };
    (0..count).map(text).collect()
}
