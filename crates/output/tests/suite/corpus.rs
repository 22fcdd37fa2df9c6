//! The raw files that follow the suite.

use std::fs;

use slalom_model::{Entry, Stream, Test};
use slalom_output::{Opening, Output, Purpose, read_seeds};

use crate::support::{Place, assert_has, test};

fn open(place: &Place, opening: Opening, streams: &[Stream]) -> Output {
    let mut output = place.open(opening).unwrap();
    output.set_entry(&Entry(streams.to_vec()));
    output
}

fn raw(streams: &[&str], goals: &[u32]) -> Test {
    let values = streams.iter().flat_map(|text| Entry::stream_values(text.as_bytes()));
    Test { values: values.collect(), ..test(0, goals) }
}

/// The text of each file in a folder.
fn texts(place: &Place, folder: &str) -> Vec<String> {
    place.list(folder).iter().map(|name| place.read(&format!("{folder}/{name}"))).collect()
}

#[test]
fn raw_files_follow_reduction_resume_and_force() {
    let place = Place::new();
    let mut output = open(&place, Opening::New, &[Stream::Data]);
    for (text, goals) in [("", &[0][..]), ("a\0", &[1]), ("b", &[1, 2]), ("c", &[3])] {
        output.add(&raw(&[text], goals)).unwrap();
    }
    assert_eq!(texts(&place, "out/corpus"), ["", "a\0", "b", "c"]);
    output.reduce(true).unwrap();
    assert_eq!(place.list("out/corpus"), ["test-000001", "test-000003", "test-000004"]);
    drop(output);

    // A kill can come between a test and its raw file.
    fs::remove_file(place.path("out/corpus/test-000003")).unwrap();
    let mut output = open(&place, Opening::Resume, &[Stream::Data]);
    output.add(&raw(&["b"], &[1, 2])).unwrap();
    output.add(&raw(&["d"], &[0, 3])).unwrap();
    output.reduce(true).unwrap();
    assert_eq!(texts(&place, "out/corpus"), ["b", "d"]);
    drop(output);

    let mut output = open(&place, Opening::Force, &[]);
    assert_eq!(texts(&place, "out/corpus"), ["b", "d"]);
    output.add(&test(1, &[1])).unwrap();
    assert_eq!(place.list("out"), ["slalom-format.json", "test-suite"]);
}

#[test]
fn what_others_put_in_the_corpus_stays_and_is_a_seed() {
    let place = Place::new();
    open(&place, Opening::New, &[Stream::Data]).add(&raw(&["a"], &[1])).unwrap();
    place.write("out/corpus/test-000001", "edited");
    place.write("out/corpus/5ba93c9d", "found");
    open(&place, Opening::Force, &[Stream::Data]).add(&raw(&["b"], &[1])).unwrap();
    assert_eq!(texts(&place, "out/corpus"), ["found", "edited", "b"]);

    let read = |purpose| {
        let seeds = read_seeds(&place.path("out"), &Entry(vec![Stream::Data]), 99, purpose);
        seeds.unwrap().into_iter().map(|seed| seed.streams.concat()).collect::<Vec<_>>()
    };
    assert_eq!(read(Purpose::Search), [&b"found"[..], b"edited", b"b"]);
    assert_eq!(read(Purpose::Replay), [b"b"]);
}

#[test]
fn several_streams_have_a_folder_each_and_read_back_together() {
    let place = Place::new();
    let streams = [Stream::Argv, Stream::Stdin];
    let mut output = open(&place, Opening::New, &streams);
    output.add(&raw(&["-v", "one"], &[1])).unwrap();
    output.add(&raw(&["-q", "two"], &[2])).unwrap();
    assert_eq!(place.list("out/corpus"), ["argv", "stdin"]);
    assert_eq!(texts(&place, "out/corpus/stdin"), ["one", "two"]);

    let read = |path| {
        let seeds = read_seeds(&place.path(path), &Entry(streams.to_vec()), 99, Purpose::Search);
        seeds.unwrap().into_iter().map(|seed| seed.streams.join(&b'|')).collect::<Vec<_>>()
    };
    assert_eq!(read("out"), [b"-v|one", b"-q|two"]);
    assert_eq!(read("out/corpus"), read("out"));
    assert_eq!(read("out/corpus/argv"), [b"-v|", b"-q|"]);
    place.write("plain", "text");
    assert_eq!(read("plain"), [b"|text"]);
}

#[test]
fn a_corpus_that_is_a_link_is_refused_before_anything_is_lost() {
    let place = Place::new();
    place.open(Opening::New).unwrap().add(&test(1, &[1])).unwrap();
    std::os::unix::fs::symlink("..", place.path("out/corpus")).unwrap();
    let error = open(&place, Opening::Force, &[Stream::Data]).add(&raw(&["a"], &[1])).unwrap_err();
    assert_has(error, "out/corpus is in the way");
    assert_eq!(place.ids(), [1]);
}
