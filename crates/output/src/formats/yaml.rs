//! A YAML document whose nodes know their lines.
//!
//! An alias is a second index of the same node and is never copied, so a document takes memory in
//! proportion to its text.

use rustc_hash::FxHashMap;
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use super::error::Problem;
use super::limits::DEPTH;

enum Kind {
    Null,
    Text(String),
    List,
    /// Keys and values take turns among the children.
    Map,
}

struct Entry {
    kind: Kind,
    line: usize,
    children: Vec<usize>,
}

/// A parsed document. Its first entry is the root.
pub struct Document(Vec<Entry>);

impl Document {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        // The parser would take this for the end, and drop what follows.
        if let Some(at) = text.find('\0') {
            let line = 1 + text[..at].matches('\n').count();
            return Err(Problem::new(line, "it has a NUL byte: save it as UTF-8 text"));
        }
        let text = with_plain_spaces(text);
        let mut parser = Parser::new_from_str(&text);
        let mut entries: Vec<Entry> = Vec::new();
        let mut anchors = FxHashMap::default();
        let mut open: Vec<usize> = Vec::new();
        loop {
            let (event, mark) = parser.next_token().map_err(|error| {
                Problem::new(error.marker().line(), format_args!("bad YAML: {}", error.info()))
            })?;
            let mut line = mark.line();
            let (kind, anchor) = match event {
                Event::StreamEnd => return Ok(Self(entries)),
                Event::Scalar(text, TScalarStyle::Plain, anchor, _)
                    if matches!(&*text, "" | "~" | "null") =>
                {
                    (Kind::Null, anchor)
                }
                Event::Scalar(text, _, anchor, _) => (Kind::Text(text), anchor),
                Event::SequenceStart(anchor, _) => (Kind::List, anchor),
                Event::MappingStart(anchor, _) => (Kind::Map, anchor),
                Event::SequenceEnd | Event::MappingEnd => {
                    open.pop();
                    continue;
                }
                Event::Alias(anchor) => {
                    let (Some(&parent), Some(&target)) = (open.last(), anchors.get(&anchor)) else {
                        return Err(Problem::new(line, "this alias has no anchor"));
                    };
                    entries[parent].children.push(target);
                    continue;
                }
                _ => continue,
            };
            let index = entries.len();
            match open.last() {
                Some(&parent) => {
                    // The parser puts an empty value where the next token is; its key is closer.
                    if let (Kind::Null, Some(&key)) = (&kind, entries[parent].children.last()) {
                        line = entries[key].line;
                    }
                    entries[parent].children.push(index);
                }
                None if index == 0 || matches!(kind, Kind::Null) => {}
                None => return Err(Problem::new(line, "a file can hold only one YAML document")),
            }
            if matches!(kind, Kind::List | Kind::Map) {
                open.push(index);
            }
            if open.len() > DEPTH {
                return Err(Problem::new(line, format_args!("it nests more than {DEPTH} deep")));
            }
            anchors.insert(anchor, index);
            entries.push(Entry { kind, line, children: Vec::new() });
        }
    }

    pub fn root(&self) -> Option<Node<'_>> {
        self.0.first().map(|entry| Node { document: self, entry })
    }
}

/// Text copied from a web page has no-break spaces in its indentation and after its colons, where
/// YAML would make them part of a key.
fn with_plain_spaces(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let rest = line.trim_start_matches([' ', '-', '\u{a0}']);
        result += &line[..line.len() - rest.len()].replace('\u{a0}', " ");
        result += &rest.replacen(":\u{a0}", ": ", 1);
    }
    result
}

/// A place in a [`Document`].
#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document,
    entry: &'a Entry,
}

impl<'a> Node<'a> {
    pub fn line(self) -> usize {
        self.entry.line
    }

    /// The text of a scalar.
    pub fn text(self) -> Option<&'a str> {
        if let Kind::Text(text) = &self.entry.kind { Some(text) } else { None }
    }

    /// The items of a list. Anything else stands for a list of itself.
    pub fn items(self) -> Vec<Self> {
        if matches!(self.entry.kind, Kind::List) { self.children() } else { vec![self] }
    }

    /// The value of `key` in a mapping. Null stands for an empty mapping.
    pub fn get(self, key: &str) -> Result<Option<Self>, Problem> {
        if !matches!(self.entry.kind, Kind::Map | Kind::Null) {
            let cause = format!("expected lines of `key: value`, such as `{key}: ...`");
            return Err(Problem::new(self.line(), cause));
        }
        let mut found = None;
        for &[name, value] in self.children().as_chunks().0 {
            if name.text() == Some("<<") {
                return Err(Problem::new(name.line(), "`<<` is not supported: write the keys out"));
            }
            if name.text() == Some(key) && found.replace(value).is_some() {
                return Err(Problem::new(name.line(), format_args!("`{key}` is given twice")));
            }
        }
        Ok(found)
    }

    fn children(self) -> Vec<Self> {
        let node = |&index: &usize| Self { entry: &self.document.0[index], ..self };
        self.entry.children.iter().map(node).collect()
    }
}
