//! Tests that are kept aside, and damaged files.

use std::fs;

use serde_json::json;
use slalom_model::{Entry, Stream, Test};
use slalom_output::{
    AsideCounts, MAX_ASIDE_TESTS, Opening, Output, Purpose, is_damaged, longest_input, read_seeds,
};

use crate::support::{Place, assert_has, test};

/// Gives what is left of a file.
type Harm = fn(&[u8]) -> Vec<u8>;

const LIST: &str = "out/slalom-files.sha256";

fn earlier(output: &Output) -> Vec<i128> {
    output.earlier_tests().unwrap().iter().map(|test| test.values[0].integer).collect()
}

/// A resumed run in which only these tests have goals, one each.
fn resume(place: &Place, ids: impl IntoIterator<Item = u32>) -> AsideCounts {
    let mut output = place.open(Opening::Resume).unwrap();
    ids.into_iter().for_each(|id| output.add(&test(id, &[id])).unwrap());
    output.reduce(true).unwrap();
    output.aside()
}

#[test]
fn tests_that_add_nothing_are_kept_aside_until_they_do() {
    let place = Place::new();
    resume(&place, [1, 2, 3]);
    assert_eq!(resume(&place, [2]), AsideCounts { kept: 2, moved: 2, removed: 0 });
    assert_eq!(earlier(&place.open(Opening::Resume).unwrap()), [2, 3, 1]);
    assert_eq!(resume(&place, [2, 3]), AsideCounts { kept: 1, moved: 0, removed: 0 });
    assert_eq!(earlier(&place.open(Opening::Resume).unwrap()), [2, 3, 1]);
    assert_eq!(place.ids(), [2, 3]);

    place.open(Opening::Force).unwrap().add(&test(4, &[4])).unwrap();
    assert!(!place.path("out/aside").exists());
}

#[test]
fn past_the_bound_the_oldest_go() {
    let (place, most) = (Place::new(), MAX_ASIDE_TESTS as u32);
    resume(&place, [1, 2]);
    let first = place.read("out/test-suite/test-000001.xml");
    for id in 3..=most + 2 {
        let name = format!("test-{id:06}.xml");
        let text = first.replace("test-000001.xml", &name).replace(">1<", &format!(">{id}<"));
        place.write(format!("out/test-suite/{name}"), text);
    }
    let counts = resume(&place, [2]);
    assert_eq!((counts.kept, counts.removed), (MAX_ASIDE_TESTS, 1));
    assert_has(place.read(&format!("out/aside/{}", place.list("out/aside")[0])), ">3<");
}

/// A finished run of a program with a stream, which has a test and a finding.
fn finished() -> Place {
    let place = Place::new();
    let mut output = place.open(Opening::New).unwrap();
    output.set_entry(&Entry(vec![Stream::Data]));
    let values: Vec<_> = Entry::stream_values(b"abc").collect();
    output.extras().write_test("findings/f.xml", &values).unwrap();
    output.extras().write("findings/f.bin", b"abc").unwrap();
    output.extras().write("export-data.json", br#"{"directory":0}"#).unwrap();
    output.add(&Test { values, ..test(1, &[1]) }).unwrap();
    output.write_summary(&json!({"format_version": 1})).unwrap();
    place
}

#[test]
fn a_finding_is_one_input_wherever_its_files_are() {
    let place = finished();
    let names = |path: &str, streams: &[Stream]| {
        let seeds = read_seeds(&place.path(path), &Entry(streams.into()), 9, Purpose::Search);
        Vec::from_iter(seeds.unwrap().into_iter().map(|seed| seed.name))
    };
    for streams in [&[Stream::Data][..], &[]] {
        assert_eq!(names("out", streams), ["findings/f.xml", "test-suite/test-000001.xml"]);
        assert_eq!(names("out/findings", streams), ["f.xml"]);
    }
    assert_eq!(names("out/findings/f.bin", &[Stream::Data]), ["f.bin"]);

    fs::rename(place.path("out/findings"), place.path("kept")).unwrap();
    place.write("kept/mine.xml", "<testcase><input>0</input></testcase>");
    place.write("kept/mine.bin", "other");
    assert_eq!(names("kept", &[Stream::Data]), ["f.xml", "mine.bin", "mine.xml"]);
}

#[test]
fn any_one_damaged_file_is_moved_and_loses_nothing() {
    let names = [
        "summary.json",
        "slalom-format.json",
        "slalom-files.sha256",
        "export-data.json",
        "test-suite/metadata.xml",
        "test-suite/test-000001.xml",
        "findings/f.xml",
    ];
    let harms: [Harm; 4] = [
        |_| Vec::new(),
        |bytes| bytes[..9].to_vec(),
        |bytes| bytes[..bytes.len() - 5].to_vec(),
        |bytes| vec![0; bytes.len()],
    ];
    for (name, harm) in names.into_iter().flat_map(|name| harms.map(|harm| (name, harm))) {
        for opening in [Opening::Resume, Opening::Force] {
            let (place, path) = (finished(), format!("out/{name}"));
            let left = harm(place.read(&path).as_bytes());
            place.write(&path, &left);
            assert!(is_damaged(&place.path("out")), "{name}");

            let output = place.open(opening).unwrap();
            assert_eq!(output.damaged(), [name]);
            output.write_summary(&json!({"format_version": 1})).unwrap();
            if opening == Opening::Resume {
                assert_eq!(earlier(&output), [3], "{name}");
                assert_eq!(output.extras().list("findings"), ["findings/f.bin", "findings/f.xml"]);
                assert_has(place.read("out/findings/f.xml"), ">99<");
            }
            assert!(!is_damaged(&place.path("out")), "{name}");
            let moved = place.path("out/damaged").join(name.rsplit('/').next().unwrap());
            assert_eq!(fs::read(moved).unwrap_or_default(), left, "{name}");
        }
    }
}

#[test]
fn a_lost_list_is_rebuilt_without_the_users_files() {
    let place = finished();
    let list = place.read(LIST);
    fs::remove_file(place.path(LIST)).unwrap();
    place.write("out/findings/copy.xml", place.read("out/findings/f.xml"));
    for name in ["findings/copy.bin", "corpus/test-000002", "report.html", "harness.c"] {
        place.write(format!("out/{name}"), "abc");
    }
    place.open(Opening::Resume).unwrap().write_summary(&json!({"format_version": 1})).unwrap();
    assert_eq!(place.read(LIST), list);
}

#[test]
fn a_file_with_our_name_is_not_damaged_in_a_folder_of_the_users() {
    for name in ["summary.json", "slalom-files.sha256", "slalom-format.json"] {
        let (place, path) = (Place::new(), format!("out/{name}"));
        place.write(&path, "notes");
        assert_has(place.open(Opening::Resume).unwrap_err(), "is in the way");
        assert_eq!((place.list("out"), place.read(&path)), (vec![name.to_owned()], "notes".into()));
    }
}

#[test]
fn the_longest_input_is_a_raw_file_or_a_buffer_of_a_test() {
    let place = finished();
    place.write("out/corpus/added", [0; 9]);
    let longest = |path, purpose| longest_input(&place.path(path), purpose, 1);
    assert_eq!(longest("out", Purpose::Search), 9);
    assert_eq!(longest("out", Purpose::Resume), 3);
    assert_eq!(longest("out/corpus", Purpose::Resume), 1);
    let inputs = [70_000, 2, 0, 0, 900, 4, 1].map(|value| format!("<input>{value}</input>"));
    place.write("typed.xml", format!("<testcase>{}</testcase>", inputs.concat()));
    assert_eq!(longest("typed.xml", Purpose::Replay), 2);
}
