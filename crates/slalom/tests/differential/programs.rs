//! The generated programs and the examples that are compared.

use rand::SeedableRng;
use rand::rngs::SmallRng;
use slalom_model::DataModel::{self, Ilp32, Lp64};

use crate::assert_agreement;
use crate::generator::{self, FILES, SIGNALS, UNDOABLE, ZLIB};
use crate::subject::{Subject, lacks_bwrap};
use crate::support::in_repository;

const INPUTS: usize = 16;

fn check_generated(seed: u64, model: DataModel, operations: &[&str]) {
    if lacks_bwrap() {
        return;
    }
    let random = &mut SmallRng::seed_from_u64(seed);
    let flags = if operations.contains(&ZLIB) { "-w -DWITH_ZLIB -lz" } else { "-w" };
    let subject = Subject::new(&generator::program(random, operations), model, flags);
    let pieces = ["12", "-7", " ", "\n", "0x1f", "word", "k", ",", "\0", "\t", "90", "+", "Z"];
    let statuses = assert_agreement(&subject, &generator::inputs(random, &pieces, INPUTS));
    assert!(statuses.len() > INPUTS / 3, "the inputs should take different paths: {statuses:?}");
    assert!(statuses.last() > Some(&128), "some input should be fatal: {statuses:?}");
}

#[test]
fn generated_with_stdio_the_heap_time_and_zlib() {
    check_generated(1, Lp64, &[UNDOABLE, ZLIB]);
}

#[test]
fn generated_with_files_too() {
    check_generated(2, Lp64, &[UNDOABLE, ZLIB, FILES]);
}

#[test]
fn generated_with_signals_too() {
    for (seed, model) in [(3, Lp64), (4, Ilp32)] {
        check_generated(seed, model, &[UNDOABLE, FILES, SIGNALS]);
    }
}

fn example(source: &str) -> Subject {
    Subject::new(source, Lp64, &format!("-I{}", in_repository("examples/bugs").display()))
}

#[test]
fn the_ledger_example() {
    if lacks_bwrap() {
        return;
    }
    let subject = example(include_str!("../../../../examples/ledger.c"));
    let pieces = ["add 12\n", "add -90\n", "add 5000\n", "average\n", "# no\n", "add ", "?"];
    let inputs = generator::inputs(&mut SmallRng::seed_from_u64(5), &pieces, INPUTS);
    assert_eq!(assert_agreement(&subject, &inputs), [0, 1, 128 + libc::SIGFPE].into());
}

#[test]
fn the_archive_example() {
    if lacks_bwrap() {
        return;
    }
    let subject = example("#include <archive.c>\n#include <tool.c>\n");
    let archive = |(command, body): (u8, &[u8])| {
        let add = |sum: u16, &byte: &u8| sum.wrapping_mul(31).wrapping_add(byte.into());
        let checksum = body.iter().fold(0, add).to_le_bytes();
        [b"ARC1", &[command, body.len() as u8][..], body, &checksum].concat()
    };
    // None of these reaches a planted bug, after which builds may differ.
    let records: [(u8, &[u8]); 6] = [
        (b'N', b".profile"),
        (b'N', b"readme"),
        (b'U', b"\x03ab"),
        (b'P', b"\x40\x01\0\0"),
        (b'C', b"\x01\x02.\x01"),
        (b'?', b""),
    ];
    assert_eq!(assert_agreement(&subject, &records.map(archive)), [0].into());
}
