//! Reading the dictionaries of libFuzzer and AFL++.

use proptest::prelude::*;
use slalom_output::read_dictionary;

use crate::support::{Place, assert_has, damaged, saved, seeded};

const DICTIONARY: &str = r#"plain="if"
"a#b"
deep_1@2 = "\x00\xfF"
	quotes="say \"hi\" \\ "now""
nothing=""
lines="\r\n\t"
"#;
const WORDS: [&[u8]; 5] = [b"if", b"a#b", b"\0\xff", br#"say "hi" \ "now""#, b"\r\n\t"];

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_dictionary_means_the_same_however_it_is_saved(
        bytes in saved(DICTIONARY.into(), "# café \"no\"")
    ) {
        prop_assert_eq!(read_dictionary(&Place::new().write("a.dict", bytes)).unwrap().words, WORDS);
    }

    #[test]
    fn any_word_reads_back(word in prop::collection::vec(any::<u8>(), 1..40)) {
        let escaped: String = word.iter().map(|byte| format!("\\x{byte:02x}")).collect();
        let mut text = format!("\"{escaped}\"\n\"").into_bytes();
        for &byte in &word {
            match byte {
                b'\\' | b'"' | b'\n' | b'\r' => text.extend(byte.escape_ascii()),
                _ => text.push(byte),
            }
        }
        text.push(b'"');
        prop_assert_eq!(read_dictionary(&Place::new().write("a", text)).unwrap().words, [&word[..]; 2]);
    }

    #[test]
    fn a_damaged_dictionary_is_read_or_its_line_is_named(bytes in damaged(DICTIONARY.into())) {
        match read_dictionary(&Place::new().write("a.dict", bytes)) {
            Ok(read) => prop_assert!(read.words.len() <= 6),
            Err(error) => assert_has(error, ": cannot read `"),
        }
    }
}

#[test]
fn a_bad_line_gets_its_number_and_cause() {
    let place = Place::new();
    for (line, cause) in [
        ("word", "expected a word in double quotes"),
        ("a=\"word", "the closing quote is missing"),
        ("\"word\" # note", "give a comment a line of its own"),
        (r#""\x4""#, "two hex digits"),
        (r#""\xg0""#, "two hex digits"),
        (r#""\d""#, "the escapes are"),
        (r#""c:\""#, "the closing quote is escaped"),
    ] {
        let path = place.write("a.dict", format!("\"ok\"\r\n\r\n{line}\n\"last\""));
        let read = read_dictionary(&path).unwrap();
        assert_eq!(read.words, [&b"ok"[..], b"last"]);
        assert_eq!(read.warnings.len(), 1);
        assert_has(&read.warnings[0], "a.dict:3: ");
        assert_has(&read.warnings[0], cause);
    }
}

#[test]
fn many_bad_lines_get_few_warnings() {
    let place = Place::new();
    place.write("words/a.dict", "bad\n".repeat(1000) + "\"ok\"");
    let read = read_dictionary(&place.path("words")).unwrap();
    assert_eq!((read.words.len(), read.warnings.len()), (1, 6));
    assert_has(&read.warnings[5], "a.dict: 1000 bad lines");
}

#[test]
fn a_file_with_only_bad_lines_is_refused() {
    let message = Place::new().refusal(read_dictionary, "a.txt", "# words\nif\nelse\n");
    assert_has(message, "a.txt:2: cannot read `if`");
}

#[test]
fn a_level_leaves_out_the_words_above_it() {
    let place = Place::new();
    place.write("a.dict", DICTIONARY);
    assert_eq!(read_dictionary(&place.path("a.dict@2")).unwrap().words, WORDS);
    assert_eq!(read_dictionary(&place.path("a.dict@1")).unwrap().words.len(), WORDS.len() - 1);
    assert_has(read_dictionary(&place.path("b.dict@1")).unwrap_err(), "b.dict: No such file");
}

#[test]
fn a_folder_has_a_word_in_each_file() {
    let place = Place::new();
    for (name, text) in [(".hidden", "no"), ("a", "\"x\"\n"), ("b", ""), ("c.dict", "\"y\"\n")] {
        place.write(format!("words/{name}"), text);
    }
    assert_eq!(read_dictionary(&place.path("words")).unwrap().words, [&b"\"x\"\n"[..], b"y"]);
}
