//! The files beside the suite, and whose they are.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;
use slalom_model::{Termination, Test};
use slalom_output::{Extras, Opening, OutputError, TestEnding};

use crate::support::{Place, assert_has, read_tests, test};

/// A place with a finished run that has two findings, a report and a harness.
fn finished() -> Place {
    let place = Place::new();
    let mut output = place.open(Opening::New).unwrap();
    output.add(&test(1, &[1])).unwrap();
    for name in ["findings/a.txt", "findings/b.txt", "report.html", "harness.c"] {
        output.extras().write(name, b"first").unwrap();
    }
    output.write_summary(&json!({"format_version": 1})).unwrap();
    place
}

#[test]
fn a_resumed_run_lists_reads_replaces_and_removes_its_files() {
    let place = finished();
    place.write("out/findings/mine.txt", "mine");
    let output = place.open(Opening::Resume).unwrap();
    let extras = output.extras();
    assert_eq!(extras.list("findings"), ["findings/a.txt", "findings/b.txt"]);
    assert_eq!(extras.read("findings/a.txt").unwrap().unwrap(), b"first");
    assert_eq!(extras.read("findings/c.txt").unwrap(), None);
    extras.write("findings/a.txt", b"second").unwrap();
    extras.remove("findings/b.txt").unwrap();
    extras.remove("findings/mine.txt").unwrap();
    assert_eq!(place.list("out/findings"), ["a.txt", "mine.txt"]);
    assert_eq!(place.read("out/findings/a.txt"), "second");

    let path = extras.write_test("findings/x--y.xml", &test(7, &[]).values).unwrap();
    assert_eq!(read_tests(&path).unwrap()[0].values[0].integer, 7);
}

#[test]
fn what_the_user_made_or_changed_is_never_lost() {
    for opening in [Opening::Resume, Opening::Force] {
        let place = finished();
        let mine = ["harness.c", "findings/a.txt", "notes.txt"];
        for name in mine {
            place.write(format!("out/{name}"), "mine");
        }
        let mut output = place.open(opening).unwrap();
        output.add(&test(2, &[2])).unwrap();
        let extras = output.extras();
        for name in mine {
            assert!(extras.is_users(name).unwrap());
            assert!(matches!(extras.write(name, b"second"), Err(OutputError::Foreign(_))));
            // Having the same bytes does not make it Slalom's.
            extras.write(name, b"mine").unwrap();
            extras.remove(name).unwrap();
            assert_eq!(place.read(&format!("out/{name}")), "mine");
        }
        assert!(!extras.is_users("report.html").unwrap());
    }
}

#[test]
fn force_clears_the_results_at_its_first_own_and_leaves_sources() {
    let place = finished();
    let output = place.open(Opening::Force).unwrap();
    let extras = output.extras();
    assert_eq!(extras.list("findings"), [""; 0]);
    assert_eq!(extras.read("report.html").unwrap(), None);
    extras.write("harness.c", b"second").unwrap();
    extras.remove("report.html").unwrap();
    assert_eq!((place.ids(), place.read("out/report.html")), (vec![1], "first".into()));

    extras.write("report.html", b"first").unwrap();
    let left =
        ["harness.c", "report.html", "slalom-files.sha256", "slalom-format.json", "test-suite"];
    assert_eq!(place.list("out"), left);
    assert_eq!(place.list("out/test-suite"), ["metadata.xml"]);
}

#[test]
fn findings_alone_are_results() {
    let place = finished();
    fs::remove_file(place.path("out/summary.json")).unwrap();
    fs::remove_dir_all(place.path("out/test-suite")).unwrap();
    assert_has(place.open(Opening::New).unwrap_err(), "already holds results");
}

#[test]
fn links_are_not_followed() {
    let place = finished();
    fs::rename(place.path("out/findings"), place.path("elsewhere")).unwrap();
    symlink("../elsewhere", place.path("out/findings")).unwrap();
    fs::rename(place.path("out/report.html"), place.path("page")).unwrap();
    symlink("../page", place.path("out/report.html")).unwrap();
    symlink("../page", place.path("out/.slalom-partial")).unwrap();
    for opening in [Opening::Resume, Opening::Force] {
        let mut output = place.open(opening).unwrap();
        output.add(&test(2, &[2])).unwrap();
        for name in ["findings/a.txt", "findings/new.txt", "report.html"] {
            assert_eq!(output.extras().read(name).unwrap(), None);
            assert_has(output.extras().write(name, b"second").unwrap_err(), "is in the way");
            output.extras().remove(name).unwrap();
        }
        assert_eq!(place.list("elsewhere"), ["a.txt", "b.txt"]);
        assert_eq!([place.read("elsewhere/a.txt"), place.read("page")], ["first"; 2]);
    }
}

#[test]
fn names_stay_inside_the_folder() {
    let place = finished();
    let extras = Extras::open(&place.path("out")).unwrap();
    for name in ["", "../a", "/a", "a/", "a/b/c", "a\nb", ".a", "summary.json", "test-suite/a"] {
        assert!(matches!(extras.write(name, b""), Err(OutputError::BadName(_))), "{name}");
    }

    // The hash is that of "abc", and the last line is cut short.
    let line = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad  ../victim\n";
    place.write("victim", "abc");
    place.write("out/slalom-files.sha256", place.read("out/slalom-files.sha256") + line + "ba78");
    place.open(Opening::Force).unwrap().add(&test(2, &[2])).unwrap();
    assert_eq!(place.read("victim"), "abc");
    assert!(!place.path("out/findings").exists());
}

#[test]
fn other_commands_open_a_finished_folder() {
    let place = finished();
    assert_has(Extras::open(place.root()).unwrap_err(), "is not an output folder");
    let extras = Extras::open(&place.path("out")).unwrap();
    assert!(extras.summary().unwrap().is_some());
    extras.write("coverage.lcov", b"lines").unwrap();
    place.write("out/report.html", "mine");
    assert_has(extras.write("report.html", b"second").unwrap_err(), "has been changed: move it");

    let mut output = place.open(Opening::Force).unwrap();
    assert_has(extras.write("coverage.lcov", b"").unwrap_err(), "in use by another run");
    output.add(&test(2, &[2])).unwrap();
    assert!(!place.path("out/coverage.lcov").exists());
}

#[test]
fn a_test_records_how_it_last_ended() {
    let place = Place::new();
    for (termination, returned, ending) in [
        (Termination::Returned, 3, TestEnding::Exit(3)),
        (Termination::Exited(-1), 0, TestEnding::Exit(255)),
        (Termination::Aborted, 0, TestEnding::Signal(6)),
        (Termination::Rejected, 0, TestEnding::Assumption),
        (Termination::InputEnded, 0, TestEnding::Input),
        (Termination::Limit(slalom_model::Limit::Time), 0, TestEnding::Limit),
    ] {
        let mut output = place.open(Opening::Resume).unwrap();
        output.add(&Test { termination, returned, ..test(1, &[1]) }).unwrap();
        assert_eq!(output.extras().ending("test-suite/test-000001.xml"), Some(ending));
        assert_eq!(place.ids(), [1]);
    }
}
