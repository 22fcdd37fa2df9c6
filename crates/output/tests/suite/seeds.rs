//! Reading the corpora of other fuzzers.

use std::path::Path;

use proptest::prelude::*;
use slalom_model::{Entry, Stream};
use slalom_output::{Purpose, ReadError, Seed, read_seeds};

use crate::suites::zip;
use crate::support::{Place, assert_has, damaged, seeded};

const TEST: &str = "<testcase><input>2</input><input>'h'</input><input>105</input></testcase>";

fn read(path: &Path) -> Result<Vec<Seed>, ReadError> {
    read_seeds(path, &Entry(vec![Stream::Data]), 100, Purpose::Search)
}

fn texts(path: &Path) -> Vec<String> {
    let text = |seed: Seed| String::from_utf8(seed.streams.concat()).unwrap();
    read(path).unwrap().into_iter().map(text).collect()
}

/// Checks that the files give these seeds, in a folder and in a zip.
#[track_caller]
fn check(files: &[(&str, &str)], expected: &[&str]) -> Place {
    let place = Place::new();
    for (name, text) in files {
        place.write(format!("seeds/{name}"), text);
    }
    assert_eq!(texts(&place.path("seeds")), expected);
    assert_eq!(texts(&place.write("seeds.zip", zip(files))), expected);
    place
}

#[test]
fn every_file_of_a_corpus_is_a_seed() {
    let files = [
        (".gitkeep", "hidden"),
        ("README.txt", "text"),
        ("a.xml", "<a><b></a>"),
        ("b.xml", "<testcase><input>"),
        ("c.xml", "<testcase name='junit'/>"),
        ("d/empty", ""),
        ("d/inner.zip", "PK\x03\x04"),
        ("e", TEST),
        ("metadata.xml", "<metadata/>"),
    ];
    let place = check(&files, &files.map(|(_, text)| text)[1..]);
    assert_eq!(texts(&place.path("seeds/a.xml")), ["<a><b></a>"]);
    assert_eq!(texts(&place.write("crash-1", "PK")), ["PK"]);
    std::fs::create_dir(place.path("none")).unwrap();
    assert_eq!(read(&place.path("none")).unwrap(), []);
}

#[test]
fn an_afl_folder_gives_its_inputs_alone() {
    let files = [
        ("main/.cur_input", "no"),
        ("main/cmdline", "no"),
        ("main/crashes.2026-01-02-03:04:05/id:000000,sig:06", "old"),
        ("main/crashes/README.txt", "no"),
        ("main/crashes/id:000000,sig:11,src:000001", "crash"),
        ("main/fuzz_bitmap", "no"),
        ("main/fuzzer_stats", "no"),
        ("main/hangs/id:000000,src:000001", "hang"),
        ("main/queue/.state/auto_extras/auto_000000", "no"),
        ("main/queue/id:000000,time:0,orig:a.xml", "<first"),
        ("other/plot_data", "no"),
        ("other/queue/id_000000", "second"),
    ];
    let place = check(&files, &["old", "crash", "hang", "<first", "second"]);
    assert_eq!(texts(&place.path("seeds/other")), ["second"]);
    assert_eq!(texts(&place.path("seeds/main/crashes")), ["crash"]);
}

#[test]
fn test_comp_tests_are_still_tests() {
    let suite = [("s/a.xml", TEST), ("s/log", "no"), ("s/metadata.xml", "<test-metadata/>")];
    let place = check(&[&suite[..], &[("t.xml", TEST)]].concat(), &["hi", "hi"]);
    place.write("delivered/log", "no");
    place.write("delivered/test-suite.zip", zip(&suite));
    assert_eq!(texts(&place.path("delivered")), ["hi"]);

    place.write("seeds/s/b.xml", "<testcase>\n<input>x</input>");
    for path in ["seeds", "seeds/s/b.xml"] {
        assert_has(read(&place.path(path)).unwrap_err(), "b.xml:2: cannot read the value");
    }
}

#[test]
fn long_seeds_are_cut_and_what_follows_them_is_kept() {
    let place = Place::new();
    place.write("seeds/a", "abc");
    place.write("seeds/b.xml", TEST.replace("</testcase>", "<input>-7</input></testcase>"));
    place.write("seeds/c", "c");
    let seeds = read_seeds(&place.path("seeds"), &Entry(vec![Stream::Stdin]), 1, Purpose::Search);
    let found = |seed: Seed| {
        (seed.test().values.iter().map(|value| value.integer).collect::<Vec<_>>(), seed.cut_from)
    };
    assert_eq!(
        seeds.unwrap().into_iter().map(found).collect::<Vec<_>>(),
        [(vec![1, 97], Some(3)), (vec![1, 104, -7], Some(2)), (vec![1, 99], None)]
    );
}

#[test]
fn raw_files_need_a_stream() {
    let place = Place::new();
    place.write("corpus/a", "abc");
    place.write("corpus.zip", zip(&[("a", "abc")]));
    for path in ["corpus", "corpus/a", "corpus.zip"] {
        let error = read_seeds(&place.path(path), &Entry::default(), 9, Purpose::Search);
        assert_has(error.unwrap_err(), "no stream to take raw files: pass --input");
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn raw_bytes_are_never_changed(bytes in prop::collection::vec(any::<u8>(), 0..100)) {
        let place = Place::new();
        let bytes = [b"\xef\xbb\xbf\r\n", &bytes[..]].concat();
        for path in [place.write("a.xml", &bytes), place.write("a.zip", zip(&[("a", &bytes)]))] {
            prop_assert_eq!(&read(&path).unwrap()[0].streams, &[&bytes[..bytes.len().min(100)]]);
        }
    }

    #[test]
    fn a_damaged_zip_is_read_or_named(bytes in damaged(zip(&[("a", "some bytes")]))) {
        let place = Place::new();
        match read(&place.write("a.zip", bytes)) {
            Ok(seeds) => prop_assert!(seeds.iter().all(|seed| seed.streams == [b"some bytes"])),
            Err(error) => assert_has(error, "a.zip"),
        }
    }
}
