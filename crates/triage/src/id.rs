//! The ids of bugs. Users keep them in their files, so what goes into one must not change.

use std::path::Path;

use crate::grouping::Origin;
use crate::symbols::Place;
use crate::{Frame, twins};

/// Which line of which function a bug is on.
struct Line<'a> {
    file: &'a str,
    function: &'a str,
    /// Absent for a bug of the whole function.
    number: Option<u32>,
    /// The function's first line.
    start: u32,
}

/// Hashes the family of a bug's kind and its origin, whose file has these `lines`. Gives
/// [`Bug::id`](crate::Bug::id) and [`Bug::twin_id`](crate::Bug::twin_id).
pub fn current(
    family: &str,
    origin: &Origin,
    place: &Place,
    lines: &[String],
    has_line: bool,
) -> [String; 2] {
    let Origin { file, function, line, start, .. } = origin;
    let line = Line {
        file,
        function,
        number: has_line.then_some(*line),
        start: start.unwrap_or(place.start),
    };
    line.ids(&format!("2\0{family}"), lines)
}

/// The ids that the first scheme gave, from the innermost frame and its file's name. They are only
/// for telling users what replaces them.
pub fn former(family: &str, place: &Place, lines: &[String], has_line: bool) -> [String; 2] {
    let Frame { file, line, function, .. } = &place.frame;
    let file = &Path::new(file).file_name().unwrap_or_default().to_string_lossy();
    Line { file, function, number: has_line.then_some(*line), start: place.start }
        .ids(family, lines)
}

impl Line<'_> {
    fn ids(&self, family: &str, lines: &[String]) -> [String; 2] {
        let id = |which: &str| hash(&[family, self.file, self.function, which].join("\0"));
        let Some(number) = self.number else { return [id(""), id("")] };
        let index = (number as usize).wrapping_sub(1);
        let Some(text) = lines.get(index).filter(|text| !text.is_empty()) else {
            return [(); 2].map(|()| id(&number.saturating_sub(self.start).to_string()));
        };
        let position = twins::position(lines, (self.start as usize).saturating_sub(1), index);
        let twin_id = id(&format!("{}\0{text}", position.landmark));
        [if position.has_twin { twin_id.clone() } else { id(&format!("0 {text}")) }, twin_id]
    }
}

/// FNV-1a, without white space.
fn hash(text: &str) -> String {
    let bytes = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    format!("{:010x}", (hash ^ hash >> 40) & 0xff_ffff_ffff)
}
