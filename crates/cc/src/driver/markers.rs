//! Makes the paths in line markers absolute, so that they can be found from any folder.

use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{self, PathBuf};
use std::{fs, str};

/// `text` with an absolute path in each `# 1 "path"` and `#line 1 "path"`.
pub fn made_absolute(text: &[u8]) -> Vec<u8> {
    let (mut result, mut known) = (Vec::with_capacity(text.len()), HashMap::new());
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        let Some((before, name, after)) = marker(line).filter(|(_, name, _)| name[0] != b'<')
        else {
            result.extend(line);
            continue;
        };
        result.extend(before);
        result.extend(known.entry(name).or_insert_with_key(|name| absolute(name)).iter());
        result.extend(after);
    }
    result
}

/// What comes before a marker's path, the path without its escapes, and what comes after.
fn marker(line: &[u8]) -> Option<(&[u8], Vec<u8>, &[u8])> {
    let rest = line.strip_prefix(b"#")?.trim_ascii_start();
    let rest = rest.strip_prefix(b"line").unwrap_or(rest).trim_ascii_start();
    let digits = rest.iter().position(|byte| !byte.is_ascii_digit()).filter(|&count| count > 0)?;
    let mut rest = rest[digits..].trim_ascii_start().strip_prefix(b"\"")?;
    let (before, mut name) = (&line[..line.len() - rest.len()], Vec::new());
    loop {
        let (byte, length) = match *rest {
            [b'"', ..] => return (!name.is_empty()).then_some((before, name, rest)),
            [b'\\', b'0'..=b'3', _, _, ..] => {
                (u8::from_str_radix(str::from_utf8(&rest[1..4]).ok()?, 8).ok()?, 4)
            }
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte, ..] => (byte, 2),
            _ => (*rest.first()?, 1),
        };
        name.push(byte);
        rest = &rest[length..];
    }
}

/// The absolute path of `name`, escaped as far as a string needs.
fn absolute(name: &[u8]) -> Vec<u8> {
    let path = PathBuf::from(OsString::from_vec(name.to_vec()));
    let path = fs::canonicalize(&path).or_else(|_| path::absolute(&path)).unwrap_or(path);
    let is_text = path.to_str().is_some();
    let escape = |&byte: &u8| match byte {
        0x80.. if is_text => vec![byte],
        b' '..=b'~' if !b"\"\\?".contains(&byte) => vec![byte],
        _ => format!("\\{byte:03o}").into_bytes(),
    };
    path.as_os_str().as_bytes().iter().flat_map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_paths_of_markers_change() {
        let here = String::from_utf8(absolute(b".")).expect("UTF-8");
        let text =
            "# 1 \"<built-in>\"\n# 2 \"a\\\"\\303.c\" 1\n#line 3 \"g.y\"\n#if 4 \"b\"\n# 5 \"";
        let expected = format!(
            "# 1 \"<built-in>\"\n# 2 \"{here}/a\\042\\303.c\" 1\n#line 3 \"{here}/g.y\"\n\
             #if 4 \"b\"\n# 5 \""
        );
        assert_eq!(String::from_utf8_lossy(&made_absolute(text.as_bytes())), expected);
    }
}
