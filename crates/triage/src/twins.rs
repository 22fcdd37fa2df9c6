//! Tells apart the lines of a function that have the same text.

use std::collections::HashMap;

/// Where a line is in its function, in terms that outlast edits elsewhere.
pub struct Position {
    /// Whether another line of the function has the same text.
    pub has_twin: bool,
    /// The nearest earlier line that has no twin, and how many twins of this one are between them.
    pub landmark: String,
}

/// The position of the line at `index`, in the function whose first line is at `start`.
pub fn position(lines: &[String], start: usize, index: usize) -> Position {
    let start = start.min(index);
    let mut counts = HashMap::<&str, usize>::new();
    let mut depth = 0;
    for (at, line) in lines.iter().enumerate().skip(start) {
        *counts.entry(line).or_default() += 1;
        depth += nesting(line);
        if at >= index && depth <= 0 {
            break;
        }
    }
    let (text, earlier) = (&lines[index], &lines[start..index]);
    let distinct = earlier.iter().rposition(|line| !line.is_empty() && counts[line.as_str()] == 1);
    let twins = earlier[distinct.unwrap_or(0)..].iter().filter(|line| *line == text).count();
    Position {
        has_twin: counts[text.as_str()] > 1,
        landmark: format!("{}\0{twins}", distinct.map_or("", |at| &earlier[at])),
    }
}

/// How many more braces a line opens than it closes, outside quotes.
fn nesting(line: &str) -> i64 {
    let (mut depth, mut quote, mut letters) = (0, None, line.chars());
    while let Some(letter) = letters.next() {
        match (quote, letter) {
            (Some(_), '\\') => _ = letters.next(),
            (Some(open), _) if letter == open => quote = None,
            (None, '"' | '\'') => quote = Some(letter),
            (None, '{') => depth += 1,
            (None, '}') => depth -= 1,
            _ => {}
        }
    }
    depth
}
