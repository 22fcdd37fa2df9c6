//! Undoing `#line`: from a position in a file that cannot be shown to the text that was compiled.

use std::collections::HashMap;
use std::path::PathBuf;

use super::data::{File, Invocation, Place};
use super::sources::lines;

/// A line of a compiled file: the file's index, the line's number and its text.
type Line<'a> = (u32, u32, &'a str);

/// For each line that directives have renamed, the lines that it may be.
pub struct Directives<'a>(HashMap<(u32, u32), Vec<Line<'a>>>);

impl<'a> Directives<'a> {
    pub fn new(files: &'a [File], invocation: &Invocation) -> Self {
        let indices: HashMap<PathBuf, u32> =
            files.iter().map(|file| invocation.path(&file.name)).zip(0..).collect();
        let mut renamed = HashMap::<_, Vec<_>>::new();
        for (index, file) in (0..).zip(files).filter(|(_, file)| file.compiled) {
            let text = file.text.as_deref().unwrap_or_default();
            if !lines(text).any(|line| directive(line).is_some()) {
                continue;
            }
            // What a user's `.i` file names may be another machine's, and has other columns.
            let is_whole = file.name.ends_with(".i") && !file.temporary;
            let is_wanted =
                |&named: &u32| is_whole || named == index || files[named as usize].text.is_none();
            let (mut named, mut next) = (Some(index), 1);
            for (number, line) in (1..).zip(lines(text)) {
                if let Some((stated, name)) = directive(line) {
                    next = stated;
                    if let Some(name) = name {
                        named = indices.get(&invocation.path(&name)).copied().filter(is_wanted);
                    }
                    continue;
                }
                if let Some(named) = named {
                    renamed.entry((named, next)).or_default().push((index, number, line));
                }
                next = next.saturating_add(1);
            }
        }
        Self(renamed)
    }

    /// Where to show `place`. Of several lines with its number, this takes one that has something
    /// fitting in its column, and then the first from `previous` on.
    pub fn resolve(&self, place: Place, is_comparison: bool, previous: Place) -> Place {
        let Place(file, line, column) = place;
        let rank = |&&(file, line, text): &&Line<'_>| {
            let found = text.as_bytes().get((column as usize).saturating_sub(1)).unwrap_or(&b' ');
            let is_operator = is_comparison && b"=!<>".contains(found);
            (found.is_ascii_whitespace(), !is_operator, (file, line) < (previous.0, previous.1))
        };
        let best = self.0.get(&(file, line)).into_iter().flatten().min_by_key(rank);
        best.map_or(place, |&(file, line, _)| Place(file, line, column))
    }

    /// Where to show a whole line: at the first with its number that is not blank.
    pub fn resolve_line(&self, file: u32, line: u32) -> (u32, u32) {
        let all = self.0.get(&(file, line)).into_iter().flatten();
        let best = all.min_by_key(|(.., text)| text.trim().is_empty());
        best.map_or((file, line), |&(file, line, _)| (file, line))
    }
}

/// The number and the name in `#line 7 "name"`, or in the preprocessor's `# 7 "name" 1`.
fn directive(line: &str) -> Option<(u32, Option<String>)> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start();
    let rest = rest.strip_prefix("line").unwrap_or(rest).trim_start();
    let (number, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    let name = rest.trim_start().strip_prefix('"').and_then(|rest| rest.rsplit_once('"'));
    let name = name.map(|(name, _)| name.replace(r"\\", r"\").replace("\\\"", "\""));
    Some((number.parse().ok()?, name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(name: &str, place: Place) -> Place {
        let text =
            "#line 7 \"gone.c\"\n{ int abcd;\n# 7\nif (a == 1)\n#line 3 \"here.y\"\nif (b)\n";
        let files = [(name, Some(text)), ("./gone.c", None), ("here.y", Some("\n\nif (b)\n"))];
        let files = files.map(|(file, text)| File {
            name: file.into(),
            text: text.map(String::from),
            compiled: file == name,
            temporary: false,
        });
        let invocation = Invocation { directory: "/work".into(), ..Invocation::default() };
        Directives::new(&files, &invocation).resolve(place, true, Place(0, 0, 0))
    }

    #[test]
    fn a_place_in_a_missing_file_moves_to_the_line_that_fits() {
        assert_eq!(resolve("p.c", Place(1, 7, 7)), Place(0, 4, 7));
    }

    #[test]
    fn a_place_in_a_file_that_exists_moves_only_for_a_preprocessed_source() {
        assert_eq!(resolve("p.c", Place(2, 3, 5)), Place(2, 3, 5));
        assert_eq!(resolve("p.i", Place(2, 3, 5)), Place(0, 6, 5));
    }
}
