//! The extension that arguments such as `@@.png` give the input's file.

use std::ffi::OsString;

/// Removes the extension from each `@@`, and returns it with its dot. There is none unless all of
/// them have the same, since `@@ @@.out` names two files.
pub fn take_extension(arguments: &mut [OsString]) -> Option<String> {
    let is_part = |letter: char| letter.is_ascii_alphanumeric() || "._-+".contains(letter);
    let words: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
    let rests = words.iter().flat_map(|word| word.split("@@").skip(1));
    let mut ends = rests.map(|rest| rest.split(|letter| !is_part(letter)).next().unwrap_or(rest));
    let end = ends.next().filter(|end| end.starts_with('.') && end.len() > 1)?.to_owned();
    let marks = |word: &&OsString| word.to_string_lossy().contains("@@");
    if ends.any(|other| other != end)
        || arguments.iter().filter(marks).any(|it| it.to_str().is_none())
    {
        return None;
    }
    for word in arguments {
        if let Some(text) = word.to_str() {
            *word = text.replace(&format!("@@{end}"), "@@").into();
        }
    }
    Some(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_extension_that_all_marks_have_is_taken() {
        for (given, extension, left) in [
            ("-x @@.tar.gz", Some(".tar.gz"), "-x @@"),
            ("in=@@.pgm,ro @@.pgm", Some(".pgm"), "in=@@,ro @@"),
            ("@@ @@.out", None, "@@ @@.out"),
            ("@@:raw a.b", None, "@@:raw a.b"),
        ] {
            let mut words: Vec<OsString> = given.split(' ').map(Into::into).collect();
            assert_eq!(take_extension(&mut words).as_deref(), extension);
            assert_eq!(words.join(" ".as_ref()), left);
        }
    }
}
