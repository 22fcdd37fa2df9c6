//! Reading tests from files, folders and zips.

use std::io::{Cursor, Write};
use std::path::Path;

use proptest::prelude::*;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::support::{Place, assert_has, damaged, read_tests, saved, seeded};

const TEST: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE testcase PUBLIC "+//IDN sosy-lab.org//DTD test-format testcase 1.1//EN" "testcase.dtd">
<testcase coversError="true">
  <input variable="größe" type="int">-7</input>
  <input>
    0x10
  </input>
</testcase>
"#;

const FILES: [(&str, &str); 7] = [
    ("suite/b ü.XML", "<testcase/>"),
    ("suite/a.xml", TEST),
    ("suite/metadata.xml", "<test-metadata/>"),
    ("suite/notes.xml", "<notes>mine</notes>"),
    ("suite/notes.txt", "mine"),
    ("__MACOSX/suite/._a.xml", "\0\x05"),
    ("suite/deeper/c.xml", "<testcase><input>3</input></testcase>"),
];

fn contents(path: &Path) -> Vec<(String, Vec<i128>)> {
    let tests = read_tests(path).unwrap().into_iter();
    tests.map(|test| (test.name, test.values.iter().map(|value| value.integer).collect())).collect()
}

pub fn zip(files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
    for (name, bytes) in files {
        zip.start_file(*name, options).unwrap();
        zip.write_all(bytes.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A zip of `count` tests, whose directory says that each unpacks to `size` bytes.
fn zip_stating(count: usize, size: u32) -> Vec<u8> {
    let mut bytes = zip(&[("a.xml", TEST), ("b.xml", TEST), ("c.xml", TEST)][..count]);
    for at in 0..bytes.len() {
        if bytes[at..].starts_with(b"PK\x01\x02") {
            bytes[at + 24..at + 28].copy_from_slice(&size.to_le_bytes());
        }
    }
    bytes
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_test_means_the_same_however_it_is_saved(
        bytes in saved(TEST.into(), "<!-- café <input>1</input> -->")
    ) {
        let place = Place::new();
        let expected = [("a.xml".to_owned(), vec![-7, 16])];
        prop_assert_eq!(&contents(&place.write("a.zip", zip(&[("a.xml", &bytes)]))), &expected);
        prop_assert_eq!(&contents(&place.write("a.xml", &bytes)), &expected);
        prop_assert_eq!(&contents(place.root()), &expected);
    }

    #[test]
    fn a_damaged_test_is_read_or_named(bytes in damaged(TEST.into())) {
        match read_tests(&Place::new().write("a.xml", bytes)) {
            Ok(tests) => prop_assert_eq!(tests[0].values.len(), 2),
            Err(error) => assert_has(error, "a.xml:"),
        }
    }

    #[test]
    fn a_damaged_zip_never_gives_other_values(bytes in damaged(zip(&[("a.xml", TEST)]))) {
        let place = Place::new();
        let path = place.write("a.zip", bytes);
        match read_tests(&path) {
            Ok(_) => prop_assert_eq!(&contents(&path)[0].1, &[-7, 16]),
            Err(error) => assert_has(error, "a.zip"),
        }
    }

    #[test]
    fn a_test_that_is_cut_short_is_refused(length in 0..TEST.len() - 1) {
        assert_has(Place::new().refusal(read_tests, "a.xml", &TEST.as_bytes()[..length]), "a.xml:");
    }
}

#[test]
fn folders_and_zips_give_their_tests_by_name() {
    let place = Place::new();
    for (name, text) in FILES {
        place.write(name, text);
    }
    std::os::unix::fs::symlink("..", place.path("suite/loop")).unwrap();
    let expected = [("a.xml", vec![-7, 16]), ("b ü.XML", vec![]), ("deeper/c.xml", vec![3])];
    let expected = expected.map(|(name, values)| (format!("suite/{name}"), values));
    assert_eq!(contents(place.root()), expected);
    assert_eq!(contents(&place.write("any name", zip(&FILES))), expected);
}

#[test]
fn a_bad_test_gets_its_line_and_cause() {
    let place = Place::new();
    for (text, expected) in [
        ("", "t.xml:1: expected a Test-Comp test"),
        ("<html/>", "t.xml: it holds no Test-Comp tests"),
        ("<testcase>\r\n<inptu>1</inptu>", "t.xml:2: found `<inptu>`"),
        ("<testcase>\n\n5</testcase>", "t.xml:3: found `5`"),
        ("<testcase>\n<input><input>", "t.xml:2: found `<input>`"),
        ("<testcase>\n<input/>", "t.xml:2: this <input> has no value"),
        ("<testcase>\n<input>1</testcase>", "t.xml:2: bad XML"),
        ("<testcase>\n<input>1</input>\n", "t.xml:2: the file ends before </testcase>"),
        ("<testcase/>\n<testcase/>", "t.xml:2: found `<testcase/>`"),
        ("<!DOCTYPE a [<!ENTITY a '1'>]>\n<testcase><input>&a;", "t.xml:2: found `&a;`"),
    ] {
        assert_has(place.refusal(read_tests, "t.xml", text), expected);
    }
    let zip = zip(&[("s/t.xml", "<testcase>\n<input>x</input>")]);
    assert_has(place.refusal(read_tests, "a.zip", zip), "a.zip/s/t.xml:2: cannot read the value");
}

#[test]
fn a_place_without_tests_is_refused_unless_it_is_a_suite() {
    let place = Place::new();
    assert_has(read_tests(place.root()).unwrap_err(), "holds no Test-Comp tests");
    assert_has(read_tests(&place.path("missing")).unwrap_err(), "missing: No such file");
    place.write("metadata.xml", "<test-metadata/>");
    assert_eq!(contents(place.root()), []);
}

#[test]
fn suites_have_limits() {
    let place = Place::new();
    let refusal = |bytes| place.refusal(read_tests, "a.zip", bytes);
    assert_has(refusal(zip_stating(1, 513 << 20)), "the limit is 512 MiB");
    assert_has(refusal(zip_stating(3, 500 << 20)), "the limit is 1024 MiB");
    assert_has(refusal(zip_stating(1, 10)), "a.zip/a.xml: cannot unpack it");

    place.write("d/".repeat(40) + "a.xml", TEST);
    assert_has(read_tests(place.root()).unwrap_err(), "folders nest more than 32 deep");
    let sparse = place.path("large.xml");
    std::fs::File::create(&sparse).unwrap().set_len(513 << 20).unwrap();
    assert_has(read_tests(&sparse).unwrap_err(), "the limit is 512 MiB");
}
