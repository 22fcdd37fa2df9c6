//! Places as SARIF has them: paths from the repository's root, and columns in UTF-16 units.

use std::collections::HashMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use crate::source::read_lines;
use crate::{Frame, project_root};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// Turns the frames of a run into locations.
pub struct Places<'a> {
    directory: &'a Path,
    root: PathBuf,
    lines: HashMap<PathBuf, Vec<Vec<u8>>>,
}

impl<'a> Places<'a> {
    /// `directory` is the absolute path that the frames' files are relative to.
    pub fn new(directory: &'a Path) -> Self {
        Self { directory, root: project_root(directory), lines: HashMap::new() }
    }

    /// The `location` of a frame that has a file. Its region goes to the end of the line.
    pub fn location(&mut self, frame: &Frame) -> Value {
        let path = self.directory.join(&frame.file);
        let uri = self.uri(&path);
        let line = frame.line.max(1);
        let lines = self.lines.entry(path).or_insert_with_key(|path| read_lines(path));
        let (start, end) = columns(lines.get(line as usize - 1), frame.column);
        let mut location = json!({ "physicalLocation": {
            "artifactLocation": { "uri": uri },
            "region": { "startLine": line, "startColumn": start, "endLine": line, "endColumn": end },
        } });
        if !frame.function.is_empty() {
            location["logicalLocations"] = json!([{ "name": frame.function, "kind": "function" }]);
        }
        location
    }

    /// A repository has the file that a link leads to, unless that is outside it.
    fn uri(&self, path: &Path) -> String {
        let names = [fs::canonicalize(path).unwrap_or_else(|_| plain(path)), plain(path)];
        let inside = names.iter().find_map(|name| name.strip_prefix(&self.root).ok());
        let scheme = if inside.is_some() { "" } else { "file://" };
        let bytes = inside.unwrap_or(&names[0]).as_os_str().as_encoded_bytes();
        format!("{scheme}{}", percent_encode(bytes, ESCAPED))
    }
}

/// An absolute path without `.` and `..`.
fn plain(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            _ => plain.push(part),
        }
    }
    plain
}

/// Where a region starts and ends, from clang's `column`, which counts bytes.
fn columns(line: Option<&Vec<u8>>, column: u32) -> (usize, usize) {
    let after = |bytes| {
        1 + String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').encode_utf16().count()
    };
    let offset = column.saturating_sub(1) as usize;
    match line.map(|line| line.trim_ascii_end()).filter(|line| offset < line.len()) {
        Some(line) => (after(&line[..offset]), after(line)),
        None => (offset + 1, offset + 2),
    }
}
