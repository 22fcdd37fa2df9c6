//! What the output folder holds, and how it is opened again.

use std::fs;

use serde_json::json;
use slalom_model::{DataModel, Test};
use slalom_output::{Metadata, Opening, Output, Property};

use crate::support::{Place, assert_has, metadata, reach, read_tests, test};

const OPENINGS: [Opening; 3] = [Opening::New, Opening::Resume, Opening::Force];
const FIRST: &str = "out/test-suite/test-000001.xml";

/// A place with a finished run, whose tests 1 and 2 each reach the goal of that number.
fn finished() -> Place {
    let place = Place::new();
    let mut output = place.open(Opening::New).unwrap();
    output.add(&test(1, &[1])).unwrap();
    output.add(&test(2, &[2])).unwrap();
    output.write_summary(&json!({"format_version": 1})).unwrap();
    place
}

#[track_caller]
fn assert_refused(place: &Place, opening: Opening, why: &str) {
    let error = place.open(opening).unwrap_err();
    assert!(error.is_usage(), "{error}");
    assert_has(error, why);
}

#[test]
fn files_are_in_the_test_comp_format() {
    let place = finished();
    assert_eq!(place.list("out"), ["slalom-format.json", "summary.json", "test-suite"]);
    assert_eq!(
        place.read(FIRST),
        r#"<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<!DOCTYPE testcase PUBLIC "+//IDN sosy-lab.org//DTD test-format testcase 1.1//EN" "https://sosy-lab.org/test-format/testcase-1.1.dtd">
<!-- Slalom wrote this file as test-000001.xml -->
<!-- Ending: exit 0 -->
<testcase>
  <input type="unsigned int">1</input>
</testcase>
"#
    );
    for part in [
        "<producer>Slalom 1.2.3</producer>",
        "<specification>COVER( init(main()), FQL(COVER EDGES(@DECISIONEDGE)) )</specification>",
        "größe [1] &amp; co",
        "<programhash>ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad<",
        "<architecture>32bit</architecture>",
    ] {
        assert_has(place.read("out/test-suite/metadata.xml"), part);
    }
}

#[test]
fn only_a_suite_for_the_error_marks_the_test_that_reaches_it() {
    for (property, reaches_error, marked) in [
        (Property::Error, true, true),
        (Property::Error, false, false),
        (Property::Branches, true, false),
    ] {
        let place = Place::new();
        let metadata = Metadata { property, ..metadata(place.root()) };
        let mut output = Output::open(&place.path("out"), Opening::New, &metadata).unwrap();
        output.add(&Test { reaches_error, ..test(1, &[1]) }).unwrap();
        assert_eq!(place.read(FIRST).contains("<testcase coversError=\"true\">"), marked);
    }
}

#[test]
fn a_folder_without_results_opens_in_every_way() {
    for opening in OPENINGS {
        let place = Place::new();
        drop(place.open(opening).unwrap());
        place.write("out/notes.txt", "mine");
        assert_eq!(place.open(opening).unwrap().earlier_tests().unwrap(), []);
        assert_eq!(place.list("out/test-suite"), ["metadata.xml"]);
    }
}

#[test]
fn results_are_refused_without_a_flag() {
    let place = finished();
    assert_refused(&place, Opening::New, "--resume");
    fs::remove_file(place.path("out/summary.json")).unwrap();
    assert_refused(&place, Opening::New, "--force");
    assert_eq!(place.ids(), [1, 2]);
}

#[test]
fn two_runs_cannot_share_a_folder() {
    let place = Place::new();
    let first = place.open(Opening::New).unwrap();
    assert_refused(&place, Opening::Force, "in use by another run");
    drop(first);
    assert!(place.open(Opening::New).is_ok());
}

#[test]
fn a_newer_format_is_refused() {
    for file in ["out/slalom-format.json", "out/summary.json"] {
        let place = finished();
        place.write(file, r#"{"format_version": 2}"#);
        for opening in OPENINGS {
            assert_refused(&place, opening, "format version 2");
        }
        assert_eq!(place.list("out/test-suite").len(), 3);
    }
    let place = finished();
    place.write("out/slalom-format.json", r#"{"format_version": 2}"#);
    assert_has(read_tests(&place.path("out")).unwrap_err(), "use a newer Slalom");
}

#[test]
fn foreign_files_with_our_names_are_never_overwritten() {
    for file in [
        "out",
        "out/summary.json",
        "out/slalom-format.json",
        "out/test-suite",
        "out/test-suite/metadata.xml",
    ] {
        let place = Place::new();
        place.write(file, "{}");
        for opening in OPENINGS {
            assert_refused(&place, opening, &format!("{file} is in the way"));
        }
        assert_eq!(place.read(file), "{}");
    }
}

#[test]
fn wrong_paths_are_usage_errors() {
    let place = Place::new();
    let below_a_file = place.path("program.c/out");
    let error = Output::open(&below_a_file, Opening::New, &metadata(place.root())).unwrap_err();
    assert!(error.is_usage(), "{error}");
    fs::remove_file(place.path("program.c")).unwrap();
    assert_refused(&place, Opening::New, "cannot read the program");
    assert!(!place.path("out").exists());
}

#[test]
fn force_replaces_our_files_and_no_others() {
    let place = finished();
    let copy = place.read(FIRST);
    let mine = [
        ("out/notes.txt", "mine"),
        ("out/test-suite/copy.xml", &copy),
        ("out/test-suite/test-000002.xml", "<testcase><input>9</input></testcase>"),
        ("out/test-suite/test-000007.xml", &copy),
    ];
    for (name, text) in mine {
        place.write(name, text);
    }
    let mut output = place.open(Opening::Force).unwrap();
    assert_eq!(output.earlier_tests().unwrap(), []);
    output.add(&test(3, &[3])).unwrap();
    output.add(&test(4, &[4])).unwrap();
    assert_eq!(output.reduce(true).unwrap(), 2);
    assert_eq!(place.ids(), [1, 3, 9, 4, 1]);
    assert!(!place.path("out/summary.json").exists());
    for (name, text) in mine {
        assert_eq!(place.read(name), text);
    }
}

#[test]
fn force_keeps_the_results_until_it_has_its_own() {
    let place = finished();
    drop(place.open(Opening::Force).unwrap());
    assert_eq!(place.ids(), [1, 2]);
    place.open(Opening::Force).unwrap().write_summary(&json!({"format_version": 1})).unwrap();
    assert_eq!(place.list("out/test-suite"), ["metadata.xml"]);
    assert_refused(&place, Opening::New, "already holds results");
}

#[test]
fn resume_reuses_files_and_refreshes_the_metadata() {
    let place = finished();
    let metadata = Metadata { data_model: DataModel::Lp64, ..metadata(place.root()) };
    let mut output = Output::open(&place.path("out"), Opening::Resume, &metadata).unwrap();
    assert_has(place.read("out/test-suite/metadata.xml"), "64bit");
    assert_eq!(output.earlier_tests().unwrap().len(), 2);
    output.add(&test(3, &[3])).unwrap();
    output.add(&test(2, &[1, 2])).unwrap();
    assert_eq!(place.ids(), [1, 2, 3]);
    assert_eq!(output.reduce(true).unwrap(), 2);
    assert_eq!(place.ids(), [2, 3]);
    assert_eq!(output.file_showing(reach(1)), Some(output.suite_dir().join("test-000002.xml")));
    assert_eq!(output.file_showing(reach(4)), None);
}

#[test]
fn earlier_tests_stay_until_all_were_replayed() {
    let place = finished();
    let mut output = place.open(Opening::Resume).unwrap();
    output.add(&test(1, &[1])).unwrap();
    output.add(&test(3, &[1, 3])).unwrap();
    output.add(&test(4, &[3])).unwrap();
    assert_eq!(output.reduce(false).unwrap(), 3);
    assert_eq!(place.ids(), [1, 2, 3]);
}

#[test]
fn resume_replays_the_users_tests_and_keeps_them() {
    let place = finished();
    place.write("out/test-suite/mine.xml", "<testcase><input>9</input></testcase>");
    place.write("out/test-suite/notes.xml", "<notes/>");
    let mut output = place.open(Opening::Resume).unwrap();
    let names: Vec<_> = output.earlier_tests().unwrap().into_iter().map(|test| test.name).collect();
    assert_eq!(names, ["test-000001.xml", "test-000002.xml", "mine.xml"]);
    output.add(&test(3, &[1, 2, 9])).unwrap();
    output.reduce(true).unwrap();
    assert_eq!(place.ids(), [9, 3]);
}

#[test]
fn what_a_killed_run_was_writing_is_cleared() {
    let place = Place::new();
    place.write("out/.slalom-partial", "<?xml");
    place.write("out/.slalom-partial-suite/metadata.xml", "");
    drop(place.open(Opening::New).unwrap());
    assert_eq!(place.list("out"), ["slalom-format.json", "test-suite"]);
}
