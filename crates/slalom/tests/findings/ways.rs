//! The bugs of `examples/bugs` are each found once, through each way in.

use std::fs;
use std::process::Command;

use crate::support::{Desk, in_repository, testcase};
use crate::{check_marks, findings, reproduce};

/// A desk with the example's files.
fn example() -> Desk {
    let desk = Desk::with("");
    for file in fs::read_dir(in_repository("examples/bugs")).unwrap().flatten() {
        fs::copy(file.path(), desk.path(file.file_name().to_str().unwrap())).unwrap();
    }
    desk
}

/// Writes a seed for each bug. Searching is slow in a debug build, so only two tests do without.
fn write_seeds(desk: &Desk) {
    let commands: [(u8, &[u8]); 4] =
        [(b'N', &[b'x'; 30]), (b'U', &[1]), (b'P', &i32::MAX.to_le_bytes()), (b'C', &[1, 0, 1])];
    for (command, body) in commands {
        let sum =
            body.iter().fold(0u16, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
        let bytes =
            [b"ARC1", &[command, body.len() as u8][..], body, &sum.to_le_bytes(), b"."].concat();
        let values: Vec<_> = [bytes.len() as u8].iter().chain(&bytes).map(u8::to_string).collect();
        let values: Vec<_> = values.iter().map(String::as_str).collect();
        desk.write(&format!("seeds/{command}.xml"), testcase(&values));
    }
}

#[track_caller]
fn search_from_seeds(desk: &Desk, way: &str) {
    write_seeds(desk);
    search(desk, &format!("{way} --seeds seeds --max-executions 3000"));
}

#[track_caller]
fn search(desk: &Desk, way: &str) {
    desk.slalom(0, &format!("run {way} --sanitize address,undefined --max-steps 100000"));
    check_marks(desk, "archive.c");
    // An id depends on nothing but the bug, and users keep ids in their files.
    let overflow = findings(desk).into_iter().find(|one| one["function"] == "read_name").unwrap();
    assert_eq!(overflow["id"], "4f6c93c9ee");
}

#[test]
fn typed_values() {
    search(&example(), "values.c archive.c --m32 --max-executions 300000");
}

#[test]
fn fuzzer_entry() {
    let desk = example();
    // About one seed in three needs far more executions for the overflows behind the checksum.
    search(&desk, "fuzzer.c archive.c --max-executions 200000 --seed 2");
    let freed = findings(&desk).into_iter().find(|one| one["kind"] == "use-after-free").unwrap();
    assert!(freed["message"].as_str().unwrap().ends_with("freed at archive.c:36"), "{freed}");
    let callers = freed["stack"].as_array().unwrap().iter().map(|frame| &frame["function"]);
    assert!(callers.eq(&["unlink_entry", "archive_read", "LLVMFuzzerTestOneInput"]), "{freed}");
    reproduce(&desk, &freed);
    let raw =
        fs::read(desk.path(&format!("slalom-out/findings/{}.bin", freed["id"].as_str().unwrap())));
    assert!(raw.unwrap().starts_with(b"ARC1U"));
}

#[test]
fn standard_input() {
    search_from_seeds(&example(), "tool.c archive.c --input stdin");
}

#[test]
fn arguments() {
    search_from_seeds(&example(), "argument.c archive.c --input argv");
}

#[test]
fn function() {
    search_from_seeds(&example(), "archive.c --function archive_read");
}

#[test]
fn header() {
    search_from_seeds(&example(), "harness.c archive.c");
}

#[test]
fn file_of_a_program_from_slalom_cc() {
    let desk = example();
    let mut build = Command::new(env!("CARGO_BIN_EXE_slalom-cc"));
    build.args(["-O2", "tool.c", "archive.c", "-o", "tool"]).current_dir(desk.path(""));
    assert!(build.status().unwrap().success());
    search_from_seeds(&desk, "tool --input file");
}
